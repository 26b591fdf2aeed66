package timely

import (
	"fmt"
	"iter"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/gyre-dataflow/gyre/internal/checkpoint/mirror"
	"github.com/gyre-dataflow/gyre/internal/checkpoint/state"
	"github.com/gyre-dataflow/gyre/internal/fault"
	"github.com/gyre-dataflow/gyre/internal/record"
	"github.com/gyre-dataflow/gyre/internal/wire"
)

// Keyed is a map for the state of an operator whose input is routed by [ByKey] of the same keys. A checkpoint saves the entries that have
// been set since the last, and each comes back on the worker that then has its key. It is loaded after the dataflow has been built.
//
// In a durable run its values must be of the types that [Exchange] can pass between processes, and may change only by way of Set.
type Keyed[K, S any] struct {
	codec  *record.Codec[K]
	states map[string]*S // by the encoding of the key
	mirror *mirror.Mirror
	code   []byte // scratch
}

// NewKeyed returns an empty map for op. Its keys must be of the types that [ByKey] allows.
func NewKeyed[K, S any](op *Operator) *Keyed[K, S] {
	op.requireBuilding()
	m := &Keyed[K, S]{codec: codecOf[K](), states: map[string]*S{}}
	m.mirror = newMirror(op, state.Layout[K](op)+" to "+state.Layout[S](op), reflect.TypeFor[K](), reflect.TypeFor[S](), &keyedRows{
		count: m.Len, keys: maps.Keys(m.states), appendValue: m.appendValue, readValue: m.readValue,
	})
	op.OnUsage(func(u *Usage) {
		u.Records += len(m.states)
		u.Bytes += m.mirror.Bytes()
	})
	return m
}

// appendValue appends nothing if the key is absent.
func (m *Keyed[K, S]) appendValue(dst []byte, key string) []byte {
	if value := m.states[key]; value != nil {
		return state.Append(dst, *value)
	}
	return dst
}

func (m *Keyed[K, S]) readValue(key string, r *wire.Reader) { m.states[key] = new(state.ReadOne[S](r)) }

// Len returns the number of keys on this worker.
func (m *Keyed[K, S]) Len() int { return len(m.states) }

// Get returns a key's value, or the zero value and false.
func (m *Keyed[K, S]) Get(key K) (value S, found bool) {
	if kept := m.states[string(m.encode(key))]; kept != nil {
		return *kept, true
	}
	return value, false
}

// Set gives a key a value.
func (m *Keyed[K, S]) Set(key K, value S) {
	code := m.encode(key)
	kept := m.states[string(code)]
	if kept == nil {
		kept = new(S)
	}
	*kept = value
	m.put(code, kept)
}

// Delete removes a key, if it is there.
func (m *Keyed[K, S]) Delete(key K) { m.put(m.encode(key), nil) }

// All yields this worker's entries in the natural order of their keys, which costs a sort. The map may change meanwhile.
func (m *Keyed[K, S]) All() iter.Seq2[K, S] {
	return func(yield func(K, S) bool) {
		for _, code := range slices.Sorted(maps.Keys(m.states)) {
			if value := m.states[code]; value != nil && !yield(m.codec.DecodeOrdered(code), *value) {
				return
			}
		}
	}
}

func (m *Keyed[K, S]) encode(key K) []byte {
	m.code = m.codec.AppendOrdered(m.code[:0], &key)
	return m.code
}

// put removes the key if value is nil.
func (m *Keyed[K, S]) put(code []byte, value *S) {
	if value == nil {
		delete(m.states, string(code))
	} else if value != m.states[string(code)] {
		m.states[string(code)] = value
	}
	if m.mirror != nil {
		m.mirror.Touch(string(code))
	}
}

// Keep puts a variable of op into checkpoints. The first worker's is saved, and after the dataflow has been built it is loaded on every worker. So it suits state
// that only the first has, or that is the same on all. Its type is as for the values of a [Keyed].
func Keep[T any](op *Operator, variable *T) {
	op.requireBuilding()
	state.Value(op, variable)
	state.NameTypes(op, reflect.TypeFor[T]())
}

// Named calls build, and gives a name to the state of the operators that it adds to the dataflow. When a changed program keeps the state
// that came from events, an operator without a name finds its own only if nothing that it reads from has changed. One with a name finds it
// if the operators under that name, their order, their settings and their types are the same. Names may nest, and must differ.
func Named(s *Scope, name string, build func()) {
	if c := s.dataflow.checkpointer; c != nil {
		registry := c.Registry()
		outer := registry.Label
		defer func() { registry.Label = outer }()
		registry.Label = strings.TrimPrefix(outer+"/"+name, "/")
		if slices.ContainsFunc(registry.States, func(other *state.State) bool { return other.Label == registry.Label }) {
			fault.Raise(fmt.Errorf("the name %q is given twice", registry.Label))
		}
	}
	build()
}
