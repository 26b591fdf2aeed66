package workload

import (
	"math"
	"math/bits"

	"github.com/gyre-dataflow/gyre/bench/internal/scramble"
	"github.com/gyre-dataflow/gyre/graph"
)

// Seed is the generator's first state in every job.
const Seed = 1

type edge = graph.Edge[uint32]

// A generator returns every edge that a job ever holds.
type generator func(*scramble.Source, Size) []edge

func uniformEdges(random *scramble.Source, s Size) []edge {
	edges := make([]edge, s.inputEdges())
	for i := range edges {
		edges[i] = edge{Src: random.Below(s.Vertices), Dst: random.Below(s.Vertices)}
	}
	return edges
}

// rmat is the size of an R-MAT graph with 16 edges a vertex. Scaling it keeps the vertices a power of two.
func rmat(levels int, scale float64) Size {
	vertices := scaled(1, math.Exp2(float64(levels)+math.Round(math.Log2(scale))))
	return load(vertices, scaled(vertices, 16))
}

// rmatEdges picks a quadrant at each level with the chances 0.57, 0.19, 0.19 and 0.05.
func rmatEdges(random *scramble.Source, s Size) []edge {
	edges := make([]edge, s.inputEdges())
	for i := range edges {
		for level := range bits.Len(uint(s.Vertices - 1)) {
			switch percent := random.Below(100); {
			case percent < 57:
			case percent < 76:
				edges[i].Dst |= 1 << level
			case percent < 95:
				edges[i].Src |= 1 << level
			default:
				edges[i].Src |= 1 << level
				edges[i].Dst |= 1 << level
			}
		}
	}
	return edges
}

// grid is the size of a square grid from which some edges, at most one a row, are deleted one by one.
func grid(side, deletions int) Size {
	side = min(max(side, 2), 1<<16)
	return load(scaled(side, float64(side)), scaled(2*side, float64(side-1))).then(min(deletions, side), 1).withOnlyDeletions()
}

// gridEdges point right and down. The first row's come first.
func gridEdges(s Size) (edges []edge, side int) {
	side = int(math.Round(math.Sqrt(float64(s.Vertices))))
	for v := range uint32(s.Vertices) {
		if (v+1)%uint32(side) != 0 {
			edges = append(edges, edge{Src: v, Dst: v + 1})
		}
	}
	for v := range uint32(s.Vertices - side) {
		edges = append(edges, edge{Src: v, Dst: v + uint32(side)})
	}
	return edges, side
}
