package rel

import (
	"slices"

	"github.com/gyre-dataflow/gyre/internal/column"
	"github.com/gyre-dataflow/gyre/internal/fastpath"
	"github.com/gyre-dataflow/gyre/timely"
)

// ChunkRows is how many updates travel together: enough to spread the cost of a
// message, and few enough to stay in cache.
const ChunkRows = 4096

// Chunk is some updates in columns. It is only ever lent from one fused operator to
// the next, so an operator shares the columns that it does not change.
type Chunk struct {
	Data  Records
	Times []column.Vector // one for each coordinate of the scope
	Diffs column.Vector
}

// Records is a sequence of records of one [Type].
type Records interface {
	// Gather replaces its contents by some of those of src.
	Gather(src Records, positions []int)
}

// Records makes a chunk a [timely.Bundle].
func (c *Chunk) Records() int { return c.Len() }

// Len returns the number of updates.
func (c *Chunk) Len() int { return c.Diffs.Len() }

// Time returns the time of update i.
func (c *Chunk) Time(i int) (t timely.Time) {
	for coordinate := range c.Times {
		t[coordinate] = c.Times[coordinate].At(i)
	}
	return t
}

// Diff returns the difference of update i.
func (c *Chunk) Diff(i int) int64 { return int64(c.Diffs.At(i)) }

// With returns a chunk of other records, with the same times and differences.
func (c *Chunk) With(data Records) Chunk { return Chunk{data, c.Times, c.Diffs} }

// HasOneTime reports whether all updates are known to have the same time.
//
//go:noinline
func (c *Chunk) HasOneTime() bool {
	return !slices.ContainsFunc(c.Times, func(v column.Vector) bool { return len(v.Each()) > 0 }) && fastpath.OneTime.Take()
}

// GatherColumns gives c the times and differences at some positions of src.
func (c *Chunk) GatherColumns(src *Chunk, positions []int) {
	c.Times = column.Resize(c.Times, len(src.Times))
	for coordinate := range c.Times {
		c.Times[coordinate].Gather(&src.Times[coordinate], positions)
	}
	c.Diffs.Reset()
	c.Diffs.Gather(&src.Diffs, positions)
}

// padTimes returns times as seen from a nested scope, in the storage of dst.
func padTimes(dst, times []column.Vector, inner *timely.Scope) []column.Vector {
	dst = append(dst[:0], times...)
	for len(dst) < inner.Coordinates() {
		dst = append(dst, column.Repeated(0, times[0].Len()))
	}
	return dst
}
