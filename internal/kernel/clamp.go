package kernel

import (
	"github.com/gyre-dataflow/gyre/arrange"
	"github.com/gyre-dataflow/gyre/internal/column"
	"github.com/gyre-dataflow/gyre/internal/diff"
	"github.com/gyre-dataflow/gyre/internal/fastpath"
)

// Clamp turns the updates of a collection into those of its positive part, in which each count is raised to zero. It needs that part's earlier
// updates, and the debts: those of the negative part. So where no count is ever negative, it stores nothing but its output.
// Times must be just epochs. Most pages need no change, and are shared with the output.
type Clamp struct {
	schema arrange.Schema
	page   arrange.Updates
	// starts has the position in page of each key's first update, and runs that of each key and value's.
	starts, runs []int
	// sought is the keys that are looked up. See listRuns for sources and firsts.
	sought  column.Records
	sources []int
	firsts  []int
	finder  arrange.Finder
	val     column.Row
	// For each update that starts a run, these have the counts that its key and value had before the page.
	positive, negative []int64

	present, debts changes
	read           int
}

// changes builds a batch from some of a page's updates, with other differences.
type changes struct {
	kept   []int
	diffs  []uint64
	result arrange.Builder
}

func (c *changes) add(position int, change int64) {
	if change != 0 {
		c.kept, c.diffs = append(c.kept, position), append(c.diffs, uint64(change))
	}
}

// flush takes the values from vals, if that is not nil, and otherwise leaves them zero.
func (c *changes) flush(page *arrange.Updates, vals *column.Records) {
	if len(c.kept) == 0 {
		return
	}
	c.result.Keys.Gather(&page.Keys, c.kept)
	if vals == nil {
		c.result.Vals.Words[0].Repeat(0, len(c.kept))
	} else {
		c.result.Vals.Gather(vals, c.kept)
	}
	c.result.Times[0].Gather(&page.Times[0], c.kept)
	copy(c.result.Diffs.Extend(len(c.diffs)), c.diffs)
	c.result.EndKey()
	c.kept, c.diffs = c.kept[:0], c.diffs[:0]
}

// NewClamp returns a clamp whose input and outputs have a schema.
func NewClamp(schema arrange.Schema) *Clamp {
	c := &Clamp{schema: schema}
	c.present.result.Reset(schema)
	c.debts.result.Reset(schema)
	return c
}

// Work returns how many updates the clamp has ever read.
func (c *Clamp) Work() int { return c.read }

// Split returns the changes that a batch makes to the positive part, and to the debts. Either may be nil.
func (c *Clamp) Split(fresh *arrange.RawBatch, present, debts []*arrange.RawBatch) (_, _ *arrange.RawBatch) {
	fastpath.ClampIndex.Note()
	pages := fresh.Pages()
	for i, page := range pages {
		if !c.mustRewrite(page, present, debts) {
			continue
		}
		for _, same := range pages[:i] {
			c.present.result.AddPage(same)
		}
		c.write()
		for _, page := range pages[i+1:] {
			if c.mustRewrite(page, present, debts) {
				c.write()
			} else {
				c.present.result.AddPage(page)
			}
		}
		return c.present.result.Batch(), c.debts.result.Batch()
	}
	return fresh, nil
}

// mustRewrite reports whether any count is negative before or during a page. If so, it has found the counts before the page.
func (c *Clamp) mustRewrite(page *arrange.Page, present, debts []*arrange.RawBatch) bool {
	if len(debts) == 0 && int64(page.Diffs().Min) > 0 && fastpath.UnchangedPages.Take() {
		return false
	}
	u := &c.page
	u.Reset(c.schema)
	page.Unpack(u)
	c.starts = append(u.Keys.AppendStarts(c.starts[:0]), u.Len())
	c.positive, c.negative = append(c.positive[:0], make([]int64, u.Len())...), append(c.negative[:0], make([]int64, u.Len())...)
	// An addition changes the positive part by the same amount whatever that has, so only removals need to know.
	c.lookUp(present, c.positive, func(i int) bool { return int64(u.Diffs.At(i)) < 0 })
	c.lookUp(debts, c.negative, func(int) bool { return true })
	for k, end := range c.starts[1:] {
		var count int64
		for i := c.starts[k]; i < end; i++ {
			if c.startsRun(k, i) {
				count = diff.Add(c.positive[i], c.negative[i])
			}
			before := count
			count = diff.Add(count, int64(u.Diffs.At(i)))
			if min(before, count) < 0 {
				return true
			}
		}
	}
	return !fastpath.UnchangedPages.Take()
}

// startsRun reports whether update i of key k is the first with its value.
func (c *Clamp) startsRun(k, i int) bool { return i == c.starts[k] || c.page.Vals.Compare(i-1, i) != 0 }

// lookUp adds to counts what some batches have of each key and value that has an update which needs it.
func (c *Clamp) lookUp(batches []*arrange.RawBatch, counts []int64, needs func(update int) bool) {
	if len(batches) == 0 {
		return
	}
	c.listRuns(needs)
	c.sought.Reset(c.schema.Key)
	c.sought.Gather(&c.page.Keys, c.firsts)
	c.finder.Find(batches, &c.sought)
	for page, hits := range c.finder.All() {
		for _, hit := range hits {
			for _, i := range c.runs[c.sources[hit.Key]:c.sources[hit.Key+1]] {
				c.page.Vals.Read(&c.val, i)
				row, _ := page.Vals().Search(hit.Lo, hit.Hi, &c.val)
				for ; row < hit.Hi && page.Vals().Equal(row, &c.page.Vals, i); row++ {
					counts[i] = diff.Add(counts[i], int64(page.Diffs().At(row)))
				}
				c.read++
			}
		}
	}
	c.finder.Reset()
}

// listRuns lists the runs that are needed, and an update of each key that has any. The runs of key j of those are from sources[j] to sources[j+1].
func (c *Clamp) listRuns(needs func(update int) bool) {
	c.runs, c.firsts, c.sources = c.runs[:0], c.firsts[:0], append(c.sources[:0], 0)
	for k, end := range c.starts[1:] {
		run, listed := 0, false
		for i := c.starts[k]; i < end; i++ {
			if c.startsRun(k, i) {
				run, listed = i, false
			}
			if !listed && needs(i) {
				c.runs, listed = append(c.runs, run), true
			}
		}
		if len(c.runs) > c.sources[len(c.sources)-1] {
			c.firsts, c.sources = append(c.firsts, c.starts[k]), append(c.sources, len(c.runs))
		}
	}
}

// write splits the page whose counts have been found.
func (c *Clamp) write() {
	u := &c.page
	for k, end := range c.starts[1:] {
		var positive, negative int64
		for i := c.starts[k]; i < end; i++ {
			if c.startsRun(k, i) {
				positive, negative = c.positive[i], c.negative[i]
			}
			count := diff.Add(diff.Add(positive, negative), int64(u.Diffs.At(i)))
			c.present.add(i, diff.Add(max(count, 0), diff.Neg(positive)))
			c.debts.add(i, diff.Add(min(count, 0), diff.Neg(negative)))
			positive, negative = max(count, 0), min(count, 0)
		}
	}
	c.present.flush(u, &u.Vals)
	c.debts.flush(u, &u.Vals)
}
