package arrange

import (
	"slices"

	"github.com/gyre-dataflow/gyre/internal/fastpath"
	"github.com/gyre-dataflow/gyre/progress"
)

// A trace that may yet be revised cannot compact: it keeps all the history within the lateness. But most changes are at the present, and
// their readers would go through that history only to see it cancel. So a trace that is often read from beyond its oldest batches
// makes a summary of those, which is what compaction would leave of them, and gives such readers that instead.
//
// Claim: a reader that looks only at times from f on cannot tell a summary from its batches.
//
//  1. A summary has the updates of the batches up to some one, with each time t replaced by t ∨ s, and consolidated. It is used only if s ≤ f.
//  2. For any u ≥ f, t ∨ s ≤ u exactly if t ≤ u, and (t ∨ s) ∨ u = t ∨ u. So the same updates accumulate at u, and its joins are the same.
//  3. Merges among those batches change nothing at such times either, so the summary still stands for whatever replaces them.
//  4. The epoch of s is before that of f, so no update moves into one of the reader's epochs. See [Reader.Since].
//
// A summary is made from the last one and the batches since, so in a steady stream it costs about what compaction would.

// summary stands for a trace's batches up to some one.
type summary struct {
	batch *RawBatch // nil if they all cancel
	// since is their latest epoch and clock. The iterations of loops are left as they are, because each epoch starts those afresh.
	since progress.Time
}

// summarizer is the part of a [Spine] that makes summaries.
type summarizer struct {
	// credit is about how many updates readers have gone through for want of a summary.
	credit int
	// failures is how many summaries in a row were hardly smaller than their inputs. Each doubles the price of the next.
	failures int

	// Unless last is nil, a summary of the batches up to that one is under way, from inputs that have some rows.
	last  *RawBatch
	rows  int
	merge merge
}

// reach returns the latest epoch and clock of a time and of some batches.
func reach(t progress.Time, batches ...*RawBatch) progress.Time {
	for _, b := range batches {
		t[0], t[Clock] = max(t[0], b.times[0].Max), max(t[Clock], b.times[Clock].Max)
	}
	return t
}

func (s *summary) appendTo(dst []*RawBatch) []*RawBatch {
	if s.batch == nil {
		return dst
	}
	return append(dst, s.batch)
}

// BatchesFrom is like [Reader.Batches], for a reader that will look up about some number of keys, and only at times from some one
// on. It may give fewer updates, which amount to the same there. It appends them to dst.
func (r *Reader) BatchesFrom(dst []*RawBatch, from progress.Time, keys int) []*RawBatch {
	t, batches := r.trace, r.Batches()
	if !t.hasClock() || r.backlog != nil {
		return append(dst, batches...)
	}
	// The batches before past are all behind the reader, and base stands for those before covered.
	var base summary
	past, covered := 0, 0
	for ; past < len(batches) && batches[past].times[0].Max < from[0] && batches[past].times[Clock].Max <= from[Clock]; past++ {
		if s := t.summaries[past]; s != nil && s.since[0] < from[0] && s.since[Clock] <= from[Clock] {
			base, covered = *s, past+1
		}
	}
	if covered > 0 {
		fastpath.Summaries.Note()
	}
	// What is at or before the trace's own since is left to its merges.
	if covered < past && reach(progress.Time{}, batches[covered:past]...)[Clock] > t.advanced[Clock] {
		t.summarize(&base, batches[covered:past], keys)
	}
	return append(base.appendTo(dst), batches[covered:]...)
}

// summarize notes that some keys are being sought in the batches that follow a summary, and does as much of the next summary as such reading has paid for.
func (t *Spine) summarize(base *summary, batches []*RawBatch, keys int) {
	const (
		seekCost     = 2  // A look-up costs about as much as reading this many updates.
		fewestWorthy = 32 // Fewer updates than this are not worth the overhead of a merge.
	)
	z, cost := &t.summarizer, 0
	for _, b := range batches {
		cost += min(keys, b.keys) * (seekCost + b.rows/b.keys)
	}
	if z.last == nil {
		z.credit += cost
		rows := countUpdates(batches)
		all := base.batch.Records() + rows
		if rows < max(fewestWorthy, all/3) || z.credit>>z.failures < all || !fastpath.Summaries.Allowed() {
			return
		}
		// One that will take many steps leaves out the small batches, which would be merged away before it ended.
		for all > mergeRows && len(batches) > 1 && 16*batches[len(batches)-1].rows < all {
			batches = batches[:len(batches)-1]
		}
		z.start(base, batches)
	}
	if z.merge.work(t.schema, cost) {
		t.finishSummary()
	}
	t.work, z.merge.read = t.work+z.merge.read, 0
}

func (z *summarizer) start(base *summary, batches []*RawBatch) {
	inputs := append(base.appendTo(nil), batches...)
	z.last, z.rows, z.credit = batches[len(batches)-1], countUpdates(inputs), 0
	z.merge.reset(inputs, reach(base.since, batches...))
}

// finishSummary keeps the summary if it is much smaller than its inputs. So all of a trace's summaries take at most a few times its own size.
func (t *Spine) finishSummary() {
	z := &t.summarizer
	s := &summary{newBatch(t.schema.Key, z.merge.pages), z.merge.since}
	if shrinks(z.rows, s.batch.Records()) {
		t.summaries[slices.Index(t.batches, z.last)], z.failures = s, 0
	} else {
		z.failures++
	}
	z.stop()
}

// stop lets go of the summary that is under way, if any.
func (z *summarizer) stop() {
	z.last = nil
	z.merge.reset(nil, progress.Time{})
}

func shrinks(before, after int) bool { return 4*after <= 3*before }

func countUpdates(batches []*RawBatch) (rows int) {
	for _, b := range batches {
		rows += b.rows
	}
	return rows
}
