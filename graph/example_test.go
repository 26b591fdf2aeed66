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

// Every walk starts at 1, so 3 has no rank.
func ExamplePersonalisedPageRank() {
	demo.Run(func(s *timely.Scope) {
		links := demo.InputOf(s, demo.Epochs[graph.Edge[int]]{{{1, 2}: +1, {3, 2}: +1}})
		ranks := graph.PersonalisedPageRank(links, demo.InputOf(s, demo.Epochs[int]{}), demo.InputOf(s, demo.Epochs[int]{{1: +1}}), 2, 0.5)
		demo.PrintChanges(ranks)
	})
	// Output:
	// (0) +1 {1 0.75}
	// (0) +1 {2 0.25}
	// (0) +1 {3 0}
}

// diamond has two paths from 1 to 4, and then loses the one through 2.
var diamond = demo.Epochs[graph.Edge[int]]{{{1, 2}: +1, {1, 3}: +1, {2, 4}: +1, {3, 4}: +1}, {{2, 4}: -1}}

// Each value is a distance, a number of hops, and the vertex before.
func ExampleBFSTree() {
	demo.Run(func(s *timely.Scope) {
		demo.PrintChanges(graph.BFSTree(demo.InputOf(s, diamond), demo.InputOf(s, demo.Epochs[int]{{1: +1}})))
	})
	// Output:
	// (0) +1 {1 {0 0 1}}
	// (0) +1 {2 {1 1 1}}
	// (0) +1 {3 {1 1 1}}
	// (0) +1 {4 {2 2 2}}
	// (1) -1 {4 {2 2 2}}
	// (1) +1 {4 {2 2 3}}
}

// The way round by 2 is shorter than the direct one.
func ExampleSSSPTree() {
	demo.Run(func(s *timely.Scope) {
		roads := demo.InputOf(s, demo.Epochs[graph.WeightedEdge[int]]{{{1, 2, 0.5}: +1, {2, 3, 1}: +1, {1, 3, 2}: +1}})
		demo.PrintChanges(graph.SSSPTree(roads, demo.InputOf(s, demo.Epochs[int]{{1: +1}})))
	})
	// Output:
	// (0) +1 {1 {0 0 1}}
	// (0) +1 {2 {0.5 1 1}}
	// (0) +1 {3 {1.5 2 2}}
}

func ExampleRoutes() {
	demo.Run(func(s *timely.Scope) {
		tree := graph.BFSTree(demo.InputOf(s, diamond), demo.InputOf(s, demo.Epochs[int]{{1: +1}}))
		demo.PrintChanges(graph.Routes(tree, demo.InputOf(s, demo.Epochs[int]{{4: +1}})))
	})
	// Output:
	// (0) +1 {4 {2 [1 2 4]}}
	// (1) -1 {4 {2 [1 2 4]}}
	// (1) +1 {4 {2 [1 3 4]}}
}

// A path's label is the greatest vertex that it enters, so this finds the paths that stay lowest.
func ExampleSearch() {
	demo.Run(func(s *timely.Scope) {
		out := graph.Successors(demo.InputOf(s, demo.Epochs[graph.Edge[int]]{{{1, 9}: +1, {1, 5}: +1, {9, 2}: +1, {5, 2}: +1}}))
		demo.PrintChanges(graph.Search(out, demo.InputOf(s, demo.Epochs[int]{{1: +1}}), func(_, highest, dst int) differential.Pair[int, int] {
			return differential.PairOf(dst, max(highest, dst))
		}))
	})
	// Output:
	// (0) +1 {1 0}
	// (0) +1 {2 5}
	// (0) +1 {5 5}
	// (0) +1 {9 9}
}

// Which member stands for a component is not defined, so the example goes on to the least.
func ExampleComponents() {
	demo.Run(func(s *timely.Scope) {
		adjacent := graph.Successors(demo.InputOf(s, demo.Epochs[graph.Edge[int]]{{{1, 2}: +1, {2, 1}: +1, {3, 3}: +1}}))
		demo.PrintChanges(graph.LeastMembers(graph.Components(adjacent, differential.Keys(adjacent).Distinct(), func(dst int) int { return dst })))
	})
	// Output:
	// (0) +1 {1 1}
	// (0) +1 {2 1}
	// (0) +1 {3 3}
}

// scores gives each of four vertices a number, and then lowers that of 2.
var scores = demo.Epochs[differential.Pair[int, int]]{
	{{Key: 1, Val: 50}: +1, {Key: 2, Val: 70}: +1, {Key: 3, Val: 50}: +1, {Key: 4, Val: 10}: +1},
	{{Key: 2, Val: 70}: -1, {Key: 2, Val: 10}: +1},
}

func ExampleLeastMembers() {
	demo.Run(func(s *timely.Scope) { demo.PrintChanges(graph.LeastMembers(demo.InputOf(s, scores[:1]))) })
	// Output:
	// (0) +1 {1 1}
	// (0) +1 {2 2}
	// (0) +1 {3 1}
	// (0) +1 {4 4}
}

func ExampleTop() {
	demo.Run(func(s *timely.Scope) { demo.PrintChanges(graph.Top(demo.InputOf(s, scores), 2)) })
	// Output:
	// (0) +1 {1 50}
	// (0) +1 {2 70}
	// (1) -1 {2 70}
	// (1) +1 {3 50}
}

func ExampleFirst() {
	demo.Run(func(s *timely.Scope) {
		demo.PrintChanges(graph.First(demo.InputOf(s, scores), 1, func(score int) int { return score }))
	})
	// Output:
	// (0) +1 {4 10}
	// (1) +1 {2 10}
	// (1) -1 {4 10}
}

func ExampleLargestGroups() {
	demo.Run(func(s *timely.Scope) { demo.PrintChanges(graph.LargestGroups(demo.InputOf(s, scores[:1]), 1)) })
	// Output:
	// (0) +1 {1 50}
	// (0) +1 {3 50}
}

// The ends of a lone edge swap their labels for ever, and that costs nothing.
func ExamplePropagateLabels() {
	demo.Run(func(s *timely.Scope) {
		link := demo.InputOf(s, demo.Epochs[graph.Edge[int]]{{{1, 2}: +1}})
		demo.PrintChanges(graph.PropagateLabels(link, demo.InputOf(s, scores[:1]), 1_000_000_001))
	})
	// Output:
	// (0) +1 {1 70}
	// (0) +1 {2 50}
	// (0) +1 {3 50}
	// (0) +1 {4 10}
}
