package differential_test

import (
	"fmt"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/internal/testkit/demo"
	"github.com/gyre-dataflow/gyre/timely"
)

// The program chooses the times, and steps the worker until a probe shows that one is complete.
func ExampleInput() {
	demo.Worker(func(w *timely.Worker) error {
		var fish *differential.Input[string]
		var probe *timely.Probe
		w.Dataflow(func(s *timely.Scope) {
			fish = differential.NewInput[string](s)
			probe = fish.Collection().Consolidate().
				Inspect(func(u differential.Update[string]) { fmt.Println(u.Time, u.Diff, u.Record) }).
				Probe()
		})

		fish.Insert("cod")
		fish.Update("cod", +2)
		fish.AdvanceTo(timely.Time{1})
		if err := w.Await(probe, timely.Time{0}); err != nil {
			return err
		}
		fmt.Println("epoch 0 is complete")
		fish.Remove("cod")
		return nil
	})
	// Output:
	// (0) 3 cod
	// epoch 0 is complete
	// (1) -1 cod
}

func ExampleInput_Collection() {
	demo.Run(func(s *timely.Scope) {
		fish := differential.NewInput[string](s)
		demo.PrintChanges(fish.Collection())
		fish.Insert("cod")
		fish.Remove("eel")
	})
	// Output:
	// (0) +1 cod
	// (0) -1 eel
}

func ExampleInput_UpdateAt() {
	demo.Run(func(s *timely.Scope) {
		warnings := differential.NewInput[string](s)
		demo.PrintChanges(warnings.Collection())
		warnings.UpdateAt("gale", timely.Time{5}, -1)
		warnings.UpdateAt("gale", timely.Time{2}, +1)
	})
	// Output:
	// (2) +1 gale
	// (5) -1 gale
}

func ExampleKeyedInput() {
	demo.Run(func(s *timely.Scope) {
		weather := differential.NewKeyedInput[string, string](s)
		demo.PrintChanges(weather.Collection())
		weather.Set("Oban", "fog")
		weather.AdvanceTo(timely.Time{1})
		weather.Set("Oban", "rain")
		weather.AdvanceTo(timely.Time{2})
		weather.Delete("Oban")
	})
	// Output:
	// (0) +1 {Oban fog}
	// (1) -1 {Oban fog}
	// (1) +1 {Oban rain}
	// (2) -1 {Oban rain}
}

// The collection shows only the last of an epoch's changes to a key.
func ExampleKeyedInput_Collection() {
	demo.Run(func(s *timely.Scope) {
		weather := differential.NewKeyedInput[string, string](s)
		demo.PrintChanges(weather.Collection())
		weather.Set("Oban", "rain")
		weather.Set("Oban", "fog")
		weather.Delete("Uig")
	})
	// Output: (0) +1 {Oban fog}
}

// A second dataflow looks a key up in the first one's index.
func ExampleShare() {
	demo.Worker(func(w *timely.Worker) error {
		var depths *differential.Shared[string, int]
		w.Dataflow(func(s *timely.Scope) {
			depths = differential.Share(demo.InputOf(s, demo.Epochs[differential.Pair[string, int]]{{{"bay", 4}: +1, {"firth", 30}: +1}}))
		})
		defer depths.Close()

		w.Dataflow(func(s *timely.Scope) {
			wanted := demo.InputOf(s, demo.Epochs[string]{{"firth": +1}})
			demo.PrintChanges(differential.Semijoin(depths.Import(s, timely.Time{0}), wanted))
		})
		return nil
	})
	// Output: (0) +1 {firth 30}
}

// All that happened up to epoch 1 arrives as one change, and later changes follow.
func ExampleShared_Import() {
	demo.Worker(func(w *timely.Worker) error {
		var weather *differential.Shared[string, string]
		w.Dataflow(func(s *timely.Scope) {
			weather = differential.Share(demo.InputOf(s, demo.Epochs[differential.Pair[string, string]]{
				{{"Oban", "fog"}: +1, {"Uig", "gale"}: +1},
				{{"Oban", "fog"}: -1},
				{{"Oban", "rain"}: +1},
			}))
		})
		defer weather.Close()

		w.Dataflow(func(s *timely.Scope) { demo.PrintChanges(weather.Import(s, timely.Time{1})) })
		return nil
	})
	// Output:
	// (1) +1 {Uig gale}
	// (2) +1 {Oban rain}
}

// Without KeepFrom, epoch 1 could not be imported once epoch 2 was complete.
func ExampleShared_KeepFrom() {
	demo.Worker(func(w *timely.Worker) error {
		var weather *differential.KeyedInput[string, string]
		var shared *differential.Shared[string, string]
		var probe *timely.Probe
		w.Dataflow(func(s *timely.Scope) {
			weather = differential.NewKeyedInput[string, string](s)
			shared, probe = differential.Share(weather.Collection()), weather.Collection().Probe()
		})
		defer shared.Close()
		shared.KeepFrom(timely.Time{1})

		for _, sky := range []string{"fog", "gale", "rain"} {
			weather.Set("Oban", sky)
			weather.AdvanceTo(timely.Time{weather.Time().Epoch() + 1})
		}
		if err := w.Await(probe, timely.Time{2}); err != nil {
			return err
		}
		w.Dataflow(func(s *timely.Scope) { demo.PrintChanges(shared.Import(s, timely.Time{1})) })
		return nil
	})
	// Output:
	// (1) +1 {Oban gale}
	// (2) -1 {Oban gale}
	// (2) +1 {Oban rain}
}
