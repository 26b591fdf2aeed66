package graph

import (
	"cmp"
	"slices"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/iterate"
	"github.com/gyre-dataflow/gyre/timely"
)

// LabelPropagation finds communities as LDBC Graphalytics' CDLP does. Each vertex starts as its own
// label, and in each iteration takes the commonest label of its neighbours, the least on a tie. A
// neighbour that is linked both ways votes twice.
//
// A change costs in proportion to the votes for the neighbours of each vertex that it relabels.
func LabelPropagation[N comparable](edges *differential.Collection[Edge[N]], iterations uint64) *differential.Collection[differential.Pair[N, N]] {
	type labels = differential.Collection[differential.Pair[N, N]]
	voters := Successors(Symmetric(arcs(edges)))
	initial := differential.Map(differential.Keys(voters).Distinct(), func(v N) differential.Pair[N, N] { return differential.PairOf(v, v) })
	final := iterate.Rounds(iterations, initial, func(loop *timely.Scope, old *labels) *labels { return vote(old, voters.Enter(loop)) })
	return orElse(final, Vertices(edges), func(v N) N { return v })
}

// PropagateLabels is like [LabelPropagation], but starts from given labels: one for each end of an edge, and for any further vertices.
//
// Votes that go both ways always come to repeat after two iterations at most, though they may never settle. So its loop takes two at
// a time, and ends when they change nothing. Any further iterations cost nothing.
func PropagateLabels[N comparable, L any](
	edges *differential.Collection[Edge[N]], initial *differential.Collection[differential.Pair[N, L]], iterations uint64,
) *differential.Collection[differential.Pair[N, L]] {
	type labels = differential.Collection[differential.Pair[N, L]]
	voters := Successors(Symmetric(arcs(edges)))
	voting := differential.Semijoin(initial, differential.Keys(voters))
	current := voting
	if iterations%2 == 1 {
		current = vote(current, voters)
	}
	current = iterate.Rounds(iterations/2, current, func(loop *timely.Scope, old *labels) *labels {
		return vote(vote(old, voters.Enter(loop)), voters.Enter(loop))
	})
	return current.Concat(initial, voting.Negate())
}

// vote gives each vertex the commonest label of its voters, and the least on a tie.
func vote[N, L any](
	labels *differential.Collection[differential.Pair[N, L]], voters *differential.Collection[differential.Pair[N, N]],
) *differential.Collection[differential.Pair[N, L]] {
	votes := differential.Join(labels, voters, func(_ N, label L, to N) differential.Pair[N, L] { return differential.PairOf(to, label) })
	return differential.Reduce(votes, func(_ N, tally []differential.Counted[L], emit func(L, int64)) {
		// The tally is in order of label, and MaxFunc returns the first of equals.
		emit(slices.MaxFunc(tally, func(a, b differential.Counted[L]) int { return cmp.Compare(a.Count, b.Count) }).Val, 1)
	})
}
