package workload

import (
	"slices"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/iterate"
	"github.com/gyre-dataflow/gyre/timely"
)

func init() {
	register(Workload{
		Name: "scc", Peer: "scc", AnyGraph: true,
		About: "the edges within strong components, by nested loops, 500,000 vertices and 1M edges; then 10 rounds of 1,000 swaps",
		Size:  sccSize,
		input: uniformEdges, gyre: onGraph(sccDataflow, packEdge), plain: recompute(sccPlain),
	})
}

func sccSize(scale float64) Size {
	return load(scaled(500_000, scale), scaled(1_000_000, scale)).then(10, scaled(1_000, scale))
}

func sccDataflow(edges *collection[edge], _ Size) *collection[edge] {
	return iterate.Fixpoint(edges, func(_ *timely.Scope, left *collection[edge]) *collection[edge] {
		return trimAndReverse(trimAndReverse(left))
	})
}

// trimAndReverse returns the reverse of each edge whose ends get the same label.
func trimAndReverse(edges *collection[edge]) *collection[edge] {
	type verdict struct {
		reversed edge
		same     bool
	}
	successors := bySource(edges)
	labels := leastLabels(successors, differential.Map(edges, func(e edge) uint32 { return e.Dst }))
	byDst := differential.Join(successors, labels, func(src, dst, least uint32) pair[uint32, label] {
		return differential.PairOf(dst, label{Key: src, Val: least})
	})
	verdicts := differential.Join(byDst, labels, func(dst uint32, src label, least uint32) verdict {
		return verdict{edge{Src: dst, Dst: src.Key}, src.Val == least}
	})
	return differential.Map(verdicts.Filter(func(v verdict) bool { return v.same }), func(v verdict) edge { return v.reversed })
}

// sccPlain is Kosaraju's algorithm.
func sccPlain(vertices int, edges []edge, sums *Checksums) {
	reversed := make([]edge, len(edges))
	for i, e := range edges {
		reversed[i] = edge{Src: e.Dst, Dst: e.Src}
	}
	backward, component := newAdjacency(vertices, reversed), slices.Repeat([]uint32{unreached}, vertices)
	var stack []uint32
	for _, root := range slices.Backward(finishingOrder(newAdjacency(vertices, edges))) {
		for stack = append(stack, root); len(stack) > 0; {
			v := stack[len(stack)-1]
			stack = stack[:len(stack)-1]
			if component[v] == unreached {
				component[v], stack = root, append(stack, backward.successors(v)...)
			}
		}
	}
	for _, e := range edges {
		if component[e.Src] == component[e.Dst] {
			sums.add(packEdge(e), 0, +1)
		}
	}
}

// finishingOrder lists the vertices as a depth-first search leaves them.
func finishingOrder(g adjacency) (order []uint32) {
	seen, tried := make([]bool, g.vertices()), make([]uint32, g.vertices())
	var path []uint32
	enter := func(v uint32) {
		if !seen[v] {
			seen[v], path = true, append(path, v)
		}
	}
	for root := range uint32(g.vertices()) {
		for enter(root); len(path) > 0; {
			v := path[len(path)-1]
			if next := g.successors(v)[tried[v]:]; len(next) > 0 {
				tried[v]++
				enter(next[0])
			} else {
				path, order = path[:len(path)-1], append(order, v)
			}
		}
	}
	return order
}
