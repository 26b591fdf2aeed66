package kernel

import (
	"cmp"
	"slices"

	"github.com/gyre-dataflow/gyre/arrange"
	"github.com/gyre-dataflow/gyre/internal/column"
	"github.com/gyre-dataflow/gyre/internal/diff"
	"github.com/gyre-dataflow/gyre/internal/fastpath"
)

// Remover applies the writes of a table. A write's key is the record, and its value is a step number. The writes of an epoch take effect
// in the order of their steps. A write with an odd step is a removal, which stops when the record's count reaches zero. Any other is added as it is.
type Remover struct {
	// Signed makes a removal a write like any other, for a table whose counts are not all known.
	Signed bool

	schema arrange.Schema
	page   arrange.Updates
	// starts has the position in page of each key's first write, and counts that key's count before the page, if it is needed.
	starts []int
	counts []int64
	// sought is the keys that are looked up, and removed their numbers.
	sought          column.Records
	removed, firsts []int
	finder          arrange.Finder
	order           []int
	out             changes
}

// NewRemover returns a remover whose input and output have a schema. The values are single words, and zero in the output.
func NewRemover(schema arrange.Schema) *Remover {
	r := &Remover{schema: schema}
	r.out.result.Reset(schema)
	return r
}

// Apply returns the updates that some writes make to the table that has had the earlier ones, or nil.
func (r *Remover) Apply(writes *arrange.RawBatch, earlier []*arrange.RawBatch) *arrange.RawBatch {
	isOrdered := func(page *arrange.Page) bool { return page.Vals().Words[0].Max > 0 || !fastpath.UnchangedPages.Take() }
	if !slices.ContainsFunc(writes.Pages(), isOrdered) {
		return writes
	}
	for _, page := range writes.Pages() {
		if !isOrdered(page) {
			r.out.result.AddPage(page)
			continue
		}
		r.page.Reset(r.schema)
		page.Unpack(&r.page)
		r.starts = append(r.page.Keys.AppendStarts(r.starts[:0]), r.page.Len())
		r.countRemoved(earlier)
		for k, end := range r.starts[1:] {
			r.applyKey(&r.page, r.starts[k], end, r.counts[k])
		}
		r.out.flush(&r.page, nil)
	}
	return r.out.result.Batch()
}

// countRemoved looks up the keys of the page that have a removal. What other writes do does not depend on the count.
func (r *Remover) countRemoved(earlier []*arrange.RawBatch) {
	steps := &r.page.Vals.Words[0]
	r.removed, r.firsts, r.counts = r.removed[:0], r.firsts[:0], append(r.counts[:0], make([]int64, len(r.starts))...)
	for k, end := range r.starts[1:] {
		for i := r.starts[k]; i < end; i++ {
			if steps.At(i)&1 == 1 {
				r.removed, r.firsts = append(r.removed, k), append(r.firsts, i)
				break
			}
		}
	}
	r.sought.Reset(r.schema.Key)
	r.sought.Gather(&r.page.Keys, r.firsts)
	r.finder.Find(earlier, &r.sought)
	for page, hits := range r.finder.All() {
		for _, hit := range hits {
			count := &r.counts[r.removed[hit.Key]]
			for row := hit.Lo; row < hit.Hi; row++ {
				*count = diff.Add(*count, int64(page.Diffs().At(row)))
			}
		}
	}
	r.finder.Reset()
}

// applyKey takes a record from its count through the writes from lo to hi.
func (r *Remover) applyKey(u *arrange.Updates, lo, hi int, count int64) {
	steps, epochs := &u.Vals.Words[0], &u.Times[0]
	r.order = r.order[:0]
	for i := lo; i < hi; i++ {
		r.order = append(r.order, i)
	}
	slices.SortStableFunc(r.order, func(a, b int) int { return cmp.Compare(epochs.At(a), epochs.At(b)) })
	before := count
	for n, i := range r.order {
		after := diff.Add(count, int64(u.Diffs.At(i)))
		if steps.At(i)&1 == 1 && !r.Signed {
			after = max(after, min(count, 0))
		}
		count = after
		if n+1 == len(r.order) || epochs.At(r.order[n+1]) != epochs.At(i) {
			r.out.add(i, diff.Add(count, diff.Neg(before)))
			before = count
		}
	}
}
