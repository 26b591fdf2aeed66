package differential_test

import (
	"fmt"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/internal/testkit/demo"
	"github.com/gyre-dataflow/gyre/timely"
)

func ExampleJoin() {
	demo.Run(func(s *timely.Scope) {
		ferries := demo.InputOf(s, demo.Epochs[differential.Pair[string, string]]{{{"Oban", "Coll"}: +1, {"Oban", "Mull"}: +1}})
		weather := demo.InputOf(s, demo.Epochs[differential.Pair[string, string]]{{{"Uig", "gale"}: +1}, {{"Oban", "fog"}: +1}})
		demo.PrintChanges(differential.Join(ferries, weather, func(port, island, sky string) string {
			return port + " to " + island + ": " + sky
		}))
	})
	// Output:
	// (1) +1 Oban to Coll: fog
	// (1) +1 Oban to Mull: fog
}

// It matters only whether a key is there, not how often.
func ExampleSemijoin() {
	demo.Run(func(s *timely.Scope) {
		ferries := demo.InputOf(s, demo.Epochs[differential.Pair[string, string]]{{{"Oban", "Mull"}: +1, {"Uig", "Harris"}: +1}})
		open := demo.InputOf(s, demo.Epochs[string]{{"Oban": +2}, {"Oban": -1}, {"Oban": -1}})
		demo.PrintChanges(differential.Semijoin(ferries, open))
	})
	// Output:
	// (0) +1 {Oban Mull}
	// (2) -1 {Oban Mull}
}

func ExampleAntijoin() {
	demo.Run(func(s *timely.Scope) {
		ferries := demo.InputOf(s, demo.Epochs[differential.Pair[string, string]]{{{"Oban", "Mull"}: +1, {"Uig", "Harris"}: +1}})
		closed := demo.InputOf(s, demo.Epochs[string]{{"Uig": +2}, {"Uig": -2}})
		demo.PrintChanges(differential.Antijoin(ferries, closed))
	})
	// Output:
	// (0) +1 {Oban Mull}
	// (1) +1 {Uig Harris}
}

func ExampleLeftJoin() {
	demo.Run(func(s *timely.Scope) {
		ferries := demo.InputOf(s, demo.Epochs[differential.Pair[string, string]]{{{"Oban", "Mull"}: +1}})
		piers := demo.InputOf(s, demo.Epochs[differential.Pair[string, int]]{{}, {{"Oban", 2}: +1}})
		demo.PrintChanges(differential.LeftJoin(ferries, piers, func(_, island string, pier differential.Maybe[int]) string {
			if !pier.OK {
				return island + " has no pier yet"
			}
			return fmt.Sprint(island, " from pier ", pier.Val)
		}))
	})
	// Output:
	// (0) +1 Mull has no pier yet
	// (1) +1 Mull from pier 2
	// (1) -1 Mull has no pier yet
}

func ExampleFullJoin() {
	demo.Run(func(s *timely.Scope) {
		ordered := demo.InputOf(s, demo.Epochs[differential.Pair[string, int]]{{{"nails", 50}: +1, {"rope", 3}: +1}})
		arrived := demo.InputOf(s, demo.Epochs[differential.Pair[string, int]]{{{"rope", 2}: +1, {"tar", 1}: +1}})
		demo.PrintChanges(differential.FullJoin(ordered, arrived, func(item string, want, got differential.Maybe[int]) string {
			return fmt.Sprint(item, " ", want, got)
		}))
	})
	// Output:
	// (0) +1 nails {true 50} {false 0}
	// (0) +1 rope {true 3} {true 2}
	// (0) +1 tar {false 0} {true 1}
}

// Min and Max both read the index that Arrange builds.
func ExampleArrange() {
	demo.Run(func(s *timely.Scope) {
		depths := differential.Arrange(demo.InputOf(s, demo.Epochs[differential.Pair[string, int]]{
			{{"bay", 4}: +1, {"bay", 9}: +1},
		}))
		demo.PrintChanges(differential.Min(depths).Concat(differential.Max(depths)))
	})
	// Output:
	// (0) +1 {bay 4}
	// (0) +1 {bay 9}
}
