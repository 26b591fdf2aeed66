// Package named runs the algorithms of package graph on vertices that have names, as the command does.
package named

import (
	"cmp"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/graph"
	"github.com/gyre-dataflow/gyre/graph/graphio"
)

// Link is an edge. Whether it has a direction is part of the data, so that a worker can build its dataflow without seeing the file.
type Link struct {
	// Mutual says that the link can be followed both ways. Src is then the lesser end.
	Mutual   bool
	Src, Dst graphio.Vertex
	// Weight is zero unless the links are for [Graph.SSSP] or [Graph.SSSPPaths].
	Weight float64
}

// Compare orders links by their ends, and then by weight.
func (l Link) Compare(other Link) int {
	return cmp.Or(l.Src.Compare(other.Src), l.Dst.Compare(other.Dst), cmp.Compare(l.Weight, other.Weight))
}

// Input is the collections that make a graph. They are in one scope, and may have their updates on any workers.
type Input struct {
	// Base has only additions, all at the first time. Repeats are one addition.
	Base *differential.Collection[Link]
	// Changes is nil if there can be none. A link is present while it has been added more often than removed.
	Changes *differential.Collection[Link]
	// Removals says that Changes may remove what it never added, or what Base has.
	Removals bool
	// Vertices exist whether or not they have edges, and include Sources. Both are fixed from the first time, and may have repeats.
	Vertices, Sources *differential.Collection[graphio.Vertex]
	// Counted says that [Graph.Size] is to count the vertices.
	Counted bool
}

// Answer gives each of some vertices one value. Its updates are not consolidated.
type Answer[V any] = differential.Collection[differential.Pair[graphio.Vertex, V]]

// Graph is what one algorithm runs on.
type Graph struct {
	in               Input
	links, unmatched *differential.Collection[Link]
}

// New returns the graph that some collections describe.
func New(in Input) *Graph {
	g := &Graph{in: in}
	switch {
	case in.Changes == nil:
		g.links = in.Base.Distinct()
	case !in.Removals:
		g.links = in.Base.Concat(in.Changes).Distinct()
	default:
		balance := in.Base.Distinct().Concat(in.Changes)
		g.links, g.unmatched = balance.Distinct(), balance.Threshold(func(_ Link, n int64) int64 { return max(-n, 0) })
	}
	return g
}

// Unmatched has a copy of a link for each removal that no addition matches. It is nil unless the input has Changes and Removals.
func (g *Graph) Unmatched() *differential.Collection[Link] { return g.unmatched }

// Part is what a graph's size counts.
type Part uint8

// These are the parts of a graph.
const (
	VertexPart Part = iota
	EdgePart
)

// Size has a copy of EdgePart for each link and, if the input is Counted, one of VertexPart for each vertex. Its
// updates are not consolidated. Call it after the algorithm, whose indexes it reads.
func (g *Graph) Size() *differential.Collection[Part] {
	all := differential.Map(g.links, func(Link) Part { return EdgePart })
	if g.in.Counted {
		all = all.Concat(differential.Map(graph.Vertices(g.withLoneVertices(g.edges())), func(graphio.Vertex) Part { return VertexPart }))
	}
	return all
}

func (g *Graph) edges() *differential.Collection[graphio.Edge] {
	return differential.Map(g.links, func(l Link) graphio.Edge { return graphio.Edge{Src: l.Src, Dst: l.Dst} })
}

func (g *Graph) arcs() *differential.Collection[graphio.Edge] {
	return differential.Map(g.weightedArcs(), func(e graph.WeightedEdge[graphio.Vertex]) graphio.Edge { return graphio.Edge{Src: e.Src, Dst: e.Dst} })
}

func (g *Graph) weightedArcs() *differential.Collection[graph.WeightedEdge[graphio.Vertex]] {
	return differential.FlatMap(g.links, func(l Link, emit func(graph.WeightedEdge[graphio.Vertex])) {
		emit(graph.WeightedEdge[graphio.Vertex]{Src: l.Src, Dst: l.Dst, Weight: l.Weight})
		if l.Mutual {
			emit(graph.WeightedEdge[graphio.Vertex]{Src: l.Dst, Dst: l.Src, Weight: l.Weight})
		}
	})
}

func (g *Graph) withLoneVertices(edges *differential.Collection[graphio.Edge]) *differential.Collection[graphio.Edge] {
	return edges.Concat(differential.Map(g.in.Vertices, func(v graphio.Vertex) graphio.Edge { return graphio.Edge{Src: v, Dst: v} }))
}
