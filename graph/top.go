package graph

import (
	"golang.org/x/exp/constraints"

	"github.com/gyre-dataflow/gyre/differential"
)

// Top keeps the n vertices with the greatest values, and of equals the least vertices. It costs what [First] does.
func Top[N any, V constraints.Integer | constraints.Float](
	values *differential.Collection[differential.Pair[N, V]], n int,
) *differential.Collection[differential.Pair[N, V]] {
	// Negation reverses the order of numbers, but for zero if they are unsigned, and for the least if they are signed integers.
	// Those are their own negations, and come last.
	type rank struct {
		Last    bool
		Negated V
	}
	return First(values, n, func(v V) rank { return rank{v == -v && (v < 0 || v-1 > v), 0 - v} })
}

// First keeps the n vertices whose values have the least ranks, and of equals the least vertices. It fails the run
// unless n is positive. It stores all the values, and a change reads about n of them.
func First[N, V, R any](values *differential.Collection[differential.Pair[N, V]], n int, rank func(V) R) *differential.Collection[differential.Pair[N, V]] {
	type (
		row    = differential.Pair[N, V]
		ranked = differential.Pair[none, differential.Pair[R, row]]
	)
	all := differential.Map(values, func(r row) ranked { return ranked{Val: differential.PairOf(rank(r.Val), r)} })
	return differential.Map(differential.BottomK(all, n), func(r ranked) row { return r.Val.Val })
}

// LargestGroups keeps the members of the n largest groups of [WCC], [SCC] or [LabelPropagation], and of equal
// groups those with the least labels. It stores all the members.
func LargestGroups[N, L any](labels *differential.Collection[differential.Pair[N, L]], n int) *differential.Collection[differential.Pair[N, L]] {
	members := differential.Swap(labels)
	largest := Top(differential.Count(differential.Keys(members)), n)
	return differential.Join(members, largest, func(label L, member N, _ int64) differential.Pair[N, L] { return differential.PairOf(member, label) })
}
