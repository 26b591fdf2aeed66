package timely

import (
	"iter"
	"maps"
	"slices"

	"github.com/gyre-dataflow/gyre/internal/keep"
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
	chain  *keep.Chain[*S]
	code   []byte // scratch
}

// NewKeyed returns an empty map for op. Its keys must be of the types that [ByKey] allows.
func NewKeyed[K, S any](op *Operator) *Keyed[K, S] {
	op.requireBuilding()
	m := &Keyed[K, S]{codec: codecOf[K](), states: map[string]*S{}}
	m.chain = keep.NewChain(op, keep.Layout[K](op)+" to "+keep.Layout[S](op), m.states,
		func(dst []byte, state *S) []byte { return keep.Append(dst, *state) },
		func(key string, r *wire.Reader) { m.states[key] = new(keep.ReadOne[S](r)) })
	op.OnUsage(func(u *Usage) { u.Records += len(m.states) })
	return m
}

// Len returns the number of keys on this worker.
func (m *Keyed[K, S]) Len() int { return len(m.states) }

// Get returns a key's value, or the zero value and false.
func (m *Keyed[K, S]) Get(key K) (state S, found bool) {
	if kept := m.states[string(m.encode(key))]; kept != nil {
		return *kept, true
	}
	return state, false
}

// Set gives a key a value.
func (m *Keyed[K, S]) Set(key K, state S) {
	code := m.encode(key)
	kept := m.states[string(code)]
	if kept == nil {
		kept = new(S)
	}
	*kept = state
	m.put(code, kept)
}

// Delete removes a key, if it is there.
func (m *Keyed[K, S]) Delete(key K) { m.put(m.encode(key), nil) }

// All yields this worker's entries in the natural order of their keys, which costs a sort. The map may change meanwhile.
func (m *Keyed[K, S]) All() iter.Seq2[K, S] {
	return func(yield func(K, S) bool) {
		for _, code := range slices.Sorted(maps.Keys(m.states)) {
			if state := m.states[code]; state != nil && !yield(m.codec.DecodeOrdered(code), *state) {
				return
			}
		}
	}
}

func (m *Keyed[K, S]) encode(key K) []byte {
	m.code = m.codec.AppendOrdered(m.code[:0], &key)
	return m.code
}

// put removes the key if state is nil.
func (m *Keyed[K, S]) put(code []byte, state *S) {
	if state == nil {
		delete(m.states, string(code))
	} else if state != m.states[string(code)] {
		m.states[string(code)] = state
	}
	if m.chain != nil {
		m.chain.Touch(string(code))
	}
}

// Keep puts a variable of op into checkpoints. The first worker's is saved, and after the dataflow has been built it is loaded on every worker. So it suits state
// that only the first has, or that is the same on all. Its type is as for the values of a [Keyed].
func Keep[T any](op *Operator, variable *T) {
	op.requireBuilding()
	keep.Value(op, variable)
}
