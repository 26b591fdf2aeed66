package named

import (
	"github.com/gyre-dataflow/gyre/graph"
	"github.com/gyre-dataflow/gyre/graph/graphio"
)

// Top keeps the n rows with the greatest values, and of equals the least vertices.
func Top[V int64 | float64](answer *Answer[V], n int) *Answer[V] { return graph.Top(answer, n) }

// Nearest keeps the n rows with the least distances, and of equals the least vertices.
func Nearest[D uint32 | float64](answer *Answer[D], n int) *Answer[D] {
	return graph.First(answer, n, func(distance D) D { return distance })
}

// LargestGroups keeps the members of the n largest groups, and of equal groups those with the least labels.
func LargestGroups(answer *Answer[graphio.Vertex], n int) *Answer[graphio.Vertex] {
	return graph.LargestGroups(answer, n)
}
