package differential

import (
	"github.com/gyre-dataflow/gyre/internal/record"
	"github.com/gyre-dataflow/gyre/internal/rel"
	"github.com/gyre-dataflow/gyre/timely"
)

// Collection is a multiset of records that changes over time. Like a stream, it
// belongs to one worker, and is used only while its dataflow is being built.
type Collection[T any] rel.Collection

// Go compiles every method of a generic type again for each type argument, so all that does not touch records is in package rel.

func untyped[T any](c *Collection[T]) *rel.Collection { return (*rel.Collection)(c) }

func typed[T any](c *rel.Collection) *Collection[T] { return (*Collection[T])(c) }

// Scope returns the scope in which the collection lives.
func (c *Collection[T]) Scope() *timely.Scope { return untyped(c).Scope() }

// Probe returns a probe that says which times' updates have all been produced.
func (c *Collection[T]) Probe() *timely.Probe { return untyped(c).Updates().Probe() }

// codecOf returns the codec of a type that op stores or decodes.
func codecOf[T any](op *timely.Operator, role record.Role) *record.Codec[T] {
	codec, err := record.For[T](role)
	if err != nil {
		op.Fail(err)
	}
	return codec
}
