package workload

import (
	"math"
	"slices"

	"github.com/gyre-dataflow/gyre/bench/internal/scramble"
)

func init() {
	w := bfs("grid", "BFS on a 1000 × 1000 grid, which takes 2,000 iterations; then 100 deletions, each awaited", func(scale float64) Size {
		return grid(scaled(1000, math.Sqrt(scale)), 100)
	})
	w.input, w.AnyGraph = gridCutAtTheTop, false
	register(w)
}

// gridCutAtTheTop takes every second deletion from the first row. Those go from right to left, so that each changes the answer.
func gridCutAtTheTop(random *scramble.Source, s Size) []edge {
	edges, side := gridEdges(s)
	top, rest, half := edges[:side-1], edges[side-1:], s.Rounds/2
	scramble.Shuffle(random, top, half)
	scramble.Shuffle(random, rest, s.Rounds-half)
	slices.SortFunc(top[:half], func(a, b edge) int { return int(b.Src) - int(a.Src) })
	var deleted []edge
	for i := range half {
		deleted = append(deleted, rest[i], top[i])
	}
	return slices.Concat(deleted, rest[half:], top[half:])
}
