package kernel

import (
	"math"
	"slices"

	"github.com/gyre-dataflow/gyre/arrange"
	"github.com/gyre-dataflow/gyre/internal/column"
	"github.com/gyre-dataflow/gyre/internal/diff"
	"github.com/gyre-dataflow/gyre/internal/fastpath"
)

// Extreme selects a key's least or greatest values, among those with a positive count, until
// their counts add up to Count.
type Extreme struct {
	Count    int64
	Greatest bool
}

// take is the logic. It sees the values in the order in which it wants them.
func (x Extreme) take(g *Group) {
	wanted := x.Count
	for _, w := range g.In {
		if n := min(wanted, w.Count); n > 0 {
			g.Out, wanted = append(g.Out, Weighted{w.ID, n}), wanted-n
		}
	}
}

// Logic returns the selection as logic for the general reducer, which reads all of a key's values.
func (x Extreme) Logic() Logic {
	var values column.Records
	return func(g *Group) {
		if x.Greatest {
			slices.Reverse(g.In)
		}
		g.Values(&values)
		wanted := x.Count
		for i, w := range g.In {
			if n := min(wanted, w.Count); n > 0 {
				g.Emit(&values, i, n)
				wanted -= n
			}
		}
	}
}

// depth is how many updates to read from each batch at first.
func (x Extreme) depth() int { return int(min(x.Count, math.MaxInt32/16)) + 4 }

// skipLarge zeroes the counts of the keys that are better read lazily.
func (x Extreme) skipLarge(counts []int) {
	for k, n := range counts {
		if n > 16*x.depth() && fastpath.LazyExtremes.Allowed() {
			counts[k] = 0
		}
	}
}

// lazyReader reads just the wanted end of a large key's updates.
type lazyReader[T coords] struct {
	block block[T]
	runs  []span // of the key in hand
	// edges is the position in the block of the last entry read from each batch that has more.
	edges  []int
	wasted int
}

// loadLazily reads ever deeper into the input of key k, until it has all updates of enough
// values that stay present at every time from since on.
func (e *evaluator[T]) loadLazily(k int, since *T, spans []column.Range) {
	// What cancels is counted as waste. So where a clock holds merges back, it must be only what they would cancel too.
	floor := *since
	if e.hasClock {
		lower(&floor, &e.compacted)
	}
	e.lazy.choose(&e.inputs.finder, k)
	for depth := e.extreme.depth(); ; depth *= 4 {
		e.lazy.read(depth, e.extreme.Greatest)
		e.loadHistories(&e.lazy.block, 0, k)
		if len(e.lazy.edges) > 0 {
			var cut uint64 = math.MaxUint64
			for _, i := range e.lazy.edges {
				cut = min(cut, e.in.active[i].val)
			}
			e.in.active = slices.DeleteFunc(e.in.active, func(u entry[T]) bool { return u.val >= cut })
		}
		e.in.confine(spans)
		read := len(e.in.active)
		e.in.compact(&floor)
		if spans == nil {
			e.lazy.wasted += read - len(e.in.active)
		}
		if len(e.lazy.edges) == 0 || lasting(e.in.active, since, e.extreme.Count) {
			break
		}
	}
	e.lazy.runs = slices.Delete(e.lazy.runs, 0, len(e.lazy.runs))
}

// choose makes key k the one to read.
func (l *lazyReader[T]) choose(found *arrange.Finder, k int) {
	for page, hits := range found.All() {
		if hit, ok := arrange.HitOf(hits, k); ok {
			l.runs = append(l.runs, span{page, hit.Lo, hit.Hi})
		}
	}
}

func (l *lazyReader[T]) read(depth int, fromTop bool) {
	b := &l.block
	b.entries, b.pages, l.edges = b.entries[:0], b.pages[:0], l.edges[:0]
	fastpath.LazyExtremes.Note()
	all, ends := 0, 0
	for _, s := range l.runs {
		all, ends = all+s.hi-s.lo, ends+min(s.hi-s.lo, depth)
	}
	if 3*ends > all {
		depth = all // So little would be left that it is not worth the risk of another try.
	}
	for _, s := range l.runs {
		page, hit, start := s.page, arrange.Hit{Lo: s.lo, Hi: s.hi}, len(b.entries)
		switch {
		case hit.Hi-hit.Lo <= depth:
		case fromTop:
			hit.Lo, l.edges = hit.Hi-depth, append(l.edges, start)
		default:
			hit.Hi, l.edges = hit.Lo+depth, append(l.edges, start+depth-1)
		}
		b.entries = slices.Grow(b.entries, hit.Hi-hit.Lo)[:start+hit.Hi-hit.Lo]
		b.loadPage(page, []arrange.Hit{hit}, []int{start})
	}
	b.starts = append(b.starts[:0], 0, len(b.entries))
}

// lasting reports whether the positive counts of consolidated entries add up to at least
// wanted at every time from since on, even if all later retractions apply and no insertion.
func lasting[T coords](entries []entry[T], since *T, wanted int64) bool {
	for i := 0; i < len(entries) && wanted > 0; {
		var least int64
		for val := entries[i].val; i < len(entries) && entries[i].val == val; i++ {
			if entries[i].diff < 0 || lessEqual(&entries[i].time, since) {
				least = diff.Add(least, entries[i].diff)
			}
		}
		wanted -= max(0, least)
	}
	return wanted <= 0
}
