package kernel

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"github.com/gyre-dataflow/gyre/arrange"
	"github.com/gyre-dataflow/gyre/internal/column"
	"github.com/gyre-dataflow/gyre/internal/diff"
	"github.com/gyre-dataflow/gyre/internal/fastpath"
	"github.com/gyre-dataflow/gyre/progress"
)

// A change cannot matter before its own time, and one that expires cannot matter afterwards. So for a key with a long history, the kernels
// first find the spans of the clock in which its changes do not cancel. They ask the trace only for what holds there, and confine what they
// get: an update between two spans is moved to the start of the later one, and one after the last is dropped. That changes nothing in a span.
//
// Claim: a join of the confined history gives the same collection. Its matches accumulate to the product of what the two sides do.
// In a span both factors are as they were, and outside one the fresh factor is zero.
//
// For a reduction, let e be the earliest epoch of the key's changes, and write (d, x) for a time in epoch d. The news is all updates of the
// input and the output in e or later, whether fresh or not. The spans have the changes, and all the times at which the news does not cancel.
// But a span is cut off where its news becomes incomplete, and that time is postponed. Otherwise a change whose expiry has yet to come round a loop would have no end.
//
// Claim: a reduction of the confined history leaves the output right wherever no postponed time is at or before.
//
//  1. Assume that this held before the changes, and that compaction has moved no update into e.
//  2. Every time that is visited lies in a span, and sees there what it would have. So the claim holds in the spans, as [evaluator] shows.
//  3. Take a time u = (d, x) with d ≥ e that is after a span and before the next. Let (d, y) be u moved back to the end of that span.
//     Unless u awaits a postponed time, the news cancels at both. So the input at (d, y) is that at (e-1, y), and by 1 and 2 so is the output.
//  4. So what the reduction has produced cancels at (d, y). It produced nothing between there and u, so that cancels at u too.
//  5. So the input and the output at u are those at (e-1, x), where the claim holds by 1.

const (
	clock = arrange.Clock
	// longHistory is the fewest updates of a key that are worth a focus.
	longHistory = 24
)

// focus is the times that matter to the keys of a block that have long histories.
type focus struct {
	interests []arrange.Interest
	// slots has, for each key of the block, the position of its interest plus one, or zero.
	slots []int32
	spans []column.Range // Those of the interests are slices of this, or of what it was before it grew.
	// upper is the frontier of a reduction, and is empty for a join. Cutoffs has, by interest, the least times at which it has cut a span short.
	upper   frontier
	cutoffs []frontier

	// Scratch.
	earliest []progress.Time // by interest
	balance  []int           // by interest
	steps    []step
	row      column.Row
}

// step is an update of the news. Its time has a clock of zero.
type step struct {
	val   uint64
	time  progress.Time
	clock uint64
	diff  int64
}

// source is the updates that were found for a block, and a dictionary for their values that nothing else uses.
type source struct {
	found  *arrange.Finder
	values *dictionary
}

// reset leaves no key of a block in focus.
func (f *focus) reset() { f.interests, f.spans = f.interests[:0], f.spans[:0] }

// add puts a key in focus. Keys must be added in order.
func (f *focus) add(k int) { f.interests = append(f.interests, arrange.Interest{Key: k}) }

// begin gives each key in focus all the times from the earliest of its changes on, joined with since. If those are nil, it is just from since on.
func (f *focus) begin(keys int, changes *arrange.Finder, since progress.Time) {
	f.slots, f.earliest = append(f.slots[:0], make([]int32, keys)...), f.earliest[:0]
	for i, in := range f.interests {
		f.slots[in.Key], f.earliest = int32(i+1), append(f.earliest, progress.Time{math.MaxUint64, math.MaxUint64})
	}
	if changes == nil {
		clear(f.earliest)
	} else {
		f.eachHit(changes, func(i int, page *arrange.Page, hit arrange.Hit) {
			for c := range clock + 1 {
				f.earliest[i][c] = min(f.earliest[i][c], least(columnOrZero(page.Times(), c), hit))
			}
		})
	}
	f.cutoffs = slices.Grow(f.cutoffs[:0], len(f.interests))[:len(f.interests)]
	for i, t := range f.earliest {
		f.cutoffs[i] = f.cutoffs[i][:0]
		t = t.Join(since)
		f.spans = append(f.spans, column.Range{Min: t[clock], Max: math.MaxUint64})
		f.interests[i].Epoch, f.interests[i].Spans = t.Epoch(), f.spans[i:i+1]
	}
}

func least(times *column.Packed, hit arrange.Hit) uint64 {
	least := times.Max
	for row := hit.Lo; row < hit.Hi && least > times.Min; row++ {
		least = min(least, times.At(row))
	}
	return least
}

// eachHit shows visit the hits of the keys in focus, with the positions of their interests.
func (f *focus) eachHit(found *arrange.Finder, visit func(i int, page *arrange.Page, hit arrange.Hit)) {
	for page, hits := range found.All() {
		for _, hit := range hits {
			if slot := f.slots[hit.Key]; slot > 0 {
				visit(int(slot-1), page, hit)
			}
		}
	}
}

