package graph_test

import (
	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/graph"
	"github.com/gyre-dataflow/gyre/internal/testkit/demo"
	"github.com/gyre-dataflow/gyre/timely"
)

// A direct ferry brings Iona one hop nearer. Each line of output is a time, a difference and a record.
func ExampleBFS() {
	demo.Run(func(s *timely.Scope) {
		ferries := demo.InputOf(s, demo.Epochs[graph.Edge[string]]{
			{{"Oban", "Mull"}: +1, {"Mull", "Iona"}: +1},
			{{"Oban", "Iona"}: +1},
		})
		demo.PrintChanges(graph.BFS(ferries, demo.InputOf(s, demo.Epochs[string]{{"Oban": +1}})))
	})
	// Output:
	// (0) +1 {Iona 2}
	// (0) +1 {Mull 1}
	// (0) +1 {Oban 0}
	// (1) +1 {Iona 1}
	// (1) -1 {Iona 2}
}

// A new edge merges two components.
func ExampleWCC() {
	demo.Run(func(s *timely.Scope) {
		links := demo.InputOf(s, demo.Epochs[graph.Edge[int]]{{{1, 2}: +1, {4, 3}: +1}, {{4, 2}: +1}})
		demo.PrintChanges(graph.WCC(links))
	})
	// Output:
	// (0) +1 {1 1}
	// (0) +1 {2 1}
	// (0) +1 {3 3}
	// (0) +1 {4 3}
	// (1) +1 {3 1}
	// (1) -1 {3 3}
	// (1) +1 {4 1}
	// (1) -1 {4 3}
}

func ExampleSymmetric() {
	demo.Run(func(s *timely.Scope) {
		demo.PrintChanges(graph.Symmetric(demo.InputOf(s, demo.Epochs[graph.Edge[string]]{{{"Oban", "Mull"}: +1}})))
	})
	// Output:
	// (0) +1 {Mull Oban}
	// (0) +1 {Oban Mull}
}

// The cycle goes with the only edge into it.
func ExampleReach() {
	demo.Run(func(s *timely.Scope) {
		links := demo.InputOf(s, demo.Epochs[graph.Edge[int]]{{{1, 2}: +1, {2, 3}: +1, {3, 2}: +1}, {{1, 2}: -1}})
		demo.PrintChanges(graph.Reach(links, demo.InputOf(s, demo.Epochs[int]{{1: +1}})))
	})
	// Output:
	// (0) +1 1
	// (0) +1 2
	// (0) +1 3
	// (1) -1 2
	// (1) -1 3
}

// An edge back closes a cycle.
func ExampleSCC() {
	demo.Run(func(s *timely.Scope) {
		demo.PrintChanges(graph.SCC(demo.InputOf(s, demo.Epochs[graph.Edge[int]]{{{1, 2}: +1}, {{2, 1}: +1}})))
	})
	// Output:
	// (0) +1 {1 1}
	// (0) +1 {2 2}
	// (1) +1 {2 1}
	// (1) -1 {2 2}
}

func ExampleVertices() {
	demo.Run(func(s *timely.Scope) {
		demo.PrintChanges(graph.Vertices(demo.InputOf(s, demo.Epochs[graph.Edge[int]]{{{1, 2}: +1, {2, 2}: +1}, {{1, 2}: -1}})))
	})
	// Output:
	// (0) +1 1
	// (0) +1 2
	// (1) -1 1
}

func ExampleSuccessors() {
	demo.Run(func(s *timely.Scope) {
		links := demo.InputOf(s, demo.Epochs[graph.Edge[int]]{{{1, 2}: +1, {1, 3}: +1}})
		demo.PrintChanges(differential.Max(graph.Successors(links)))
	})
	// Output: (0) +1 {1 3}
}

// A quicker crossing opens.
func ExampleSSSP() {
	demo.Run(func(s *timely.Scope) {
		hours := demo.InputOf(s, demo.Epochs[graph.WeightedEdge[string]]{{{"Oban", "Mull", 1}: +1}, {{"Oban", "Mull", 0.75}: +1}})
		demo.PrintChanges(graph.SSSP(hours, demo.InputOf(s, demo.Epochs[string]{{"Oban": +1}})))
	})
	// Output:
	// (0) +1 {Mull 1}
	// (0) +1 {Oban 0}
	// (1) +1 {Mull 0.75}
	// (1) -1 {Mull 1}
}

func ExampleClosure() {
	demo.Run(func(s *timely.Scope) {
		demo.PrintChanges(graph.Closure(demo.InputOf(s, demo.Epochs[graph.Edge[int]]{{{1, 2}: +1}, {{2, 3}: +1}})))
	})
	// Output:
	// (0) +1 {1 2}
	// (1) +1 {1 3}
	// (1) +1 {2 3}
}

func ExamplePageRank() {
	demo.Run(func(s *timely.Scope) {
		demo.PrintChanges(graph.PageRank(demo.InputOf(s, demo.Epochs[graph.Edge[int]]{{{1, 2}: +1}}), demo.InputOf(s, demo.Epochs[int]{}), 1, 0.5))
	})
	// Output:
	// (0) +1 {1 0.375}
	// (0) +1 {2 0.625}
}

// triangleWithTail is a triangle of 1, 2 and 3, and an edge from 3 to 4.
var triangleWithTail = demo.Epochs[graph.Edge[int]]{{{1, 2}: +1, {2, 3}: +1, {3, 1}: +1, {3, 4}: +1}}

func ExampleLabelPropagation() {
	demo.Run(func(s *timely.Scope) { demo.PrintChanges(graph.LabelPropagation(demo.InputOf(s, triangleWithTail), 2)) })
	// Output:
	// (0) +1 {1 1}
	// (0) +1 {2 1}
	// (0) +1 {3 1}
	// (0) +1 {4 1}
}

func ExampleTriangles() {
	demo.Run(func(s *timely.Scope) { demo.PrintChanges(graph.Triangles(demo.InputOf(s, triangleWithTail))) })
	// Output:
	// (0) +1 {1 1}
	// (0) +1 {2 1}
	// (0) +1 {3 1}
	// (0) +1 {4 0}
}

func ExampleLocalClustering() {
	demo.Run(func(s *timely.Scope) {
		demo.PrintChanges(graph.LocalClustering(graph.Symmetric(demo.InputOf(s, triangleWithTail))))
	})
	// Output:
	// (0) +1 {1 1}
	// (0) +1 {2 1}
	// (0) +1 {3 0.3333333333333333}
	// (0) +1 {4 0}
}

func ExampleKCore() {
	demo.Run(func(s *timely.Scope) { demo.PrintChanges(graph.KCore(demo.InputOf(s, triangleWithTail))) })
	// Output:
	// (0) +1 {1 2}
	// (0) +1 {2 2}
	// (0) +1 {3 2}
	// (0) +1 {4 1}
}
