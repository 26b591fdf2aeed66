package kernel

import (
	"slices"

	"github.com/gyre-dataflow/gyre/arrange"
	"github.com/gyre-dataflow/gyre/internal/diff"
	"github.com/gyre-dataflow/gyre/internal/fastpath"
	"github.com/gyre-dataflow/gyre/progress"
)

// The fast path of a reduction is for changes that all have one time, which is at or after every stored update.
// That is so in each epoch outside loops, and in each iteration of a first epoch. No time can then follow from
// them, and no update's own time matters.

// onlyTime returns the time of all the changes, or false if they have several.
func onlyTime(since progress.Time, changes []*arrange.RawBatch) (progress.Time, bool) {
	t := changes[0].Earliest().Join(since)
	return t, allBy(t, changes) && !slices.ContainsFunc(changes, func(b *arrange.RawBatch) bool { return b.Earliest().Join(since) != t })
}

// allBy reports whether every update is at or before t.
func allBy(t progress.Time, batches []*arrange.RawBatch) bool {
	return !slices.ContainsFunc(batches, func(b *arrange.RawBatch) bool { return !b.Latest().LessEqual(t) })
}

// keepEnds drops from the block all but the updates among which the extreme values must be. It requires that no update be negative.
func (b *block[T]) keepEnds(x Extreme) {
	fastpath.EndsOnly.Note()
	counts := b.counts()
	for _, hits := range b.finder.All() {
		for i := range hits {
			hit := &hits[i]
			surplus := int(max(0, int64(hit.Hi-hit.Lo)-x.Count))
			counts[hit.Key] -= surplus
			if x.Greatest {
				hit.Lo += surplus
			} else {
				hit.Hi -= surplus
			}
		}
	}
}

// onlyAdds reports whether the block's pages have no negative update.
func (b *block[T]) onlyAdds() bool {
	for page := range b.finder.All() {
		if int64(page.Diffs().Min) < 0 {
			return false
		}
	}
	return true
}

// evaluateSettled is evaluateKey for blocks that were loaded with every time raised to t.
func (e *evaluator[T]) evaluateSettled(k int, t *T) {
	if e.extreme.Count > 0 && len(e.inputs.of(k)) == 0 {
		e.loadLazily(k, t, nil)
		e.in.compact(t)
	} else {
		e.loadHistories(&e.inputs, k, k)
		e.in.active = e.in.consolidate(e.in.active)
	}
	g := &e.group
	g.In, g.Out = g.In[:0], g.Out[:0]
	for i := range e.in.active {
		g.In = append(g.In, Weighted{e.in.active[i].val, e.in.active[i].diff})
	}
	if len(g.In) > 0 {
		e.logic(g)
	}
	delta := e.out.active
	for i := range delta {
		delta[i].diff = diff.Neg(delta[i].diff)
	}
	for _, w := range g.Out {
		if w.Count != 0 {
			delta = append(delta, entry[T]{w.ID, w.Count, *t})
		}
	}
	e.out.active, e.produced = e.produced[:0], e.out.consolidate(delta)
}
