package differential_test

import (
	"context"
	"fmt"
	"log"
	"maps"
	"slices"
	"strings"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/internal/testkit/demo"
	"github.com/gyre-dataflow/gyre/timely"
)

func ExampleRun() {
	words := differential.NewTable[string]("words")
	counts := differential.NewView[differential.Pair[string, int64]]("counts")
	build := func(s *timely.Scope) { counts.Show(differential.Count(words.In(s))) }

	ctx := context.Background()
	err := differential.Run(ctx, timely.Config{}, build, func(flow *differential.Flow) error {
		for _, line := range []string{"ebb and flow", "and ebb"} {
			tx := flow.Begin()
			for word := range strings.FieldsSeq(line) {
				words.Insert(tx, word)
			}
			if err := tx.Commit(ctx); err != nil {
				return err
			}
			fmt.Println(slices.Collect(counts.All()))
		}
		return nil
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output:
	// [{and 1} {ebb 1} {flow 1}]
	// [{and 2} {ebb 2} {flow 1}]
}

func ExampleTable() {
	fish, stock := differential.NewTable[string]("fish"), differential.NewView[string]("stock")
	build := func(s *timely.Scope) { stock.Show(fish.In(s)) }

	demo.Flow(build, func(ctx context.Context, flow *differential.Flow) error {
		tx := flow.Begin()
		fish.Insert(tx, "eel")
		fish.Update(tx, "cod", +3)
		fish.Remove(tx, "cod")
		if err := tx.Commit(ctx); err != nil {
			return err
		}
		fmt.Println(maps.Collect(stock.Now().Counts()))
		return nil
	})
	// Output: map[cod:2 eel:1]
}

// Every call gives the same contents.
func ExampleTable_In() {
	fish, doubled := differential.NewTable[string]("fish"), differential.NewView[string]("doubled")
	build := func(s *timely.Scope) { doubled.Show(fish.In(s).Concat(fish.In(s))) }

	demo.Flow(build, func(ctx context.Context, flow *differential.Flow) error {
		tx := flow.Begin()
		fish.Insert(tx, "cod")
		if err := tx.Commit(ctx); err != nil {
			return err
		}
		fmt.Println(doubled.Now().Count("cod"))
		return nil
	})
	// Output: 2
}

func ExampleKeyedTable() {
	weather := differential.NewKeyedTable[string, string]("weather")
	report := differential.NewView[differential.Pair[string, string]]("report")
	build := func(s *timely.Scope) { report.Show(weather.In(s)) }

	demo.Flow(build, func(ctx context.Context, flow *differential.Flow) error {
		tx := flow.Begin()
		weather.Set(tx, "Oban", "fog")
		weather.Set(tx, "Uig", "gale")
		if err := tx.Commit(ctx); err != nil {
			return err
		}
		fmt.Println(slices.Collect(report.All()))

		tx = flow.Begin()
		weather.Set(tx, "Oban", "rain")
		weather.Delete(tx, "Uig")
		if err := tx.Commit(ctx); err != nil {
			return err
		}
		fmt.Println(slices.Collect(report.All()))
		return nil
	})
	// Output:
	// [{Oban fog} {Uig gale}]
	// [{Oban rain}]
}

// The collection has one pair for each key.
func ExampleKeyedTable_In() {
	weather, ports := differential.NewKeyedTable[string, string]("weather"), differential.NewView[string]("ports")
	build := func(s *timely.Scope) { ports.Show(differential.Keys(weather.In(s))) }

	demo.Flow(build, func(ctx context.Context, flow *differential.Flow) error {
		tx := flow.Begin()
		weather.Set(tx, "Oban", "fog")
		weather.Set(tx, "Oban", "rain")
		if err := tx.Commit(ctx); err != nil {
			return err
		}
		fmt.Println(ports.Now().Count("Oban"))
		return nil
	})
	// Output: 1
}

// Writes have no effect until they are committed.
func ExampleTx_Commit() {
	fish, stock := differential.NewTable[string]("fish"), differential.NewView[string]("stock")
	build := func(s *timely.Scope) { stock.Show(fish.In(s)) }

	demo.Flow(build, func(ctx context.Context, flow *differential.Flow) error {
		abandoned, tx := flow.Begin(), flow.Begin()
		fish.Insert(abandoned, "eel")
		fish.Insert(tx, "cod")
		fmt.Println(slices.Collect(stock.All()))
		if err := tx.Commit(ctx); err != nil {
			return err
		}
		fmt.Println(slices.Collect(stock.All()))
		return nil
	})
	// Output:
	// []
	// [cod]
}

// Many transactions are under way at once, and the program waits only for the last.
func ExampleTx_Submit() {
	fish, stock := differential.NewTable[string]("fish"), differential.NewView[string]("stock")
	build := func(s *timely.Scope) { stock.Show(fish.In(s)) }

	demo.Flow(build, func(ctx context.Context, flow *differential.Flow) error {
		var last uint64
		for range 100 {
			tx := flow.Begin()
			fish.Insert(tx, "cod")
			epoch, err := tx.Submit(ctx)
			if err != nil {
				return err
			}
			last = epoch
		}
		if err := flow.Await(ctx, last); err != nil {
			return err
		}
		fmt.Println(stock.Now().Count("cod"), "cod in epoch", last)
		return nil
	})
	// Output: 100 cod in epoch 100
}

// Contents that have been read never change.
func ExampleView_Now() {
	fish, stock := differential.NewTable[string]("fish"), differential.NewView[string]("stock")
	build := func(s *timely.Scope) { stock.Show(fish.In(s)) }

	demo.Flow(build, func(ctx context.Context, flow *differential.Flow) error {
		before := stock.Now()
		tx := flow.Begin()
		fish.Insert(tx, "cod")
		if err := tx.Commit(ctx); err != nil {
			return err
		}
		fmt.Println(before.Len(), stock.Now().Len())
		return nil
	})
	// Output: 0 1
}

// All leaves out a record whose count is negative. Counts and Len do not.
func ExampleContents() {
	fish, stock := differential.NewTable[string]("fish"), differential.NewView[string]("stock")
	build := func(s *timely.Scope) { stock.Show(fish.In(s)) }

	demo.Flow(build, func(ctx context.Context, flow *differential.Flow) error {
		tx := flow.Begin()
		fish.Update(tx, "cod", +2)
		fish.Update(tx, "eel", -1)
		if err := tx.Commit(ctx); err != nil {
			return err
		}
		contents := stock.Now()
		fmt.Println(slices.Collect(contents.All()), maps.Collect(contents.Counts()))
		fmt.Println(contents.Len(), contents.Count("hake"))
		return nil
	})
	// Output:
	// [cod] map[cod:2 eel:-1]
	// 2 0
}

// A snapshot holds every view as of one epoch, whatever is committed later.
func ExampleFlow_Snapshot() {
	fish := differential.NewTable[string]("fish")
	stock, kinds := differential.NewView[string]("stock"), differential.NewView[string]("kinds")
	build := func(s *timely.Scope) {
		stock.Show(fish.In(s))
		kinds.Show(fish.In(s).Distinct())
	}

	demo.Flow(build, func(ctx context.Context, flow *differential.Flow) error {
		snapshots := []*differential.Snapshot{flow.Snapshot()}
		for range 2 {
			tx := flow.Begin()
			fish.Insert(tx, "cod")
			if err := tx.Commit(ctx); err != nil {
				return err
			}
			snapshots = append(snapshots, flow.Snapshot())
		}
		for _, s := range snapshots {
			fmt.Printf("epoch %d: stock %d, kinds %d\n", s.Epoch(), stock.At(s).Count("cod"), kinds.At(s).Len())
		}
		return nil
	})
	// Output:
	// epoch 0: stock 0, kinds 0
	// epoch 1: stock 1, kinds 1
	// epoch 2: stock 2, kinds 1
}

func ExampleLookup() {
	type ferry = differential.Pair[string, string]
	ferries, timetable := differential.NewTable[ferry]("ferries"), differential.NewView[ferry]("timetable")
	build := func(s *timely.Scope) { timetable.Show(ferries.In(s)) }

	demo.Flow(build, func(ctx context.Context, flow *differential.Flow) error {
		tx := flow.Begin()
		for _, f := range []ferry{{"Oban", "Mull"}, {"Uig", "Harris"}, {"Oban", "Coll"}} {
			ferries.Insert(tx, f)
		}
		if err := tx.Commit(ctx); err != nil {
			return err
		}
		fmt.Println(differential.Lookup(timetable.Now(), "Oban"))
		return nil
	})
	// Output: [Coll Mull]
}

func ExampleView_Subscribe() {
	fish, stock := differential.NewTable[string]("fish"), differential.NewView[string]("stock")
	build := func(s *timely.Scope) { stock.Show(fish.In(s)) }

	demo.Flow(build, func(ctx context.Context, flow *differential.Flow) error {
		changes, err := stock.Subscribe(flow)
		if err != nil {
			return err
		}
		defer changes.Close()

		for _, diff := range []int64{+3, -1} {
			tx := flow.Begin()
			fish.Update(tx, "cod", diff)
			if _, err := tx.Submit(ctx); err != nil {
				return err
			}
		}
		for range 2 {
			updates, err := changes.Next(ctx)
			if err != nil {
				return err
			}
			fmt.Printf("%+v\n", updates)
		}
		return nil
	})
	// Output:
	// [{Record:cod Time:(1) Diff:3}]
	// [{Record:cod Time:(2) Diff:-1}]
}
