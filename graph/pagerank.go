package graph

import (
	"fmt"
	"math"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/iterate"
	"github.com/gyre-dataflow/gyre/timely"
)

// averageRank is the mean of the ranks inside the loop. They are integers, so that sums are exact
// in any order, and a retraction cancels exactly.
const averageRank = 1 << 32

// totalRank is the sum of the personalised ranks inside the loop. It does not depend on the number of vertices, so nor do they.
const totalRank = 1 << 52

// none is the key of what concerns the whole graph, and the value of what is all in its count.
type none = struct{}

// PageRank pairs each vertex with its rank after some iterations, as LDBC Graphalytics defines it:
// ranks start equal and add up to 1, and a vertex without outgoing edges shares its rank among all.
// The vertices are the ends of edges, and those in further. It panics unless damping is from 0 to 1.
//
// Ranks are within a relative 1e-4 of the exact ones, except those below a ten-thousandth of the mean, which
// only a damping above 0.9999 allows. What a vertex sends is rounded as far as that permits, so ranks that
// have settled cost nothing. A change costs in proportion to the edges within that many hops of it, and in a
// well-connected graph about what recomputing does. Iterations beyond 10,000 are left out once the damping has made them negligible.
func PageRank[N any](
	edges *differential.Collection[Edge[N]], further *differential.Collection[N], iterations uint64, damping float64,
) *differential.Collection[differential.Pair[N, float64]] {
	w := walk[N]{vertices: Vertices(edges).Concat(further.Positive()).Distinct(), out: Successors(edges.Distinct()), damping: damping}
	w.restartAt(w.vertices, func(int64) int64 { return averageRank })
	final := w.run(iterations, differential.Map(w.vertices, func(v N) differential.Pair[N, int64] { return differential.PairOf(v, int64(averageRank)) }))
	all := differential.Map(final, func(p differential.Pair[N, int64]) differential.Pair[none, differential.Pair[int64, N]] {
		return differential.PairOf(none{}, differential.PairOf(p.Val, p.Key))
	})
	return differential.Join(all, w.size, func(_ none, p differential.Pair[int64, N], n int64) differential.Pair[N, float64] {
		return differential.PairOf(p.Val, float64(p.Key)/averageRank/float64(n))
	})
}

// PersonalisedPageRank is like [PageRank], but the sources alone share the rank at the start, the rank that damping holds back, and the rank
// of the vertices without outgoing edges. The sources are vertices too. If there is none, every rank is zero.
//
// Ranks above 1e-9 are within a relative 1e-4 of the exact ones. A change that no source reaches costs little.
func PersonalisedPageRank[N any](
	edges *differential.Collection[Edge[N]], further, sources *differential.Collection[N], iterations uint64, damping float64,
) *differential.Collection[differential.Pair[N, float64]] {
	w := walk[N]{vertices: Vertices(edges).Concat(further.Positive(), sources.Distinct()).Distinct(), out: Successors(edges.Distinct()), damping: damping}
	w.restartAt(sources.Distinct(), func(n int64) int64 { return totalRank / n })
	initial := differential.Join(w.starts, w.size, func(_ none, v N, n int64) differential.Pair[N, int64] { return differential.PairOf(v, w.unit(n)) })
	ranks := differential.Map(w.run(iterations, initial), func(p differential.Pair[N, int64]) differential.Pair[N, float64] {
		return differential.PairOf(p.Key, float64(p.Val)/totalRank)
	})
	return orElse(ranks, w.vertices, zero[N, float64])
}

// walk is a random walk that now and then starts again.
type walk[N any] struct {
	vertices *differential.Collection[N]
	out      *differential.Collection[differential.Pair[N, N]]
	damping  float64

	starts  *differential.Collection[differential.Pair[none, N]]
	size    *differential.Collection[differential.Pair[none, int64]] // of starts
	unit    func(size int64) int64                                   // the sum of the ranks, divided by size
	degrees *differential.Collection[differential.Pair[N, int64]]
}

