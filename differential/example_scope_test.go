package differential_test

import (
	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/internal/testkit/demo"
	"github.com/gyre-dataflow/gyre/timely"
)

// Changes enter at iteration 0, which a time does not print.
func ExampleCollection_Enter() {
	demo.Run(func(s *timely.Scope) {
		fish := demo.InputOf(s, demo.Epochs[string]{{"cod": +1}, {"eel": +1}})
		demo.PrintChanges(fish.Enter(s.Nest("loop")))
	})
	// Output:
	// (0) +1 cod
	// (1) +1 eel
}

// Small labels enter first. A time in the loop is an epoch and an iteration.
func ExampleCollection_EnterAt() {
	demo.Run(func(s *timely.Scope) {
		labels := demo.InputOf(s, demo.Epochs[uint64]{{3: +1, 25: +1}, {12: +1}})
		demo.PrintChanges(labels.EnterAt(s.Nest("loop"), func(label uint64) uint64 { return label / 10 }))
	})
	// Output:
	// (0) +1 3
	// (0, 2) +1 25
	// (1, 1) +1 12
}

// In the loop the count is first 1 and then 2. Outside, it is only ever 2.
func ExampleCollection_Leave() {
	demo.Run(func(s *timely.Scope) {
		labels := demo.InputOf(s, demo.Epochs[uint64]{{3: +1, 25: +1}})
		inside := labels.EnterAt(s.Nest("loop"), func(label uint64) uint64 { return label })
		demo.PrintChanges(differential.Count(differential.Map(inside, func(uint64) string { return "labels" })).Leave())
	})
	// Output: (0) +1 {labels 2}
}

// Each trip round the loop adds the halves of the even numbers.
func ExampleNewFeedback() {
	demo.Run(func(s *timely.Scope) {
		loop := s.Nest("halving")
		halves := differential.NewFeedback[int](loop)
		all := demo.InputOf(s, demo.Epochs[int]{{12: +1}}).Enter(loop).Concat(halves.Collection())
		even := all.Filter(func(n int) bool { return n%2 == 0 })
		halves.Connect(differential.Map(even, func(n int) int { return n / 2 }))
		demo.PrintChanges(all)
	})
	// Output:
	// (0) +1 12
	// (0, 1) +1 6
	// (0, 2) +1 3
}

// What is connected in iteration 0 comes round in iteration 1.
func ExampleFeedback_Collection() {
	demo.Run(func(s *timely.Scope) {
		loop := s.Nest("loop")
		previous := differential.NewFeedback[string](loop)
		previous.Connect(demo.InputOf(s, demo.Epochs[string]{{"cod": +1}}).Enter(loop))
		demo.PrintChanges(previous.Collection())
	})
	// Output: (0, 1) +1 cod
}
