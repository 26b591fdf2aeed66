package differential

import (
	"fmt"
	"reflect"

	"github.com/gyre-dataflow/gyre/internal/fault"
	"github.com/gyre-dataflow/gyre/internal/rel"
)

// AssertEmpty fails the run if the collection has any record at any time, with an error that
// gives the message, the record and the time. It costs what [Collection.Consolidate] does.
//
// The result is empty. Concatenate it to a collection whose times should complete only once they
// have been checked.
func (c *Collection[T]) AssertEmpty(message string) *Collection[T] {
	return typed[T](assertEmpty(untyped(c), "AssertEmpty", message))
}

// AssertEqual is like [Collection.AssertEmpty] for the difference of two collections. The error
// gives how many more copies of a record c has than other.
func (c *Collection[T]) AssertEqual(other *Collection[T], message string) *Collection[T] {
	return typed[T](assertEmpty(untyped(c).Concat(untyped(other).Negate()), "AssertEqual", message))
}

// assertEmpty reports the earliest update of the first chunk.
func assertEmpty(c *rel.Collection, name, message string) *rel.Collection {
	return c.Consolidate(name).Derive(name, c.Type(), func(in *rel.Chunk, _ func(rel.Chunk)) {
		first := 0
		for i := range in.Len() {
			if in.Time(i).Compare(in.Time(first)) < 0 {
				first = i
			}
		}
		record := reflect.ValueOf(in.Data).Elem().Index(first).Interface()
		fault.Raise(fmt.Errorf("%s: the count of %+v changes by %+d at time %v", message, record, in.Diff(first), in.Time(first)))
	}).Unsigned()
}
