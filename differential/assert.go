package differential

import (
	"fmt"

	"github.com/gyre-dataflow/gyre/internal/fault"
)

// AssertEmpty fails the run if the collection has any record at any time, with an error that
// gives the message, the record and the time. It costs what [Collection.Consolidate] does.
//
// The result is empty. Concatenate it to a collection whose times should complete only once they
// have been checked.
func (c *Collection[T]) AssertEmpty(message string) *Collection[T] {
	return c.assertEmpty("AssertEmpty", message)
}

// AssertEqual is like [Collection.AssertEmpty] for the difference of two collections. The error
// gives how many more copies of a record c has than other.
func (c *Collection[T]) AssertEqual(other *Collection[T], message string) *Collection[T] {
	return c.Concat(other.Negate()).assertEmpty("AssertEqual", message)
}

func (c *Collection[T]) assertEmpty(name, message string) *Collection[T] {
	describe := func(in *chunk, i int) string { return fmt.Sprintf("%+v", recordsOf[T](in)[i]) }
	return typed[T](keysOf[T](indexBySelf(c, name)).untyped().derive(name, failAtFirst(message, describe)))
}

// failAtFirst reports the earliest update of the first chunk.
//
//go:noinline
func failAtFirst(message string, describe func(in *chunk, i int) string) stage {
	return func(in *chunk, _ func(chunk)) {
		first := 0
		for i := range in.len() {
			if in.time(i).Compare(in.time(first)) < 0 {
				first = i
			}
		}
		fault.Raise(fmt.Errorf("%s: the count of %s changes by %+d at time %v", message, describe(in, first), in.diff(first), in.time(first)))
	}
}
