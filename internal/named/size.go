package named

import (
	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/internal/column"
	"github.com/gyre-dataflow/gyre/internal/rel"
)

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
	var size *differential.Collection[Part]
	if g.fixed && g.indexed != nil {
		size = countLinks(g.indexed)
	} else {
		size = differential.Map(g.distinctLinks(), func(link) Part { return EdgePart })
	}
	if !g.counted {
		return size
	}
	return size.Concat(differential.Map(g.allVertices(), func(id) Part { return VertexPart }))
}

// allVertices has each vertex once.
func (g *Graph) allVertices() *differential.Collection[id] {
	switch {
	case g.vertices != nil:
	case g.indexed != nil:
		near := differential.Keys(differential.Min(g.indexed)) // That reads just one arc of each.
		g.vertices = near.Concat(differential.Map(g.indexed, func(a adjacency) id { return a.Val.far() }), g.declared).Distinct()
	default:
		g.withLoneVertices(g.edges())
	}
	return g.vertices
}

// countLinks counts the links in an index whose updates all have one time. There, each update is a different record.
func countLinks(index *differential.Collection[adjacency]) *differential.Collection[Part] {
	out, first := rel.Chunk{Data: &rel.Slice[Part]{EdgePart}}, []int{0}
	return (*differential.Collection[Part])((*rel.Collection)(index).Derive("Size", rel.TypeOf[Part](), func(in *rel.Chunk, send func(rel.Chunk)) {
		var links uint64
		for _, a := range rel.SliceOf[adjacency](in.Data) {
			links += uint64(column.NonZero(uint64(a.Val.kind() ^ backward)))
		}
		if links > 0 {
			out.GatherColumns(in, first)
			out.Diffs = column.Repeated(links, 1)
			send(out)
		}
	}))
}
