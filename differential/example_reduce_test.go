package differential_test

import (
	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/internal/testkit/demo"
	"github.com/gyre-dataflow/gyre/timely"
)

// The range of each key's values. Epoch 1 does not alter it, so it has no output.
func ExampleReduce() {
	demo.Run(func(s *timely.Scope) {
		depths := demo.InputOf(s, demo.Epochs[differential.Pair[string, int]]{
			{{"bay", 4}: +1, {"bay", 9}: +1},
			{{"bay", 6}: +1},
			{{"bay", 9}: -1},
		})
		demo.PrintChanges(differential.Reduce(depths, func(_ string, values []differential.Counted[int], emit func(int, int64)) {
			emit(values[len(values)-1].Val-values[0].Val, 1)
		}))
	})
	// Output:
	// (0) +1 {bay 5}
	// (2) +1 {bay 2}
	// (2) -1 {bay 5}
}

func ExampleCollection_Distinct() {
	demo.Run(func(s *timely.Scope) {
		fish := demo.InputOf(s, demo.Epochs[string]{{"cod": +2, "eel": -1}, {"cod": -1}, {"cod": -1}})
		demo.PrintChanges(fish.Distinct())
	})
	// Output:
	// (0) +1 cod
	// (2) -1 cod
}

func ExampleCollection_Threshold() {
	demo.Run(func(s *timely.Scope) {
		fish := demo.InputOf(s, demo.Epochs[string]{{"cod": +5, "eel": +1}, {"cod": -3}})
		demo.PrintChanges(fish.Threshold(func(_ string, count int64) int64 { return min(count, 3) }))
	})
	// Output:
	// (0) +3 cod
	// (0) +1 eel
	// (1) -1 cod
}

func ExampleCount() {
	demo.Run(func(s *timely.Scope) {
		fish := demo.InputOf(s, demo.Epochs[string]{{"cod": +2, "eel": +1}, {"cod": +1, "eel": -1}})
		demo.PrintChanges(differential.Count(fish))
	})
	// Output:
	// (0) +1 {cod 2}
	// (0) +1 {eel 1}
	// (1) -1 {cod 2}
	// (1) +1 {cod 3}
	// (1) -1 {eel 1}
}

// A key that has values keeps its sum, even if that is zero.
func ExampleSum() {
	demo.Run(func(s *timely.Scope) {
		stock := demo.InputOf(s, demo.Epochs[differential.Pair[string, int]]{{{"rope", 10}: +2, {"rope", 5}: +1}, {{"rope", -25}: +1}})
		demo.PrintChanges(differential.Sum(stock))
	})
	// Output:
	// (0) +1 {rope 25}
	// (1) +1 {rope 0}
	// (1) -1 {rope 25}
}

func ExampleMin() {
	demo.Run(func(s *timely.Scope) {
		depths := demo.InputOf(s, demo.Epochs[differential.Pair[string, int]]{{{"bay", 4}: +2, {"bay", 9}: +1}, {{"bay", 4}: -2}})
		demo.PrintChanges(differential.Min(depths))
	})
	// Output:
	// (0) +1 {bay 4}
	// (1) -1 {bay 4}
	// (1) +1 {bay 9}
}

func ExampleMax() {
	demo.Run(func(s *timely.Scope) {
		depths := demo.InputOf(s, demo.Epochs[differential.Pair[string, int]]{{{"bay", 4}: +1, {"bay", 9}: +1}, {{"bay", 9}: -1}})
		demo.PrintChanges(differential.Max(depths))
	})
	// Output:
	// (0) +1 {bay 9}
	// (1) +1 {bay 4}
	// (1) -1 {bay 9}
}

func ExampleTopK() {
	demo.Run(func(s *timely.Scope) {
		depths := demo.InputOf(s, demo.Epochs[differential.Pair[string, int]]{
			{{"bay", 4}: +1, {"bay", 6}: +1, {"bay", 9}: +1},
			{{"bay", 9}: -1},
		})
		demo.PrintChanges(differential.TopK(depths, 2))
	})
	// Output:
	// (0) +1 {bay 6}
	// (0) +1 {bay 9}
	// (1) +1 {bay 4}
	// (1) -1 {bay 9}
}

// Copies count towards k.
func ExampleBottomK() {
	demo.Run(func(s *timely.Scope) {
		depths := demo.InputOf(s, demo.Epochs[differential.Pair[string, int]]{{{"bay", 4}: +2, {"bay", 6}: +2, {"bay", 9}: +1}})
		demo.PrintChanges(differential.BottomK(depths, 3))
	})
	// Output:
	// (0) +2 {bay 4}
	// (0) +1 {bay 6}
}

// displacement is a group under vector addition.
type displacement struct{ East, North float64 }

func (d displacement) Add(e displacement) displacement {
	return displacement{d.East + e.East, d.North + e.North}
}

func (d displacement) Negate() displacement { return displacement{-d.East, -d.North} }

func ExampleAggregate() {
	demo.Run(func(s *timely.Scope) {
		// A displacement is a struct of two floats, with the methods Add and Negate.
		legs := demo.InputOf(s, demo.Epochs[differential.Pair[string, displacement]]{
			{{"tug", displacement{1.5, 0}}: +2, {"tug", displacement{0, 4}}: +1},
			{{"tug", displacement{1.5, 0}}: -1},
		})
		demo.PrintChanges(differential.Aggregate(legs))
	})
	// Output:
	// (0) +1 {tug {3 4}}
	// (1) +1 {tug {1.5 4}}
	// (1) -1 {tug {3 4}}
}

func ExampleCollection_Positive() {
	demo.Run(func(s *timely.Scope) {
		fish := demo.InputOf(s, demo.Epochs[string]{{"cod": +2, "eel": -1}, {"eel": +1}, {"eel": +1}})
		demo.PrintChanges(fish.Positive())
	})
	// Output:
	// (0) +2 cod
	// (2) +1 eel
}
