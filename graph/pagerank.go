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

// none is the key of what concerns the whole graph, and the value of what is all in its count.
type none = struct{}

// PageRank pairs each vertex with its rank after some iterations, as LDBC Graphalytics defines it:
// ranks start equal and add up to 1, and a vertex without outgoing edges shares its rank among all.
// The vertices are the ends of edges, and those in further. It panics unless damping is from 0 to 1.
//
// Ranks are within a relative 1e-4 of the exact ones, except those below a ten-thousandth of the mean, which
// only a damping above 0.9999 allows. What a vertex sends is rounded as far as that permits, so ranks that
// have settled cost nothing. A change costs in proportion to the edges within that many hops of it, and in a
// well-connected graph about what recomputing does.
func PageRank[N any](
	edges *differential.Collection[Edge[N]], further *differential.Collection[N], iterations uint64, damping float64,
) *differential.Collection[differential.Pair[N, float64]] {
	if !(damping >= 0 && damping <= 1) {
		panic(fmt.Sprintf("graph: damping is %v, not from 0 to 1", damping))
	}
	vertices, out := Vertices(edges).Concat(further.Positive()).Distinct(), Successors(edges.Distinct())
	members := differential.Map(vertices, func(v N) differential.Pair[none, N] { return differential.PairOf(none{}, v) })
	size, degrees := differential.Count(differential.Keys(members)), orElse(differential.Count(differential.Keys(out)), vertices, zero[N, int64])

	round := rounding(iterations)
	type ranks = differential.Collection[differential.Pair[N, int64]]
	initial := differential.Map(vertices, func(v N) differential.Pair[N, int64] { return differential.PairOf(v, int64(averageRank)) })
	final := iterate.Rounds(iterations, initial, func(loop *timely.Scope, old *ranks) *ranks {
		shares := differential.Join(old, degrees.Enter(loop), func(v N, rank, degree int64) share[N] {
			if degree == 0 {
				return share[N]{v, int64(damping * float64(rank)), true}
			}
			return share[N]{v, round(damping * float64(rank) / float64(degree)), false}
		})
		// Amounts travel as counts. So a change to one is a single update, and an index adds them up.
		sent := differential.Join(differential.Explode(shares, share[N].send), out.Enter(loop), func(_ N, _ none, dst N) N { return dst })
		given := differential.Join(baseRank(shares, size.Enter(loop), damping, round), members.Enter(loop), func(_, _ none, v N) N { return v })
		// One more for each vertex keeps those whose rank is zero.
		return differential.Map(differential.Count(sent.Concat(given, vertices.Enter(loop))), func(p differential.Pair[N, int64]) differential.Pair[N, int64] {
			return differential.PairOf(p.Key, p.Val-1)
		})
	})
	all := differential.Map(final, func(p differential.Pair[N, int64]) differential.Pair[none, differential.Pair[int64, N]] {
		return differential.PairOf(none{}, differential.PairOf(p.Val, p.Key))
	})
	return differential.Join(all, size, func(_ none, p differential.Pair[int64, N], n int64) differential.Pair[N, float64] {
		return differential.PairOf(p.Val, float64(p.Key)/averageRank/float64(n))
	})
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

// baseRank returns, as a count, what every vertex gets other than along edges.
func baseRank[N any](
	shares *differential.Collection[share[N]], size *differential.Collection[differential.Pair[none, int64]],
	damping float64, round func(float64) int64,
) *differential.Collection[differential.Pair[none, none]] {
	dangling := differential.Sum(differential.Map(shares, func(s share[N]) (p differential.Pair[none, int64]) {
		if s.dangling {
			p.Val = s.amount
		}
		return p
	}))
	base := differential.Join(dangling, size, func(_ none, total, n int64) int64 {
		return round(float64((1-damping)*averageRank) + float64(total)/float64(n))
	})
	return differential.Explode(base, func(amount int64, emit func(differential.Pair[none, none], int64)) {
		emit(differential.Pair[none, none]{}, amount)
	})
}
