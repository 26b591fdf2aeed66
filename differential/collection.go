package differential

import (
	"reflect"

	"github.com/gyre-dataflow/gyre/timely"
)

// Collection is a multiset of records that changes over time. Like a stream, it
// belongs to one worker, and is used only while its dataflow is being built.
type Collection[T any] untyped

// untyped is a collection without its record type. Go compiles every method of a generic
// type again for each type argument, so all that does not touch records is written on this. Its functions
// that hold a closure are not inlined, which would copy that too.
type untyped struct {
	scope *timely.Scope
	// stream is built on demand, by flatten, for a collection that is born arranged or entered.
	stream  *timely.Stream[chunk]
	flatten func() *timely.Stream[chunk]
	outer   *untyped // the same collection, before it entered scope

	// What has been derived from the collection, and is shared.
	indexes  [2]*arrangement // by keying
	distinct *untyped
	derived  map[reflect.Type]*untyped // by Once

	// unsummed has bit i set if a feedback edge in the scope with i coordinates leads
	// here without passing an arrangement, so that nothing on the way has cancelled.
	unsummed uint
}

func (c *Collection[T]) untyped() *untyped { return (*untyped)(c) }

func typed[T any](c *untyped) *Collection[T] { return (*Collection[T])(c) }

// Scope returns the scope in which the collection lives.
func (c *Collection[T]) Scope() *timely.Scope { return c.scope }

// Probe returns a probe that says which times' updates have all been produced.
func (c *Collection[T]) Probe() *timely.Probe { return c.untyped().updates().Probe() }

func (c *untyped) updates() *timely.Stream[chunk] {
	if c.stream == nil {
		c.stream = c.flatten()
	}
	return c.stream
}

func collectionOf(s *timely.Stream[chunk]) *untyped { return &untyped{scope: s.Scope(), stream: s} }

// stage is the logic of a stateless operator. It calls send for each chunk that it makes of in.
type stage func(in *chunk, send func(chunk))

func fuse(s *timely.Stream[chunk], name string, logic stage) *timely.Stream[chunk] {
	out := make([]chunk, 1)
	var emit func([]chunk)
	send := func(c chunk) {
		if out[0] = c; c.len() > 0 {
			emit(out)
		}
	}
	return timely.Fuse(s, name, func(_ timely.Stamp, chunks []chunk, emitter func([]chunk)) {
		emit = emitter
		for i := range chunks {
			logic(&chunks[i], send)
		}
	})
}

//go:noinline
func (c *untyped) derive(name string, logic stage) *untyped {
	return &untyped{scope: c.scope, stream: fuse(c.updates(), name, logic), unsummed: c.unsummed}
}
