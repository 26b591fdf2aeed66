package named

import (
	"github.com/gyre-dataflow/gyre/graph"
	"github.com/gyre-dataflow/gyre/graph/graphio"
)

// BFS is [graph.BFS].
func (g *Graph) BFS() *Answer[uint32] { return graph.BFS(g.arcs(), g.in.Sources) }

// SSSP is [graph.SSSP].
func (g *Graph) SSSP() *Answer[float64] { return graph.SSSP(g.weightedArcs(), g.in.Sources) }

// WCC is [graph.WCC].
func (g *Graph) WCC() *Answer[graphio.Vertex] { return graph.WCC(g.withLoneVertices(g.edges())) }

// SCC is [graph.SCC].
func (g *Graph) SCC() *Answer[graphio.Vertex] { return graph.SCC(g.withLoneVertices(g.arcs())) }

// LabelPropagation is [graph.LabelPropagation].
func (g *Graph) LabelPropagation(iterations uint64) *Answer[graphio.Vertex] {
	return graph.LabelPropagation(g.withLoneVertices(g.edges()), iterations)
}

// PageRank is [graph.PageRank], or [graph.PersonalisedPageRank] for the input's sources.
func (g *Graph) PageRank(iterations uint64, damping float64, personalised bool) *Answer[float64] {
	if personalised {
		return graph.PersonalisedPageRank(g.arcs(), g.in.Vertices, g.in.Sources, iterations, damping)
	}
	return graph.PageRank(g.arcs(), g.in.Vertices, iterations, damping)
}

// LocalClustering is [graph.LocalClustering].
func (g *Graph) LocalClustering() *Answer[float64] {
	return graph.LocalClustering(g.withLoneVertices(g.arcs()))
}

// Triangles is [graph.Triangles].
func (g *Graph) Triangles() *Answer[int64] { return graph.Triangles(g.withLoneVertices(g.edges())) }

// KCore is [graph.KCore].
func (g *Graph) KCore() *Answer[int64] { return graph.KCore(g.withLoneVertices(g.edges())) }
