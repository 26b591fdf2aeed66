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
		size = differential.Map(g.links.Distinct(), func(link) Part { return EdgePart })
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
		g.vertices = g.nearEnds().Concat(differential.Map(g.indexed, func(a adjacency) id { return a.Val.far() }), g.declared).Distinct()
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

// nearEnds has each key of the index, as often as it has arcs. A key's updates lie together, so those of one time are summed on the way.
func (g *Graph) nearEnds() *differential.Collection[id] {
	var (
		ends   rel.Slice[id]
		starts []int
		out    = rel.Chunk{Data: &ends}
	)
	return (*differential.Collection[id])((*rel.Collection)(g.indexed).Derive("Keys", rel.TypeOf[id](), func(in *rel.Chunk, send func(rel.Chunk)) {
		arcs, oneTime := rel.SliceOf[adjacency](in.Data), in.HasOneTime()
		ends, starts = ends[:0], starts[:0]
		for i, a := range arcs {
			if i == 0 || a.Key != arcs[i-1].Key || !oneTime {
				ends, starts = append(ends, a.Key), append(starts, i)
			}
		}
		out.GatherColumns(in, starts)
		out.Diffs.Reset()
		starts = append(starts, len(arcs))
		for k, end := range starts[1:] {
			var sum int64
			for i := starts[k]; i < end; i++ {
				sum += in.Diff(i)
			}
			out.Diffs.Append(uint64(sum))
		}
		send(out)
	}))
}
