package workload

import (
	"math"
	"slices"

	"github.com/gyre-dataflow/gyre/bench/internal/scramble"
	"github.com/gyre-dataflow/gyre/graph"
)

func init() {
	register(Workload{
		Name: "closure", Peer: "closure",
		About: "the transitive closure of a directed 70 × 70 grid; then 10 deletions, each awaited",
		// The closure grows with the fourth power of the side.
		Size: func(scale float64) Size { return grid(scaled(70, math.Pow(scale, 0.25)), 10) },
		input: func(random *scramble.Source, s Size) []edge {
			edges, _ := gridEdges(s)
			scramble.Shuffle(random, edges, s.Rounds)
			return edges
		},
		gyre:  onGraph(func(edges *collection[edge], _ Size) *collection[edge] { return graph.Closure(edges) }, packEdge),
		plain: recompute(closurePlain),
	})
}

func closurePlain(vertices int, edges []edge, sums *Checksums) {
	g, reachedFrom := newAdjacency(vertices, edges), slices.Repeat([]uint32{unreached}, vertices)
	var queue []uint32
	for start := range uint32(vertices) {
		queue = append(queue[:0], start)
		for head := 0; head < len(queue); head++ {
			for _, v := range g.successors(queue[head]) {
				if reachedFrom[v] != start {
					reachedFrom[v], queue = start, append(queue, v)
					sums.add(pack(start, v), 0, +1)
				}
			}
		}
	}
}
