package workload

import (
	"math/bits"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/iterate"
)

func init() {
	register(Workload{
		Name: "wcc", Peer: "wcc", AnyGraph: true,
		About: "components of an R-MAT graph of scale 19; then 100 rounds of 1,000 swaps",
		Size:  func(scale float64) Size { return rmat(19, scale).then(100, scaled(1_000, scale)) },
		input: rmatEdges, gyre: onGraph(wccDataflow, packPair), plain: recompute(wccPlain),
	})
}

func reverse(e edge) edge { return edge{Src: e.Dst, Dst: e.Src} }

type label = pair[uint32, uint32]

func wccDataflow(edges *collection[edge], _ Size) *collection[label] {
	neighbours := differential.Arrange(bySource(edges.Concat(differential.Map(edges, reverse))))
	return leastLabels(neighbours, differential.Keys(neighbours))
}

// leastLabels gives each vertex the least of the seeds that can reach it. Lesser labels set out sooner.
// This is the peer's algorithm; package graph stages labels by a hash, which suits any numbering.
func leastLabels(successors *collection[label], seeds *collection[uint32]) *collection[label] {
	loop := seeds.Scope().Nest("labels")
	own := differential.Map(seeds.Distinct(), func(v uint32) label { return label{Key: v, Val: v} })
	offers := iterate.NewVariable[label](loop)
	labels := differential.Min(offers.Collection().Concat(own.EnterAt(loop, func(l label) uint64 { return 256 * uint64(bits.Len32(l.Val)) })))
	offers.Set(differential.Join(labels, successors.Enter(loop), func(_, least, dst uint32) label { return label{Key: dst, Val: least} }))
	return labels.Leave()
}

// wccPlain is union-find, in which the lesser root wins.
func wccPlain(vertices int, edges []edge, sums *Checksums) {
	parents, present := make([]uint32, vertices), make([]bool, vertices)
	for v := range parents {
		parents[v] = uint32(v)
	}
	root := func(v uint32) uint32 {
		for parents[v] != v {
			parents[v], v = parents[parents[v]], parents[parents[v]]
		}
		return v
	}
	for _, e := range edges {
		a, b := root(e.Src), root(e.Dst)
		parents[max(a, b)], present[e.Src], present[e.Dst] = min(a, b), true, true
	}
	for v := range uint32(vertices) {
		if present[v] {
			sums.add(pack(v, root(v)), 0, +1)
		}
	}
}

// bySource keys edges as the peer's dataflows do. Unlike graph.Successors, it takes their counts as they are.
func bySource(edges *collection[edge]) *collection[pair[uint32, uint32]] {
	return differential.Map(edges, func(e edge) pair[uint32, uint32] { return differential.PairOf(e.Src, e.Dst) })
}
