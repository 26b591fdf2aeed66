package differential

import (
	"fmt"
	"reflect"

	"github.com/gyre-dataflow/gyre/internal/fault"
)

// AssertEmpty fails the run if the collection has any record at any time, with an error that
// gives the message, the record and the time. It costs what [Collection.Consolidate] does.
//
// The result is empty. Concatenate it to a collection whose times should complete only once they
// have been checked.
func (c *Collection[T]) AssertEmpty(message string) *Collection[T] {
	return typed[T](c.untyped().assertEmpty("AssertEmpty", message, typeOf[T]()))
}

// AssertEqual is like [Collection.AssertEmpty] for the difference of two collections. The error
// gives how many more copies of a record c has than other.
func (c *Collection[T]) AssertEqual(other *Collection[T], message string) *Collection[T] {
	return typed[T](c.untyped().concat(other.untyped().negate()).assertEmpty("AssertEqual", message, typeOf[T]()))
}

// assertEmpty reports the earliest update of the first chunk.
func (c *untyped) assertEmpty(name, message string, of recordType) *untyped {
	return c.consolidate(name, of).derive(name, func(in *chunk, _ func(chunk)) {
		first := 0
		for i := range in.len() {
			if in.time(i).Compare(in.time(first)) < 0 {
				first = i
			}
		}
		record := reflect.ValueOf(in.records).Elem().Index(first).Interface()
		fault.Raise(fmt.Errorf("%s: the count of %+v changes by %+d at time %v", message, record, in.diff(first), in.time(first)))
	})
}
