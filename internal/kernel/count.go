package kernel

import (
	"slices"

	"github.com/gyre-dataflow/gyre/arrange"
	"github.com/gyre-dataflow/gyre/internal/column"
	"github.com/gyre-dataflow/gyre/internal/diff"
	"github.com/gyre-dataflow/gyre/internal/fastpath"
	"github.com/gyre-dataflow/gyre/internal/record"
)

// Weigher replaces each count by that which the output should have. Element i of either slice is a
// count of key i. Zero must stay zero.
type Weigher func(keys *column.Records, before, after []int64)

// Counter is the fast path for reductions of keys without values, where times are just epochs. Each
// update then takes its key from one count to the next. So the output follows from the input alone, a
// page at a time, and does not have to be stored.
type Counter struct {
	schema arrange.Schema
	weigh  Weigher

	page          arrange.Updates
	starts        []int // of each key's updates in page
	keys          column.Records
	finder        arrange.Finder
	before, after []int64 // for each update
	kept          []int
	entries       []entry[[1]uint64]
	sorter        sorter[[1]uint64]
	result        arrange.Builder
	read          int
}

// NewCounter returns a counter whose output has each key as often as weigh says or, if weigh is nil,
// once with its count for a value. The schema is that of both input and output.
func NewCounter(schema arrange.Schema, weigh Weigher) *Counter {
	c := &Counter{schema: schema, weigh: weigh}
	c.result.Reset(schema)
	return c
}

// Work returns how many updates the counter has ever read.
func (c *Counter) Work() int { return c.read }

// Count returns the output's updates for a batch that follows the earlier ones, or nil.
func (c *Counter) Count(fresh *arrange.RawBatch, earlier []*arrange.RawBatch) *arrange.RawBatch {
	fastpath.Counter.Note()
	for _, page := range fresh.Pages() {
		c.lookUp(page, earlier)
		c.accumulate()
		if c.weigh == nil {
			c.writeCounts()
		} else {
			c.writeWeights(page)
		}
	}
	c.finder.Reset()
	return c.result.Batch()
}

// Tally shows f each update of a batch that follows the earlier ones: its epoch, and how it changes the number of keys whose count is not zero.
func (c *Counter) Tally(fresh *arrange.RawBatch, earlier []*arrange.RawBatch, f func(epoch uint64, change int)) {
	for _, page := range fresh.Pages() {
		c.lookUp(page, earlier)
		c.accumulate()
		for i, after := range c.after {
			f(c.page.Times[0].At(i), column.NonZero(uint64(after))-column.NonZero(uint64(c.before[i])))
		}
	}
	c.finder.Reset()
}

// lookUp unpacks a page, and finds the count of each key before its first update there.
func (c *Counter) lookUp(page *arrange.Page, earlier []*arrange.RawBatch) {
	c.page.Reset(c.schema)
	page.Unpack(&c.page)
	n, keys := c.page.Len(), &c.page.Keys
	c.starts = keys.AppendStarts(c.starts[:0])
	if len(c.starts) < n {
		c.keys.Reset(c.schema.Key)
		c.keys.Gather(keys, c.starts)
		keys = &c.keys
	}
	c.before, c.after = append(c.before[:0], make([]int64, n)...), slices.Grow(c.after[:0], n)[:n]
	c.finder.Find(earlier, keys)
	for page, hits := range c.finder.All() {
		for _, hit := range hits {
			sum := &c.before[c.starts[hit.Key]]
			for row := hit.Lo; row < hit.Hi; row++ {
				*sum = diff.Add(*sum, int64(page.Diffs().At(row)))
			}
			c.read += hit.Hi - hit.Lo
		}
	}
	c.starts, c.read = append(c.starts, n), c.read+n
}

// accumulate finds the count of each update's key, before and after it.
func (c *Counter) accumulate() {
	for k, end := range c.starts[1:] {
		count := c.before[c.starts[k]]
		for i := c.starts[k]; i < end; i++ {
			c.before[i], count = count, diff.Add(count, int64(c.page.Diffs.At(i)))
			c.after[i] = count
		}
	}
}

func (c *Counter) writeWeights(page *arrange.Page) {
	c.weigh(&c.page.Keys, c.before, c.after)
	c.kept = c.kept[:0]
	changes, same := c.after[:0], true
	for i, after := range c.after {
		change := diff.Add(after, diff.Neg(c.before[i]))
		same = same && change == int64(c.page.Diffs.At(i))
		if change != 0 {
			c.kept, changes = append(c.kept, i), append(changes, change)
		}
	}
	if same && fastpath.UnchangedPages.Take() {
		c.result.AddPage(page)
		return
	}
	c.result.Keys.Gather(&c.page.Keys, c.kept)
	c.result.Vals.Gather(&c.page.Vals, c.kept)
	c.result.Times[0].Gather(&c.page.Times[0], c.kept)
	for _, change := range changes {
		c.result.Diffs.Append(uint64(change))
	}
	c.result.EndKey()
}

func (c *Counter) writeCounts() {
	c.kept = c.kept[:0]
	for k, end := range c.starts[1:] {
		c.entries = c.entries[:0]
		for i := c.starts[k]; i < end; i++ {
			c.addEntry(c.before[i], -1, i)
			c.addEntry(c.after[i], +1, i)
		}
		c.sorter.sort(c.entries)
		for _, e := range c.entries {
			c.kept = append(c.kept, c.starts[k])
			c.result.Vals.Words[0].Append(e.val)
			c.result.Times[0].Append(e.time[0])
			c.result.Diffs.Append(uint64(e.diff))
		}
	}
	c.result.Keys.Gather(&c.page.Keys, c.kept)
	c.result.EndKey()
}

func (c *Counter) addEntry(count, change int64, update int) {
	if count != 0 {
		c.entries = append(c.entries, entry[[1]uint64]{record.Int64(count), change, [1]uint64{c.page.Times[0].At(update)}})
	}
}
