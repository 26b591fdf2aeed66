package main

import (
	"cmp"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/graph"
	"github.com/gyre-dataflow/gyre/iterate"
	"github.com/gyre-dataflow/gyre/timely"
)

// colour gives each vertex the least colour, from 1, that none of its lesser neighbours has.
func colour[N cmp.Ordered](edges *differential.Collection[graph.Edge[N]]) *differential.Collection[differential.Pair[N, int]] {
	type colours = differential.Collection[differential.Pair[N, int]]
	upward := graph.Successors(graph.Symmetric(edges).Filter(func(e graph.Edge[N]) bool { return e.Src < e.Dst }))
	blank := differential.Map(graph.Vertices(edges), func(v N) differential.Pair[N, int] { return differential.PairOf(v, 0) })

	return iterate.Fixpoint(blank, func(loop *timely.Scope, current *colours) *colours {
		taken := differential.Join(current, upward.Enter(loop), func(_ N, c int, neighbour N) differential.Pair[N, int] {
			return differential.PairOf(neighbour, c)
		})
		return differential.Reduce(taken.Concat(blank.Enter(loop)), leastFree[N])
	})
}

// leastFree is given the colours in order.
func leastFree[N any](_ N, taken []differential.Counted[int], emit func(int, int64)) {
	free := 1
	for _, c := range taken {
		if c.Val == free {
			free++
		}
	}
	emit(free, 1)
}
