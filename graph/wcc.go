package graph

import (
	"math/bits"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/timely"
)

// WCC pairs each end of an edge with the least vertex of its weakly connected component.
// A change costs in proportion to the edges of the vertices that it relabels, or to which
// it alters the distance that a label travels.
func WCC[N any](edges *differential.Collection[Edge[N]]) *differential.Collection[differential.Pair[N, N]] {
	return LeastMembers(flood(Successors(Symmetric(edges)), Vertices(edges), itself))
}

// Components is the search of [WCC], for edges that are already keyed by each of their ends. Far returns an edge's other end. No count may be negative.
// It pairs each vertex with one of the seeds in its component, which is the same for all of that. Any one seed in each will do, and fewer cost less.
func Components[N, E any](
	adjacent *differential.Collection[differential.Pair[N, E]], seeds *differential.Collection[N], far func(E) N,
) *differential.Collection[differential.Pair[N, N]] {
	return differential.Map(flood(adjacent, seeds, far), func(p differential.Pair[N, banner[N]]) differential.Pair[N, N] {
		return differential.PairOf(p.Key, p.Val.Vertex)
	})
}

func itself[N any](v N) N { return v }

// banner is a vertex as a label. The earlier stage wins.
type banner[N any] struct {
	Stage  uint8
	Vertex N
}

// iterationsPerStage is about how far a label gets before the next stage's set out.
const iterationsPerStage = 256

// flood gives each vertex the best banner of those that can reach it.
//
// If all labels set out at once, most would travel far only to be overtaken. So they set out in
// stages, each with twice the vertices of the last. Stages come from a hash, so that no numbering
// of the vertices is a bad one.
func flood[N, E any](
	out *differential.Collection[differential.Pair[N, E]], vertices *differential.Collection[N], far func(E) N,
) *differential.Collection[differential.Pair[N, banner[N]]] {
	type label = differential.Pair[N, banner[N]]
	hash := timely.Hasher[N]()
	seeds := differential.Map(vertices, func(v N) label {
		return label{Key: v, Val: banner[N]{uint8(bits.Len32(uint32(hash(v)))), v}}
	})
	staged := seeds.EnterAt(out.Scope().Nest("flood"), func(l label) uint64 { return iterationsPerStage * uint64(l.Val.Stage) })
	return propagate(out, staged, func(_ N, b banner[N], edge E) label { return label{Key: far(edge), Val: b} })
}

// LeastMembers relabels each group of vertices by its least. It stores all the members.
func LeastMembers[N, L any](labels *differential.Collection[differential.Pair[N, L]]) *differential.Collection[differential.Pair[N, N]] {
	members := differential.Swap(labels)
	return differential.Join(members, differential.Min(members), func(_ L, member, least N) differential.Pair[N, N] {
		return differential.Pair[N, N]{Key: member, Val: least}
	})
}
