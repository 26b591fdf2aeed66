package named

import (
	"encoding/binary"
	"fmt"
	"iter"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/graph"
	"github.com/gyre-dataflow/gyre/graph/graphio"
	"github.com/gyre-dataflow/gyre/internal/fault"
	"github.com/gyre-dataflow/gyre/iterate"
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

// then returns the path with one more vertex.
func (p Path) then(v graphio.Vertex) Path {
	var room [1 + binary.MaxVarintLen64]byte
	if v.IsText {
		return p + Path(binary.AppendUvarint(room[:0], uint64(len(v.Text))+1)) + Path(v.Text)
	}
	return p + Path(binary.AppendVarint(room[:1], v.Number))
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

// BFSPaths is like [Graph.BFS], with a path to each vertex. If nearest is positive, it keeps just the rows that [Nearest] would,
// and builds only the paths that lead to those.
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
	return differential.FlatMap(g.names.links(g.distinctLinks()), func(l Link, emit func(graph.WeightedEdge[graphio.Vertex])) {
		emit(graph.WeightedEdge[graphio.Vertex]{Src: l.Src, Dst: l.Dst, Weight: l.Weight})
		if l.Mutual {
			emit(graph.WeightedEdge[graphio.Vertex]{Src: l.Dst, Dst: l.Src, Weight: l.Weight})
		}
	})
}

func (g *Graph) namedSources() *differential.Collection[graphio.Vertex] {
	return differential.Values(g.names.of(g.sources))
}

// mostPathBytes bounds the text of all the paths of an answer, which take about ten times that in memory. Those of a chain grow as the square of
// its length. Beyond the bound the run fails, before it has built them.
const mostPathBytes = 256 << 20

// errLongPaths is the cause of that failure.
var errLongPaths = fmt.Errorf("the paths would be over %d MiB of text in all; ask for those to the nearest vertices, with --top", mostPathBytes>>20)

// requireShortPaths takes the names on each path to be as long as its last.
func requireShortPaths[D any](tree *Answer[graph.Arrival[graphio.Vertex, D]]) {
	const least = 8 // for an integer, or for what stands between names
	size := differential.Sum(differential.Map(tree, func(b differential.Pair[graphio.Vertex, graph.Arrival[graphio.Vertex, D]]) differential.Pair[struct{}, int64] {
		return differential.PairOf(struct{}{}, int64(b.Val.Hops)*int64(least+len(b.Key.Text)))
	}))
	differential.Values(size).Filter(func(n int64) bool { return n > mostPathBytes }).Consolidate().Inspect(func(differential.Update[int64]) { fault.Raise(errLongPaths) })
}

// routes extends each vertex's path to its children, so a hop costs a copy of a few bytes. [graph.Routes] would
// store a record for each, which pays only where few paths share their start.
func routes[D any](tree *Answer[graph.Arrival[graphio.Vertex, D]], nearest int) *Answer[Route[D]] {
	type (
		arrival = graph.Arrival[graphio.Vertex, D]
		branch  = differential.Pair[graphio.Vertex, arrival]
		route   = differential.Pair[graphio.Vertex, Route[D]]
	)
	var targets *differential.Collection[graphio.Vertex]
	if nearest > 0 {
		targets = differential.Keys(graph.First(tree, nearest, func(a arrival) D { return a.Distance }))
		tree = differential.Semijoin(tree, withAncestors(targets, tree))
	}
	requireShortPaths(tree)

	roots := differential.Map(tree.Filter(func(b branch) bool { return b.Val.Hops == 0 }), func(b branch) route {
		return route{Key: b.Key, Val: Route[D]{b.Val.Distance, Path("").then(b.Key)}}
	})
	children := differential.Map(tree.Filter(func(b branch) bool { return b.Val.Hops > 0 }), func(b branch) differential.Pair[graphio.Vertex, child[D]] {
		return differential.PairOf(b.Val.From, child[D]{b.Val.Distance, b.Key})
	})
	loop := tree.Scope().Nest("paths")
	longer := iterate.NewVariable[route](loop)
	all := longer.Collection().Concat(roots.Enter(loop))
	longer.Set(differential.Join(all, children.Enter(loop), func(_ graphio.Vertex, r Route[D], c child[D]) route {
		return route{Key: c.Vertex, Val: Route[D]{c.Distance, r.Path.then(c.Vertex)}}
	}))
	if targets == nil {
		return all.Leave()
	}
	return differential.Semijoin(all.Leave(), targets)
}

type child[D any] struct {
	Distance D
	Vertex   graphio.Vertex
}

// withAncestors returns the vertices on the paths to some others.
func withAncestors[D any](
	vertices *differential.Collection[graphio.Vertex], tree *Answer[graph.Arrival[graphio.Vertex, D]],
) *differential.Collection[graphio.Vertex] {
	return graph.Reach(differential.Map(tree, func(p differential.Pair[graphio.Vertex, graph.Arrival[graphio.Vertex, D]]) graphio.Edge {
		return graphio.Edge{Src: p.Key, Dst: p.Val.From}
	}), vertices)
}
