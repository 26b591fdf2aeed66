package graph

import (
	"math"

	"github.com/gyre-dataflow/gyre/differential"
)

// WeightedEdge is an edge with a weight.
type WeightedEdge[N any] struct {
	Src, Dst N
	Weight   float64
}

// SSSP pairs each vertex that can be reached with the least total weight of a path from a source.
// A weight that is negative or not finite fails the run. A change costs in proportion to the edges
// of the vertices whose distance, within any number of hops, it alters.
func SSSP[N any](edges *differential.Collection[WeightedEdge[N]], sources *differential.Collection[N]) *differential.Collection[differential.Pair[N, float64]] {
	return propagate(hops(edges), startAt[float64](sources.Positive(), "SSSP"), func(_ N, distance float64, h hop[N]) differential.Pair[N, float64] {
		return differential.PairOf(h.Dst, distance+h.Weight)
	})
}

type hop[N any] struct {
	Weight float64
	Dst    N
}

// hops keys the edges that are present by their sources, and fails the run if one has a bad weight.
func hops[N any](edges *differential.Collection[WeightedEdge[N]]) *differential.Collection[differential.Pair[N, hop[N]]] {
	valid := func(e WeightedEdge[N]) bool { return e.Weight >= 0 && !math.IsInf(e.Weight, 1) }
	type tag struct{}
	return differential.Once[tag](edges, func(edges *differential.Collection[WeightedEdge[N]]) *differential.Collection[differential.Pair[N, hop[N]]] {
		invalid := edges.Filter(func(e WeightedEdge[N]) bool { return !valid(e) })
		checked := edges.Filter(valid).Concat(invalid.Positive().AssertEmpty("a weight must be finite and not negative"))
		return differential.Map(checked, func(e WeightedEdge[N]) differential.Pair[N, hop[N]] {
			return differential.PairOf(e.Src, hop[N]{e.Weight, e.Dst})
		}).Positive()
	})
}
