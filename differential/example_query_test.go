package differential_test

import (
	"context"
	"fmt"
	"slices"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/internal/testkit/demo"
	"github.com/gyre-dataflow/gyre/timely"
)

// A view is added while the program runs, follows later transactions, and is dropped.
func ExampleQuery() {
	fish, longer := differential.NewTable[string]("fish"), differential.NewQuery[int, string]("longer than")
	build := func(s *timely.Scope) {
		fish.In(s)
		longer.Define(s, func(s *timely.Scope, letters int) *differential.Collection[string] {
			return fish.In(s).Filter(func(name string) bool { return len(name) > letters })
		})
	}

	demo.Flow(build, func(ctx context.Context, flow *differential.Flow) error {
		tx := flow.Begin()
		fish.Insert(tx, "cod")
		fish.Insert(tx, "hake")
		if err := tx.Commit(ctx); err != nil {
			return err
		}
		long, err := longer.Add(ctx, flow, "long", 3)
		if err != nil {
			return err
		}
		fmt.Println(slices.Collect(long.All()))

		tx = flow.Begin()
		fish.Insert(tx, "bream")
		if err := tx.Commit(ctx); err != nil {
			return err
		}
		fmt.Println(slices.Collect(long.All()), "after transaction", tx.Epoch())
		return flow.Drop(ctx, "long")
	})
	// Output:
	// [hake]
	// [bream hake] after transaction 2
}

// Every view of the query looks its port up in the one index.
func ExampleIndex_In() {
	type ferry = differential.Pair[string, string]
	ferries, byPort := differential.NewTable[ferry]("ferries"), differential.NewIndex[string, string]("ferries by port")
	from := differential.NewQuery[string, string]("islands from")
	build := func(s *timely.Scope) {
		byPort.Export(ferries.In(s))
		from.Define(s, func(s *timely.Scope, port string) *differential.Collection[string] {
			return differential.Values(differential.Semijoin(byPort.In(s), differential.Constant(s, port)))
		})
	}

	demo.Flow(build, func(ctx context.Context, flow *differential.Flow) error {
		tx := flow.Begin()
		for _, f := range []ferry{{"Oban", "Mull"}, {"Oban", "Coll"}, {"Mallaig", "Rum"}} {
			ferries.Insert(tx, f)
		}
		if err := tx.Commit(ctx); err != nil {
			return err
		}
		islands, err := from.Add(ctx, flow, "from Oban", "Oban")
		if err != nil {
			return err
		}
		fmt.Println(slices.Collect(islands.All()))
		return nil
	})
	// Output:
	// [Coll Mull]
}

func ExampleConstant() {
	demo.Run(func(s *timely.Scope) { demo.PrintChanges(differential.Constant(s, "cod", "eel", "cod")) })
	// Output:
	// (0) +2 cod
	// (0) +1 eel
}
