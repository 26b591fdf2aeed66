package iterate_test

import (
	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/internal/testkit/demo"
	"github.com/gyre-dataflow/gyre/iterate"
	"github.com/gyre-dataflow/gyre/timely"
)

// Mull and Iona lead to each other, yet both go when the ferry from Oban does. Each line of
// output is a time, a difference and a record.
func ExampleFixpoint() {
	demo.Run(func(s *timely.Scope) {
		type ferry = differential.Pair[string, string]
		ferries := demo.InputOf(s, demo.Epochs[ferry]{
			{{Key: "Oban", Val: "Mull"}: +1, {Key: "Mull", Val: "Iona"}: +1, {Key: "Iona", Val: "Mull"}: +1},
			{{Key: "Oban", Val: "Mull"}: -1},
		})
		roots := demo.InputOf(s, demo.Epochs[string]{{"Oban": +1}})
		demo.PrintChanges(iterate.Fixpoint(roots, func(loop *timely.Scope, reached *differential.Collection[string]) *differential.Collection[string] {
			onward := differential.Semijoin(ferries.Enter(loop), reached)
			return differential.Map(onward, func(f ferry) string { return f.Val }).Concat(reached).Distinct()
		}))
	})
	// Output:
	// (0) +1 Iona
	// (0) +1 Mull
	// (0) +1 Oban
	// (1) -1 Iona
	// (1) -1 Mull
}

// There is always one more power of two.
func ExampleFixpointWithin() {
	demo.Run(func(s *timely.Scope) {
		start := demo.InputOf(s, demo.Epochs[int]{{1: +1}})
		iterate.FixpointWithin("growth", 3, start, func(_ *timely.Scope, c *differential.Collection[int]) *differential.Collection[int] {
			return differential.Map(c, func(n int) int { return 2 * n }).Concat(c).Distinct()
		})
	})
	// Output: error: scope "growth" did not converge in 3 iterations: the count of 16 changes by +1 at time (0, 3)
}

func ExampleRounds() {
	demo.Run(func(s *timely.Scope) {
		start := demo.InputOf(s, demo.Epochs[int]{{1: +1}, {1: -1, 5: +1}})
		demo.PrintChanges(iterate.Rounds(3, start, func(_ *timely.Scope, c *differential.Collection[int]) *differential.Collection[int] {
			return differential.Map(c, func(n int) int { return 2 * n })
		}))
	})
	// Output:
	// (0) +1 8
	// (1) +1 40
	// (1) -1 8
}

// Mutual recursion: an odd number follows an even one, and an even number is 0 or follows an odd one.
func ExampleVariable() {
	demo.Run(func(s *timely.Scope) {
		loop := s.Nest("parity")
		even, odd := iterate.NewVariable[int](loop), iterate.NewVariable[int](loop)
		successors := func(c *differential.Collection[int]) *differential.Collection[int] {
			return differential.Map(c, func(n int) int { return n + 1 }).Filter(func(n int) bool { return n <= 5 })
		}
		zero := demo.InputOf(s, demo.Epochs[int]{{0: +1}})
		even.Set(successors(odd.Collection()).Concat(zero.Enter(loop)))
		odd.Set(successors(even.Collection()))
		demo.PrintChanges(odd.Collection().Leave())
	})
	// Output:
	// (0) +1 1
	// (0) +1 3
	// (0) +1 5
}

// Each value replaces the one before. A time in the loop is an epoch and an iteration.
func ExampleNewVariableFrom() {
	demo.Run(func(s *timely.Scope) {
		v := iterate.NewVariableFrom(demo.InputOf(s, demo.Epochs[int]{{7: +1}}).Enter(s.Nest("countdown")))
		v.Set(differential.Map(v.Collection(), func(n int) int { return max(n-1, 5) }))
		demo.PrintChanges(v.Collection())
	})
	// Output:
	// (0) +1 7
	// (0, 1) +1 6
	// (0, 1) -1 7
	// (0, 2) +1 5
	// (0, 2) -1 6
}

// The variable is empty in iteration 0, and has the value that was set from iteration 1 on.
func ExampleVariable_Collection() {
	demo.Run(func(s *timely.Scope) {
		loop := s.Nest("loop")
		v := iterate.NewVariable[string](loop)
		v.Set(demo.InputOf(s, demo.Epochs[string]{{"cod": +1}}).Enter(loop))
		demo.PrintChanges(v.Collection())
	})
	// Output: (0, 1) +1 cod
}

func ExampleVariable_StopAfter() {
	demo.Run(func(s *timely.Scope) {
		v := iterate.NewVariableFrom(demo.InputOf(s, demo.Epochs[int]{{1: +1}}).Enter(s.Nest("doubling")))
		v.StopAfter(4)
		v.Set(differential.Map(v.Collection(), func(n int) int { return 2 * n }))
		demo.PrintChanges(v.Collection().Leave())
	})
	// Output: (0) +1 16
}

func ExampleVariable_FailAfter() {
	demo.Run(func(s *timely.Scope) {
		loop := s.Nest("counting")
		v := iterate.NewVariable[int](loop)
		v.FailAfter(2)
		zero := demo.InputOf(s, demo.Epochs[int]{{0: +1}})
		v.Set(differential.Map(v.Collection(), func(n int) int { return n + 1 }).Concat(zero.Enter(loop)))
	})
	// Output: error: scope "counting" did not converge in 2 iterations: the count of 2 changes by +1 at time (0, 2)
}
