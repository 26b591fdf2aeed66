package graph

import (
	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/iterate"
	"github.com/gyre-dataflow/gyre/timely"
)

// SCC pairs each end of an edge with the least vertex of its strongly connected component. It
// costs two label propagations for each round of trimming, of which there are usually few.
//
// The ends of an edge within a component are reached by the same vertices, forwards and backwards.
// So it trims the edges whose ends get different labels, in each direction in turn, until only the
// edges within components are left.
func SCC[N comparable](edges *differential.Collection[Edge[N]]) *differential.Collection[differential.Pair[N, N]] {
	within := iterate.Fixpoint(edges.Positive(), func(_ *timely.Scope, left *differential.Collection[Edge[N]]) *differential.Collection[Edge[N]] {
		return trimAndReverse(trimAndReverse(left))
	})
	return LeastMembers(flood(bySource(within), Vertices(edges), itself))
}

// trimAndReverse returns the reverse of each edge whose ends get the same label. A vertex that no
// edge enters is on no cycle, and gets none.
func trimAndReverse[N comparable](edges *differential.Collection[Edge[N]]) *differential.Collection[Edge[N]] {
	type source struct{ Vertex, Label N }
	type verdict struct {
		reversed Edge[N]
		same     bool
	}
	out := bySource(edges)
	labels := flood(out, differential.Map(edges, func(e Edge[N]) N { return e.Dst }).Distinct(), itself)
	byDst := differential.Join(out, labels, func(src, dst N, b banner[N]) differential.Pair[N, source] {
		return differential.Pair[N, source]{Key: dst, Val: source{src, b.Vertex}}
	})
	verdicts := differential.Join(byDst, labels, func(dst N, src source, b banner[N]) verdict {
		return verdict{Edge[N]{dst, src.Vertex}, src.Label == b.Vertex}
	})
	return differential.Map(verdicts.Filter(func(v verdict) bool { return v.same }), func(v verdict) Edge[N] { return v.reversed })
}
