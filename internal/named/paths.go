package named

import (
	"encoding/binary"
	"iter"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/graph"
	"github.com/gyre-dataflow/gyre/graph/graphio"
)

// Route is a shortest path, chosen as [graph.Arrival] says.
type Route[D any] struct {
	Distance D
	Path     Path
}

// Path is the vertices from a source to a target, both included. It is packed, so that routes are comparable.
//
// An integer is a zero byte and a varint. Text is its length plus one as a uvarint, and its bytes.
type Path string

func pack(vertices []graphio.Vertex) Path {
	var packed []byte
	for _, v := range vertices {
		if v.IsText {
			packed = append(binary.AppendUvarint(packed, uint64(len(v.Text))+1), v.Text...)
		} else {
			packed = binary.AppendVarint(append(packed, 0), v.Number)
		}
	}
	return Path(packed)
}

// All yields the vertices in order.
func (p Path) All() iter.Seq[graphio.Vertex] {
	return func(yield func(graphio.Vertex) bool) {
		packed := []byte(p)
		for at := 0; at < len(p); {
			var v graphio.Vertex
			tag, n := binary.Uvarint(packed[at:])
			at += n
			if tag == 0 {
				v.Number, n = binary.Varint(packed[at:])
			} else {
				n = int(tag - 1)
				v.IsText, v.Text = true, string(p[at:at+n])
			}
			at += n
			if !yield(v) {
				return
			}
		}
	}
}

// BFSPaths is like [Graph.BFS], with a path to each vertex. If nearest is positive, it keeps just the rows that [Nearest] would, and finds no other path.
func (g *Graph) BFSPaths(nearest int) *Answer[Route[uint32]] {
	arcs := differential.Map(g.namedArcs(), func(e graph.WeightedEdge[graphio.Vertex]) graphio.Edge { return graphio.Edge{Src: e.Src, Dst: e.Dst} })
	return routes(graph.BFSTree(arcs, g.namedSources()), nearest)
}

// SSSPPaths is to [Graph.SSSP] what [Graph.BFSPaths] is to [Graph.BFS].
func (g *Graph) SSSPPaths(nearest int) *Answer[Route[float64]] {
	return routes(graph.SSSPTree(g.namedArcs(), g.namedSources()), nearest)
}

// namedArcs is for the trees of shortest paths, which break ties by name.
func (g *Graph) namedArcs() *differential.Collection[graph.WeightedEdge[graphio.Vertex]] {
	return differential.FlatMap(g.names.links(g.links.Distinct()), func(l Link, emit func(graph.WeightedEdge[graphio.Vertex])) {
		emit(graph.WeightedEdge[graphio.Vertex]{Src: l.Src, Dst: l.Dst, Weight: l.Weight})
		if l.Mutual {
			emit(graph.WeightedEdge[graphio.Vertex]{Src: l.Dst, Dst: l.Src, Weight: l.Weight})
		}
	})
}

func (g *Graph) namedSources() *differential.Collection[graphio.Vertex] {
	return differential.Values(g.names.of(g.sources))
}

func routes[D any](tree *Answer[graph.Arrival[graphio.Vertex, D]], nearest int) *Answer[Route[D]] {
	targets := tree
	if nearest > 0 {
		targets = graph.First(tree, nearest, func(a graph.Arrival[graphio.Vertex, D]) D { return a.Distance })
	}
	found := graph.Routes(tree, differential.Keys(targets))
	return differential.Map(found, func(p differential.Pair[graphio.Vertex, graph.Route[graphio.Vertex, D]]) differential.Pair[graphio.Vertex, Route[D]] {
		return differential.PairOf(p.Key, Route[D]{p.Val.Distance, pack(p.Val.Path)})
	})
}
