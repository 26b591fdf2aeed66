package differential

import (
	"reflect"

	"github.com/gyre-dataflow/gyre/internal/rel"
)

// Once returns build(c), but builds it only the first time that it is asked for c and the type Tag.
// So functions that know nothing of each other can share a derived collection, and its indexes. If c
// has entered a loop, the result is built outside it. A tag must always go with the same function.
func Once[Tag, T, U any](c *Collection[T], build func(*Collection[T]) *Collection[U]) *Collection[U] {
	return typed[U](untyped(c).Once(reflect.TypeFor[Pair[Tag, U]](), func(c *rel.Collection) *rel.Collection {
		return untyped(build(typed[T](c)))
	}))
}
