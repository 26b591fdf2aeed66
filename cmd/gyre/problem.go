package main

import (
	"cmp"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/graph"
	"github.com/gyre-dataflow/gyre/graph/graphio"
)

type (
	vertex = graphio.Vertex
	edge   = graphio.Edge
)

// A link is an edge as the command knows it. Whether edges have a direction is part of the data,
// so that a worker can build its dataflow without seeing the file.
type link struct {
	// Mutual says that the link can be followed both ways. Src is then the lesser end.
	Mutual   bool
	Src, Dst vertex
	Weight   float64
}

func (l link) compare(other link) int {
	return cmp.Or(l.Src.Compare(other.Src), l.Dst.Compare(other.Dst), cmp.Compare(l.Weight, other.Weight))
}

// problem is what an algorithm is given.
type problem struct {
	links *differential.Collection[link] // each present one, once
	// declared has the vertices that exist whether or not they have edges, the sources among them.
	declared, sources *differential.Collection[vertex]
	parameters
}

// parameters are the flags that some algorithms have.
type parameters struct {
	iterations uint64
	damping    float64
}

// edges returns each link in just one direction, for algorithms that ignore direction.
func (p problem) edges() *differential.Collection[edge] {
	return differential.Map(p.links, func(l link) edge { return edge{Src: l.Src, Dst: l.Dst} })
}

// arcs returns each link in each direction in which it can be followed.
func (p problem) arcs() *differential.Collection[edge] {
	return differential.FlatMap(p.links, func(l link, emit func(edge)) {
		emit(edge{Src: l.Src, Dst: l.Dst})
		if l.Mutual {
			emit(edge{Src: l.Dst, Dst: l.Src})
		}
	})
}

func (p problem) weightedArcs() *differential.Collection[graph.WeightedEdge[vertex]] {
	return differential.FlatMap(p.links, func(l link, emit func(graph.WeightedEdge[vertex])) {
		emit(graph.WeightedEdge[vertex]{Src: l.Src, Dst: l.Dst, Weight: l.Weight})
		if l.Mutual {
			emit(graph.WeightedEdge[vertex]{Src: l.Dst, Dst: l.Src, Weight: l.Weight})
		}
	})
}

// withLoneVertices gives each declared vertex a self loop, whose only effect is that it exists.
func (p problem) withLoneVertices(edges *differential.Collection[edge]) *differential.Collection[edge] {
	return edges.Concat(differential.Map(p.declared, func(v vertex) edge { return edge{Src: v, Dst: v} }))
}
