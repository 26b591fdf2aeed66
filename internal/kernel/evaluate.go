package kernel

import (
	"github.com/gyre-dataflow/gyre/internal/diff"
	"github.com/gyre-dataflow/gyre/internal/fastpath"
)

// evaluator corrects a reduction's output for one key.
//
// It visits times in lexicographic order, and after each schedules the least joins
// of that time with the key's updates that are not before it. That is enough. Take
// any time u after a change, and the last visited time t at or before u. If an
// update lay at or before u but not t, then a join at or before u would have been
// scheduled after t, and either visited or postponed. So unless u awaits a postponed
// time, it accumulates the same updates as t does, where the output is right.
type evaluator[T coords] struct {
	logic Logic
	// extreme, if its count is not zero, says that the logic is its take method.
	extreme  Extreme
	upper    antichain[T]
	hasClock bool
	// compacted is how far the input is. No update of either collection has been moved into the epoch trusted, or a later one.
	compacted T
	trusted   uint64

	changes, inputs, outputs block[T]
	lazy                     lazyReader[T]
	focus                    focus

	group   Group
	in, out history[T]
	agenda  agenda[T]
	joins   antichain[T] // to schedule after the current time
	delta   []entry[T]   // scratch
	// revising says that the epoch and the clock of every time are swapped.
	revising bool
	scanned  int // how many updates all sweeps have gone through

	// The results for the key.
	produced   []entry[T]
	incomplete antichain[T]
}

// evaluateKey evaluates key k of the blocks at the times of its changes, and onwards.
func (e *evaluator[T]) evaluateKey(k int) {
	e.produced, e.incomplete = e.produced[:0], e.incomplete[:0]
	e.agenda.load(e.changes.of(k))
	spans := e.focus.spansOf(k)
	if spans != nil {
		e.postponeCutoffs(k)
	}
	if e.extreme.Count > 0 && len(e.inputs.of(k)) == 0 {
		since := e.agenda.meet()
		e.loadLazily(k, &since, spans)
	} else {
		e.loadHistories(&e.inputs, k, k)
		e.in.confine(spans)
	}
	e.out.confine(spans)
	if e.hasClock && e.isLate() && fastpath.Revision.Allowed() {
		e.revise()
	} else {
		e.sweep()
	}
}

// sweep visits the times of the agenda, and those that follow from them.
func (e *evaluator[T]) sweep() {
	since := e.floor()
	e.in.compact(&since)
	e.out.compact(&since)
	const manyTimes = 4
	if (e.revising || len(e.agenda.times) > manyTimes) && len(e.in.active)+len(e.out.active) > 2*replayBlock && fastpath.ReduceReplay.Take() {
		e.in.rewind()
		e.out.rewind()
	}

	outputLimit := 2*len(e.out.active) + replayBlock
	for len(e.agenda.times) > 0 {
		since = e.floor()
		t := e.agenda.pop()
		if e.upper.lessEqual(&t) {
			e.incomplete.insert(&t)
			continue
		}
		e.in.replayThrough(&t, &since)
		e.out.replayThrough(&t, &since)
		if len(e.out.active) > outputLimit {
			e.out.compact(&since)
			outputLimit = 2*len(e.out.active) + replayBlock
		}
		e.evaluate(&t)
		e.scanned += len(e.in.active) + len(e.out.active)
		for i := range e.joins {
			e.agenda.add(&e.joins[i])
		}
	}
}

// floor returns the time to which the histories may be compacted. A revision keeps each epoch of the agenda apart from those before.
func (e *evaluator[T]) floor() T {
	meet := e.agenda.meet()
	if e.revising {
		*swappedEpoch(&meet) = max(*swappedEpoch(&meet), 1) - 1
	}
	return meet
}

// loadHistories gives the input's values ids that sort in the order in which logic reads them.
func (e *evaluator[T]) loadHistories(inputs *block[T], inputKey, outputKey int) {
	e.in.values.reset()
	e.out.values.reset()
	e.in.load(inputs, inputKey)
	e.out.load(&e.outputs, outputKey)
	ranks := e.in.values.rank()
	relabel(e.in.active, ranks)
	if e.extreme.Count > 0 {
		relabel(e.out.active, ranks)
	}
	if e.extreme.Greatest {
		reverse(e.in.active)
		reverse(e.out.active)
	}
}

// replayThrough makes active every update that could be at or before t. It takes
// enough further ones to pay for compacting to since.
func (h *history[T]) replayThrough(t, since *T) {
	if len(h.future) == 0 || earlier(t, h.upcoming()) {
		return
	}
	for len(h.future) > 0 && !earlier(t, h.upcoming()) {
		h.replay(replayBlock/2 + len(h.active)/4)
	}
	h.compact(since)
}

// evaluate makes the output right at t, and finds the joins to visit next.
func (e *evaluator[T]) evaluate(t *T) {
	e.joins = e.joins[:0]
	g := &e.group
	e.accumulateInput(t)
	if len(g.In) > 0 {
		e.logic(g)
	}
	delta := e.delta[:0]
	for _, w := range g.Out {
		if w.Count != 0 {
			delta = append(delta, entry[T]{w.ID, w.Count, *t})
		}
	}
	for i := range e.out.active {
		if old := &e.out.active[i]; lessEqual(&old.time, t) {
			delta = append(delta, entry[T]{old.val, diff.Neg(old.diff), *t})
		} else {
			e.considerJoin(*t, &old.time)
		}
	}
	e.delta = e.out.consolidate(delta)
	e.out.active = append(e.out.active, e.delta...)
	e.produced = append(e.produced, e.delta...)
	if e.revising && e.isQuiet(t) {
		e.joinWithNews(t)
		return
	}
	e.considerFuture(&e.in, t, 0)
	e.considerFuture(&e.out, t, 0)
}

func (e *evaluator[T]) accumulateInput(t *T) {
	g, entries := &e.group, e.in.active
	g.In, g.Out = g.In[:0], g.Out[:0]
	wanted := e.extreme.Count
	for i := 0; i < len(entries); {
		w := Weighted{ID: entries[i].val}
		for ; i < len(entries) && entries[i].val == w.ID; i++ {
			if lessEqual(&entries[i].time, t) {
				w.Count = diff.Add(w.Count, entries[i].diff)
			} else {
				e.considerJoin(*t, &entries[i].time)
			}
		}
		if w.Count == 0 {
			continue
		}
		g.In = append(g.In, w)
		if wanted > 0 {
			wanted -= max(0, w.Count)
			if wanted <= 0 {
				return // Later values cannot matter until one of these changes.
			}
		}
	}
}

func (e *evaluator[T]) considerJoin(t T, other *T) {
	raise(&t, other)
	e.joins.insert(&t)
}

// considerFuture stops as soon as no further update could give a lesser join, which
// for totally ordered times is at once. A revision may have it pass over the updates before an epoch.
func (e *evaluator[T]) considerFuture(h *history[T], t *T, epoch uint64) {
	for i := len(h.future) - 1; i >= 0; i-- {
		if *swappedEpoch(&h.future[i].time) < epoch {
			continue
		}
		bound := *t
		raise(&bound, &h.meets[i])
		if e.joins.lessEqual(&bound) {
			return
		}
		e.considerJoin(*t, &h.future[i].time)
	}
}
