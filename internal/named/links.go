package named

import (
	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/graph"
)

// A link is a [Link] whose ends are numbered.
type link struct {
	Src    id
	Arc    arc
	Weight float64
}

// An arc is the far end of a link, and below that its kind. In one word they sort as quickly as a vertex alone.
type arc int64

// These are the kinds of arc.
const (
	oneWay arc = iota
	mutual
	// backward is a link seen from its second end. It is there to be followed, and not to be counted.
	backward

	kindBits = 2
)

func arcTo(far id, kind arc) arc { return arc(far)<<kindBits | kind }

func kindOf(isMutual bool) arc {
	if isMutual {
		return mutual
	}
	return oneWay
}

func (a arc) far() id   { return id(a >> kindBits) }
func (a arc) kind() arc { return a & (1<<kindBits - 1) }

func (l link) isMutual() bool { return l.Arc.kind() == mutual }

// An adjacency is an arc, keyed by its near end.
type adjacency = differential.Pair[id, arc]

// index returns the graph's links by their first ends, and some links by their second ends. It has repeats where the links do.
func (g *Graph) index(reversed *differential.Collection[link]) *differential.Collection[adjacency] {
	forward := differential.Map(g.links, func(l link) adjacency { return adjacency{Key: l.Src, Val: l.Arc} })
	back := differential.Map(reversed, func(l link) adjacency { return adjacency{Key: l.Arc.far(), Val: arcTo(l.Src, backward)} })
	g.indexed = differential.Arrange(forward.Concat(back))
	return g.indexed
}

// edges returns each link in just one direction, for algorithms that ignore direction.
func (g *Graph) edges() *differential.Collection[graph.Edge[id]] {
	return differential.Map(g.distinctLinks(), func(l link) graph.Edge[id] { return graph.Edge[id]{Src: l.Src, Dst: l.Arc.far()} })
}

// arcs returns each link in each direction in which it can be followed.
func (g *Graph) arcs() *differential.Collection[graph.Edge[id]] {
	return differential.Map(g.weightedArcs(), func(e graph.WeightedEdge[id]) graph.Edge[id] { return graph.Edge[id]{Src: e.Src, Dst: e.Dst} })
}

func (g *Graph) weightedArcs() *differential.Collection[graph.WeightedEdge[id]] {
	return differential.FlatMap(g.distinctLinks(), func(l link, emit func(graph.WeightedEdge[id])) {
		emit(graph.WeightedEdge[id]{Src: l.Src, Dst: l.Arc.far(), Weight: l.Weight})
		if l.isMutual() {
			emit(graph.WeightedEdge[id]{Src: l.Arc.far(), Dst: l.Src, Weight: l.Weight})
		}
	})
}

// withLoneVertices gives each declared vertex a self loop, whose only effect is that it exists.
func (g *Graph) withLoneVertices(edges *differential.Collection[graph.Edge[id]]) *differential.Collection[graph.Edge[id]] {
	all := edges.Concat(differential.Map(g.declared, func(v id) graph.Edge[id] { return graph.Edge[id]{Src: v, Dst: v} }))
	g.vertices = graph.Vertices(all)
	return all
}
