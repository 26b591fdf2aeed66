// Package graph has graph algorithms that stay current as edges come and go.
//
//	build := func(s *timely.Scope) { components.Show(graph.WCC(edges.In(s))) }
//
// Each is a short program on the public API of packages differential and iterate, and
// can be part of a larger dataflow. Algorithms that are given the same collection of
// edges share the indexes that they have in common. Results do not depend on the number of workers.
//
// A vertex is any record: an integer, a string, a struct. An edge is present while its count is
// positive, and then counts once. So a removal that is delivered twice changes no other edge. A self loop makes its vertex exist, and has no other
// effect except in [PageRank].
package graph

import "github.com/gyre-dataflow/gyre/differential"

// Edge leads from one vertex to another.
type Edge[N any] struct {
	Src, Dst N
}

// Symmetric returns each edge that is present, and its reverse. It costs what [differential.Collection.Positive] does.
func Symmetric[N any](edges *differential.Collection[Edge[N]]) *differential.Collection[Edge[N]] {
	type tag struct{}
	return differential.Once[tag](edges, func(edges *differential.Collection[Edge[N]]) *differential.Collection[Edge[N]] {
		present := edges.Positive()
		return present.Concat(differential.Map(present, func(e Edge[N]) Edge[N] { return Edge[N]{e.Dst, e.Src} }))
	})
}

// Vertices returns each end of an edge, once. It stores a count for each.
func Vertices[N any](edges *differential.Collection[Edge[N]]) *differential.Collection[N] {
	type tag struct{}
	return differential.Once[tag](edges, func(edges *differential.Collection[Edge[N]]) *differential.Collection[N] {
		return differential.FlatMap(edges.Positive(), func(e Edge[N], emit func(N)) {
			emit(e.Src)
			emit(e.Dst)
		}).Distinct()
	})
}

// Successors keys the edges that are present by their sources. Join with it to use the same index as [BFS] and [Closure].
func Successors[N any](edges *differential.Collection[Edge[N]]) *differential.Collection[differential.Pair[N, N]] {
	return bySource(edges).Positive()
}

// bySource is [Successors] for edges whose counts are known not to be negative.
func bySource[N any](edges *differential.Collection[Edge[N]]) *differential.Collection[differential.Pair[N, N]] {
	type tag struct{}
	return differential.Once[tag](edges, func(edges *differential.Collection[Edge[N]]) *differential.Collection[differential.Pair[N, N]] {
		return differential.Map(edges, func(e Edge[N]) differential.Pair[N, N] { return differential.PairOf(e.Src, e.Dst) })
	})
}

// arcs returns each edge once, but for self loops.
func arcs[N comparable](edges *differential.Collection[Edge[N]]) *differential.Collection[Edge[N]] {
	type tag struct{}
	return differential.Once[tag](edges, func(edges *differential.Collection[Edge[N]]) *differential.Collection[Edge[N]] {
		return edges.Filter(func(e Edge[N]) bool { return e.Src != e.Dst }).Distinct()
	})
}

// links returns one edge for each two vertices that are joined in either direction, from the lesser.
func links[N any](edges *differential.Collection[Edge[N]]) *differential.Collection[Edge[N]] {
	type tag struct{}
	return differential.Once[tag](edges, func(edges *differential.Collection[Edge[N]]) *differential.Collection[Edge[N]] {
		return upward(edges).Distinct()
	})
}

// upward turns each edge to lead from its lesser end, and drops self loops.
func upward[N any](edges *differential.Collection[Edge[N]]) *differential.Collection[Edge[N]] {
	compare := differential.Comparer[N]()
	return differential.FlatMap(edges.Positive(), func(e Edge[N], emit func(Edge[N])) {
		if order := compare(e.Src, e.Dst); order < 0 {
			emit(e)
		} else if order > 0 {
			emit(Edge[N]{e.Dst, e.Src})
		}
	})
}

// neighbours pairs each vertex with each other one that is joined to it in either direction, once.
func neighbours[N any](edges *differential.Collection[Edge[N]]) *differential.Collection[differential.Pair[N, N]] {
	return Successors(Symmetric(links(edges)))
}

// orElse adds to values each vertex that has none, with the value that f gives it.
func orElse[N, V any](
	values *differential.Collection[differential.Pair[N, V]], vertices *differential.Collection[N], f func(N) V,
) *differential.Collection[differential.Pair[N, V]] {
	missing := vertices.Concat(differential.Keys(values).Negate())
	return values.Concat(differential.Map(missing, func(v N) differential.Pair[N, V] { return differential.PairOf(v, f(v)) }))
}

func zero[N, V any](N) (v V) { return v }