func (w *walk[N]) restartAt(starts *differential.Collection[N], unit func(size int64) int64) {
	w.starts, w.unit = differential.Map(starts, func(v N) differential.Pair[none, N] { return differential.PairOf(none{}, v) }), unit
	w.size, w.degrees = differential.Count(differential.Keys(w.starts)), orElse(differential.Count(differential.Keys(w.out)), w.vertices, zero[N, int64])
}

// run returns the ranks after some iterations.
func (w *walk[N]) run(iterations uint64, initial *differential.Collection[differential.Pair[N, int64]]) *differential.Collection[differential.Pair[N, int64]] {
	if !(w.damping >= 0 && w.damping <= 1) {
		panic(fmt.Sprintf("graph: damping is %v, not from 0 to 1", w.damping))
	}
	round := rounding(iterations)
	type ranks = differential.Collection[differential.Pair[N, int64]]
	return iterate.Rounds(min(iterations, enoughIterations(w.damping)), initial, func(loop *timely.Scope, old *ranks) *ranks {
		shares := differential.Join(old, w.degrees.Enter(loop), func(v N, rank, degree int64) share[N] {
			if degree == 0 {
				return share[N]{v, int64(w.damping * float64(rank)), true}
			}
			return share[N]{v, round(w.damping * float64(rank) / float64(degree)), false}
		})
		// Amounts travel as counts. So a change to one is a single update, and an index adds them up.
		sent := differential.Join(differential.Explode(shares, share[N].send), w.out.Enter(loop), func(_ N, _ none, dst N) N { return dst })
		given := differential.Join(w.baseRank(shares, w.size.Enter(loop), round), w.starts.Enter(loop), func(_, _ none, v N) N { return v })
		// One more for each vertex keeps those whose rank is zero.
		return differential.Map(differential.Count(sent.Concat(given, w.vertices.Enter(loop))), func(p differential.Pair[N, int64]) differential.Pair[N, int64] {
			return differential.PairOf(p.Key, p.Val-1)
		})
	})
}

// enoughIterations returns a number of iterations after which more would move no rank by as much as its rounding. Rounded
// ranks need not ever settle, but may go round a cycle in their last bits.
//
// Each iteration multiplies the ranks' distance from their limits, which adds up to 2 at most, by the damping.
func enoughIterations(damping float64) uint64 {
	const atLeast, negligible = 10_000, 1e-20
	if damping == 1 {
		return math.MaxUint64
	}
	return uint64(max(atLeast, math.Log(negligible)/math.Log(damping)))
}

// rounding returns a function that keeps as few significant bits as will do. Ranks are sums of positive
// terms, so each iteration adds at most one rounding to their relative error.
func rounding(iterations uint64) func(float64) int64 {
	const tolerance, usualIterations = 8e-5, 20
	bits := int(math.Ceil(math.Log2(float64(max(iterations, usualIterations)) / tolerance)))
	return func(x float64) int64 {
		fraction, exponent := math.Frexp(x)
		return int64(math.Round(math.Ldexp(math.Round(math.Ldexp(fraction, bits)), exponent-bits)))
	}
}

// share is what a vertex sends along each of its edges or, if it has none, to the whole graph.
type share[N any] struct {
	vertex   N
	amount   int64
	dangling bool
}

func (s share[N]) send(emit func(differential.Pair[N, none], int64)) {
	emit(differential.PairOf(s.vertex, none{}), s.amount)
}

// baseRank returns, as a count, what every start gets other than along edges.
func (w *walk[N]) baseRank(
	shares *differential.Collection[share[N]], size *differential.Collection[differential.Pair[none, int64]], round func(float64) int64,
) *differential.Collection[differential.Pair[none, none]] {
	dangling := differential.Sum(differential.Map(shares, func(s share[N]) (p differential.Pair[none, int64]) {
		if s.dangling {
			p.Val = s.amount
		}
		return p
	}))
	base := differential.Join(dangling, size, func(_ none, total, n int64) int64 {
		return round(float64((1-w.damping)*float64(w.unit(n))) + float64(total)/float64(n))
	})
	return differential.Explode(base, func(amount int64, emit func(differential.Pair[none, none], int64)) {
		emit(differential.Pair[none, none]{}, amount)
	})
}
