package differential

import (
	"slices"

	"github.com/gyre-dataflow/gyre/internal/column"
	"github.com/gyre-dataflow/gyre/timely"
)

// chunkRows is how many updates travel together: enough to spread the cost of a
// message, and few enough to stay in cache.
const chunkRows = 4096

// chunk is some updates in columns. It is only ever lent from one fused operator to
// the next, so an operator shares the columns that it does not change.
type chunk struct {
	records records
	times   []column.Vector // one for each coordinate of the scope
	diffs   column.Vector
}

// Records makes a chunk a [timely.Bundle].
func (c *chunk) Records() int { return c.len() }

// records is a *buffer[T], where T is the record type of the chunk's collection.
type records interface {
	// gather replaces its contents by some of those of src.
	gather(src records, positions []int)
}

type buffer[T any] []T

// recordType tells code that is not generic the type of some records. It is a nil *buffer[T].
type recordType records

func typeOf[T any]() recordType { return (*buffer[T])(nil) }

func recordsOf[T any](c *chunk) []T { return *c.records.(*buffer[T]) }

// resize gives the buffer n elements of any value, and returns them.
func (b *buffer[T]) resize(n int) []T {
	if n > cap(*b) {
		*b = make([]T, n, max(n, 2*cap(*b)))
	}
	*b = (*b)[:n]
	return *b
}

func (b *buffer[T]) gather(src records, positions []int) {
	from, to := *src.(*buffer[T]), b.resize(len(positions))
	for i, position := range positions {
		to[i] = from[position]
	}
}

func (c *chunk) len() int { return c.diffs.Len() }

func (c *chunk) time(i int) timely.Time { return timeAt(c.times, i) }

func (c *chunk) diff(i int) int64 { return int64(c.diffs.At(i)) }

func timeAt(times []column.Vector, i int) (t timely.Time) {
	for coordinate := range times {
		t[coordinate] = times[coordinate].At(i)
	}
	return t
}

// hasOneTime reports whether all updates are known to have the same time. Inlined, its closure would be compiled for each type.
//
//go:noinline
func (c *chunk) hasOneTime() bool {
	return !slices.ContainsFunc(c.times, func(v column.Vector) bool { return len(v.Each()) > 0 })
}

// gatherColumns gives c the times and differences at some positions of src.
func (c *chunk) gatherColumns(src *chunk, positions []int) {
	c.times = column.Resize(c.times, len(src.times))
	for coordinate := range c.times {
		c.times[coordinate].Gather(&src.times[coordinate], positions)
	}
	c.diffs.Reset()
	c.diffs.Gather(&src.diffs, positions)
}