// bound cuts the interests down to the times of the changes, and those at which the news does not cancel. It leaves out a key whose
// epoch is before trusted, and one that has too little of the history ahead of it to repay reading the news.
func (f *focus) bound(history, changes *arrange.Finder, trusted uint64, news ...source) {
	f.balance = append(f.balance[:0], make([]int, len(f.interests))...)
	f.eachHit(history, func(i int, page *arrange.Page, hit arrange.Hit) {
		if in, times := &f.interests[i], page.Times(); times[0].Min < in.Epoch && columnOrZero(times, clock).Max > in.Spans[0].Min {
			f.balance[i] += hit.Hi - hit.Lo
		}
	})
	f.eachHit(news[0].found, func(i int, page *arrange.Page, hit arrange.Hit) {
		epochs, first := &page.Times()[0], f.interests[i].Epoch
		for row := hit.Lo; row < hit.Hi && epochs.Max >= first && f.balance[i] >= longHistory; row++ {
			if epochs.At(row) >= first {
				f.balance[i] -= 2
			}
		}
	})
	for i := range f.interests {
		if in := &f.interests[i]; f.balance[i] >= longHistory && in.Epoch >= trusted && fastpath.Spans.Take() {
			f.findSpans(in, &f.cutoffs[i], changes, news)
		}
	}
}

func (f *focus) findSpans(in *arrange.Interest, cutoffs *frontier, changes *arrange.Finder, news []source) {
	first, from := len(f.spans), in.Spans[0].Min
	for page, hits := range changes.All() {
		hit, _ := arrange.HitOf(hits, in.Key)
		for row := hit.Lo; row < hit.Hi; row++ {
			at := max(from, columnOrZero(page.Times(), clock).At(row))
			f.spans = append(f.spans, column.Range{Min: at, Max: at})
		}
	}
	for _, s := range news {
		f.loadSteps(s, in)
		f.addUncancelled(cutoffs)
	}
	in.Spans = unite(f.spans[first:])
	f.spans = f.spans[:first+len(in.Spans)]
}

// loadSteps reads a key's updates from its epoch on. It puts together those that differ only in their clocks, in order of those.
func (f *focus) loadSteps(s source, in *arrange.Interest) {
	f.steps = f.steps[:0]
	s.values.reset()
	for page, hits := range s.found.All() {
		times := page.Times()
		if times[0].Max < in.Epoch {
			continue
		}
		hit, _ := arrange.HitOf(hits, in.Key)
		for row := hit.Lo; row < hit.Hi; row++ {
			if times[0].At(row) < in.Epoch {
				continue
			}
			page.Vals().Read(&f.row, row)
			u := step{val: s.values.intern(&f.row), diff: int64(page.Diffs().At(row))}
			for c := range times {
				u.time[c] = times[c].At(row)
			}
			u.clock, u.time[clock] = max(u.time[clock], in.Spans[0].Min), 0
			f.steps = append(f.steps, u)
		}
	}
	slices.SortFunc(f.steps, func(a, b step) int {
		if a.val != b.val {
			return cmp.Compare(a.val, b.val)
		}
		return cmp.Or(a.time.Compare(b.time), cmp.Compare(a.clock, b.clock))
	})
}

// addUncancelled adds a span from each step until those of its kind add up to zero, or else for as long as its times are complete.
func (f *focus) addUncancelled(cutoffs *frontier) {
	var sum int64
	for i := range f.steps {
		u := &f.steps[i]
		if sum == 0 {
			f.spans = append(f.spans, column.Range{Min: u.clock, Max: math.MaxUint64})
		}
		span := &f.spans[len(f.spans)-1]
		sum = diff.Add(sum, u.diff)
		if sum == 0 {
			span.Max = u.clock
		} else if i+1 == len(f.steps) || u.val != f.steps[i+1].val || u.time != f.steps[i+1].time {
			sum = 0
			if cutoff, ok := f.firstIncomplete(u.time); ok {
				cutoff[clock] = max(cutoff[clock], u.clock)
				span.Max = cutoff[clock]
				cutoffs.Insert(cutoff)
			}
		}
	}
}

// firstIncomplete advances the clock of a time until it is incomplete, or reports false if it never is.
func (f *focus) firstIncomplete(t progress.Time) (_ progress.Time, ok bool) {
	t[clock] = math.MaxUint64
	for _, u := range f.upper {
		if u.LessEqual(t) {
			t[clock], ok = u[clock], true
		}
	}
	return t, ok
}

// unite sorts some spans, and joins those that overlap. It works in place.
func unite(spans []column.Range) []column.Range {
	slices.SortFunc(spans, func(a, b column.Range) int { return cmp.Compare(a.Min, b.Min) })
	united := spans[:1]
	for _, s := range spans[1:] {
		if last := &united[len(united)-1]; s.Min <= last.Max {
			last.Max = max(last.Max, s.Max)
		} else {
			united = append(united, s)
		}
	}
	return united
}

// spansOf returns the spans to which the history of key k is to be confined, or nil if it need not be.
func (f *focus) spansOf(k int) []column.Range {
	if len(f.interests) == 0 || f.slots[k] == 0 {
		return nil
	}
	if spans := f.interests[f.slots[k]-1].Spans; spans[0].Max < math.MaxUint64 {
		return spans
	}
	return nil
}

// postponeCutoffs postpones the times at which the spans of key k were cut short, as far as its changes reach those.
func (e *evaluator[T]) postponeCutoffs(k int) {
	for _, cutoff := range e.focus.cutoffs[e.focus.slots[k]-1] {
		for _, t := range e.agenda.times {
			raise(&t, new(shorten[T](cutoff)))
			e.incomplete.insert(&t)
		}
	}
}

// confine moves each active update to the first span that is not before it, and drops those that have none. Nil stands for all time.
func (h *history[T]) confine(spans []column.Range) {
	if spans == nil {
		return
	}
	kept := h.active[:0]
	for _, u := range h.active {
		at := &u.time[clockOf[T]()]
		if *at <= spans[len(spans)-1].Max {
			*at = max(*at, spans[sort.Search(len(spans), func(i int) bool { return spans[i].Max >= *at })].Min)
			kept = append(kept, u)
		}
	}
	h.active = kept
}
