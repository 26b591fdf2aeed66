package spine

import (
	"slices"

	"github.com/gyre-dataflow/gyre/progress"
)

const (
	// fuelPerUpdate is how many updates each unfinished merge reads for each one
	// inserted. It lets a merge finish well before its result is due for the next.
	fuelPerUpdate = 8
	// Batches of up to smallRows updates are cheap to search, and merge only when
	// those after them are smallFanIn times their size.
	smallRows  = pageRows
	smallFanIn = 3
)

// Trace is the history of a collection, as a logarithmic number of batches. Each
// update is merged a logarithmic number of times, with work in proportion to what
// is inserted. A trace without readers stores nothing.
type Trace struct {
	schema  Schema
	readers []*Reader
	upper   frontier

	batches []*Batch // oldest first
	// merges[i] is the unfinished merge that reads batches[i], or nil. A merge's
	// inputs are adjacent.
	merges []*merge
	spare  *merge
	// waste counts the updates that readers have seen cancel since the last merge of
	// everything, and wasteSpent those of them already turned into fuel.
	waste, wasteSpent int
	work              int
	onMerge           func(before, after int)
}

// NewTrace returns an empty trace.
func NewTrace(s Schema) *Trace { return &Trace{schema: s, upper: frontier{{}}} }

// OnMerge has f told of each merge that ends: how many updates went in, and came out.
func (t *Trace) OnMerge(f func(before, after int)) { t.onMerge = f }

// Schema returns the form of the trace's updates.
func (t *Trace) Schema() Schema { return t.schema }

// Upper returns the least times at which updates may still be inserted. The slice
// is borrowed until the trace next changes.
func (t *Trace) Upper() progress.Antichain[progress.Time] { return slices.Clip(t.upper) }

// Len returns the number of updates stored.
func (t *Trace) Len() (rows int) {
	for _, b := range t.batches {
		rows += b.rows
	}
	return rows
}

// Bytes returns about how much memory the updates take.
func (t *Trace) Bytes() (bytes int) {
	for _, b := range t.batches {
		for _, p := range b.pages {
			bytes += p.size()
		}
	}
	return bytes
}

// Work returns how many updates the trace has ever taken in or merged.
func (t *Trace) Work() int { return t.work }

// Batches returns all the updates, oldest batch first. The slice is borrowed until the trace
// next changes.
func (t *Trace) Batches() []*Batch { return slices.Clip(t.batches) }

// Insert moves the trace's upper frontier, and adds the updates that this
// completes. The batch is nil if there are none.
func (t *Trace) Insert(b *Batch, upper progress.Antichain[progress.Time]) {
	t.upper = append(t.upper[:0], upper...)
	if b == nil {
		return
	}
	t.work += b.rows
	floor, read := t.floor()
	if !read {
		return
	}
	fuel := fuelPerUpdate*b.rows + t.waste - t.wasteSpent
	t.wasteSpent = t.waste
	t.fuelMerges(fuel)
	if from, to := t.mergeDue(); to-from > 1 {
		t.startMerge(from, to, floor, fuel+pageRows)
	}
	t.batches, t.merges = append(t.batches, b), append(t.merges, nil)
	for _, r := range t.readers {
		if !r.passive {
			r.unread++
		}
	}
}

// Tidy does a bounded amount of the merging that an idle trace deserves, and
// reports whether there was any. Beyond finishing its merges, it merges everything
// once a quarter of the updates have become free to cancel, so that memory follows
// live data at a constant cost for each update.
func (t *Trace) Tidy() bool {
	if t.fuelMerges(mergeRows) {
		return true
	}
	floor, read := t.floor()
	if !read {
		return false
	}
	n, ripe, rows := t.acknowledged(), 0, 0
	for i, b := range t.batches[:n] {
		if rows += b.rows; b.ripe(&floor, i == 0) {
			ripe += b.rows
		}
	}
	if ripe == 0 || 4*ripe < rows {
		return false
	}
	t.startMerge(0, n, floor, mergeRows)
	return true
}

// floor returns the time to which updates may be advanced. It closes the readers
// that have finished, and if none is left it frees everything and reports false.
func (t *Trace) floor() (floor progress.Time, read bool) {
	t.readers = slices.DeleteFunc(t.readers, func(r *Reader) bool {
		since, open := r.since()
		switch r.closed = !open; {
		case open && read:
			floor = floor.Meet(since)
		case open:
			floor, read = since, true
		}
		if r.closed {
			r.backlog = nil
		}
		return r.closed
	})
	if !read {
		t.batches, t.merges = nil, nil
	}
	return floor, read
}

// acknowledged returns how many batches every reader has accepted.
func (t *Trace) acknowledged() int {
	unread := 0
	for _, r := range t.readers {
		unread = max(unread, r.unread)
	}
	return len(t.batches) - unread
}

// mergeDue returns the longest run of newest batches whose first is outweighed by
// the rest, or by the waste.
func (t *Trace) mergeDue() (from, to int) {
	to = t.acknowledged()
	from = to
	for i, newer := to-1, 0; i >= 0 && t.merges[i] == nil; i-- {
		rows := t.batches[i].rows
		if newer >= rows*smallFanIn || newer >= rows && rows > smallRows || i == 0 && t.waste > newer+rows {
			from = i
		}
		newer += rows
	}
	return from, to
}

func (t *Trace) startMerge(from, to int, floor progress.Time, fuel int) {
	m := t.spare
	if t.spare = nil; m == nil {
		m = new(merge)
	}
	m.reset(t.batches[from:to], floor)
	if from == 0 {
		t.waste, t.wasteSpent = 0, 0
	}
	for i := from; i < to; i++ {
		t.merges[i] = m
	}
	t.fuelMerge(from, fuel)
}

// fuelMerges reports whether there were any.
func (t *Trace) fuelMerges(fuel int) (found bool) {
	for i := len(t.merges) - 1; i >= 0; i-- {
		if m := t.merges[i]; m != nil {
			i -= len(m.inputs) - 1
			t.fuelMerge(i, fuel)
			found = true
		}
	}
	return found
}

// fuelMerge works on the merge whose first input is batch i.
func (t *Trace) fuelMerge(i int, fuel int) {
	m := t.merges[i]
	finished := m.work(t.schema, fuel)
	if t.work, m.read = t.work+m.read, 0; !finished {
		return
	}
	end, merged := i+len(m.inputs), newBatch(t.schema.Key, m.pages)
	if t.onMerge != nil {
		before := 0
		for _, b := range t.batches[i:end] {
			before += b.rows
		}
		t.onMerge(before, merged.Records())
	}
	if merged != nil {
		t.batches[i], t.merges[i] = merged, nil
		i++
	}
	t.batches, t.merges = slices.Delete(t.batches, i, end), slices.Delete(t.merges, i, end)
	m.reset(nil, progress.Time{})
	t.spare = m
}
