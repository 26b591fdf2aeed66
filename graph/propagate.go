package graph

import (
	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/iterate"
)

// Search gives each vertex that can be reached the least label that a path brings to it. Sources have the zero label, and cross turns a label
// and an edge into an offer to the edge's far end, which must not be less than the label. No count of out may be negative.
//
// [BFS] and [SSSP] are searches. Use this for other measures of a path, or for edges that are already keyed by their sources.
func Search[N, E, L any](
	out *differential.Collection[differential.Pair[N, E]], sources *differential.Collection[N], cross func(src N, label L, edge E) differential.Pair[N, L],
) *differential.Collection[differential.Pair[N, L]] {
	return propagate(out, startAt[L](sources.Positive(), "Search"), cross)
}

// propagate gives each vertex the least label that reaches it. Labels start at seeds, which have
// entered the scope of the loop, and cross turns a label and an edge into an offer to its far end.
func propagate[N, E, L any](
	out *differential.Collection[differential.Pair[N, E]],
	seeds *differential.Collection[differential.Pair[N, L]],
	cross func(src N, label L, edge E) differential.Pair[N, L],
) *differential.Collection[differential.Pair[N, L]] {
	// The loop carries the offers, not the labels, so the join reads Min's own index.
	loop := seeds.Scope()
	offers := iterate.NewVariable[differential.Pair[N, L]](loop)
	labels := differential.Min(offers.Collection().Concat(seeds))
	offers.Set(differential.Join(labels, out.Enter(loop), cross))
	return labels.Leave()
}

// startAt labels each source with zero, in a new loop.
func startAt[L, N any](sources *differential.Collection[N], loop string) *differential.Collection[differential.Pair[N, L]] {
	seeds := differential.Map(sources, func(source N) differential.Pair[N, L] { return differential.Pair[N, L]{Key: source} })
	return seeds.Enter(sources.Scope().Nest(loop))
}
