package differential_test

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/internal/testkit/demo"
	"github.com/gyre-dataflow/gyre/timely"
)

// Each line of output is a time, a difference and a record.
func ExampleMap() {
	demo.Run(func(s *timely.Scope) {
		words := demo.InputOf(s, demo.Epochs[string]{{"ebb": +1, "flow": +1, "tide": +1}, {"tide": -1}})
		demo.PrintChanges(differential.Map(words, func(word string) int { return len(word) }))
	})
	// Output:
	// (0) +1 3
	// (0) +2 4
	// (1) -1 4
}

func ExampleFlatMap() {
	demo.Run(func(s *timely.Scope) {
		lines := demo.InputOf(s, demo.Epochs[string]{{"high tide": +1}, {"high tide": -1, "low tide": +1}})
		demo.PrintChanges(differential.FlatMap(lines, func(line string, emit func(string)) {
			for word := range strings.FieldsSeq(line) {
				emit(word)
			}
		}))
	})
	// Output:
	// (0) +1 high
	// (0) +1 tide
	// (1) -1 high
	// (1) +1 low
}

func ExampleExplode() {
	demo.Run(func(s *timely.Scope) {
		type crate = differential.Pair[string, int64]
		crates := demo.InputOf(s, demo.Epochs[crate]{{{"nails", 5000}: +2}, {{"nails", 5000}: -1}})
		demo.PrintChanges(differential.Explode(crates, func(c crate, emit func(string, int64)) { emit(c.Key, c.Val) }))
	})
	// Output:
	// (0) +10000 nails
	// (1) -5000 nails
}

func ExampleKeys() {
	demo.Run(func(s *timely.Scope) {
		ferries := demo.InputOf(s, demo.Epochs[differential.Pair[string, string]]{{{"Oban", "Mull"}: +1, {"Oban", "Coll"}: +1}})
		demo.PrintChanges(differential.Keys(ferries))
	})
	// Output: (0) +2 Oban
}

func ExampleCollection_Filter() {
	demo.Run(func(s *timely.Scope) {
		depths := demo.InputOf(s, demo.Epochs[int]{{3: +1, 12: +1}, {3: -1}, {12: -1}})
		demo.PrintChanges(depths.Filter(func(depth int) bool { return depth > 10 }))
	})
	// Output:
	// (0) +1 12
	// (2) -1 12
}

func ExampleCollection_Concat() {
	demo.Run(func(s *timely.Scope) {
		north := demo.InputOf(s, demo.Epochs[string]{{"cod": +1}})
		south := demo.InputOf(s, demo.Epochs[string]{{"cod": +2}, {"hake": +1}})
		demo.PrintChanges(north.Concat(south))
	})
	// Output:
	// (0) +3 cod
	// (1) +1 hake
}

func ExampleCollection_Negate() {
	demo.Run(func(s *timely.Scope) {
		caught := demo.InputOf(s, demo.Epochs[string]{{"cod": +5}})
		sold := demo.InputOf(s, demo.Epochs[string]{{"cod": +2}, {"cod": +3}})
		demo.PrintChanges(caught.Concat(sold.Negate()))
	})
	// Output:
	// (0) +3 cod
	// (1) -3 cod
}

func ExampleCollection_Inspect() {
	demo.Run(func(s *timely.Scope) {
		demo.InputOf(s, demo.Epochs[string]{{}, {"cod": +2}}).Inspect(func(u differential.Update[string]) {
			fmt.Printf("%+v\n", u)
		})
	})
	// Output: {Record:cod Time:(1) Diff:2}
}

// Four updates become one: two add up, and two cancel.
func ExampleCollection_Consolidate() {
	demo.Run(func(s *timely.Scope) {
		words := demo.InputOf(s, demo.Epochs[string]{{"ebb": +1, "EBB": +1, "flow": +1, "FLOW": -1}})
		differential.Map(words, strings.ToLower).Consolidate().Inspect(func(u differential.Update[string]) {
			fmt.Println(u.Record, u.Diff)
		})
	})
	// Output: ebb 2
}

func ExampleUpdates() {
	demo.Run(func(s *timely.Scope) {
		fish := demo.InputOf(s, demo.Epochs[string]{{"cod": +2}, {"cod": -1}})
		differential.Updates(fish).
			Filter(func(u differential.Update[string]) bool { return u.Diff < 0 }).
			Inspect(func(_ timely.Time, u differential.Update[string]) { fmt.Println(u.Record, "removed at", u.Time) })
	})
	// Output: cod removed at (1)
}

// Subtracting a delayed copy makes a sliding window: each record stays for two epochs.
func ExampleCollection_Delay() {
	demo.Run(func(s *timely.Scope) {
		warnings := demo.InputOf(s, demo.Epochs[string]{{"gale": +1}, {"fog": +1}})
		expired := warnings.Delay(func(t timely.Time, _ string) timely.Time { return timely.Time{t.Epoch() + 2} })
		demo.PrintChanges(warnings.Concat(expired.Negate()))
	})
	// Output:
	// (0) +1 gale
	// (1) +1 fog
	// (2) -1 gale
	// (3) -1 fog
}

// The result stays as it was in epoch 1.
func ExampleCollection_FilterTimes() {
	demo.Run(func(s *timely.Scope) {
		warnings := demo.InputOf(s, demo.Epochs[string]{{"gale": +1}, {"fog": +1}, {"gale": -1}})
		demo.PrintChanges(warnings.FilterTimes(func(t timely.Time) bool { return t.Epoch() <= 1 }))
	})
	// Output:
	// (0) +1 gale
	// (1) +1 fog
}

func ExampleCollection_AssertEmpty() {
	demo.Run(func(s *timely.Scope) {
		depths := demo.InputOf(s, demo.Epochs[int]{{12: +1}, {-3: +1}})
		depths.Filter(func(depth int) bool { return depth < 0 }).AssertEmpty("negative depth")
	})
	// Output: error: negative depth: the count of -3 changes by +1 at time (1)
}

func ExampleCollection_AssertEqual() {
	demo.Run(func(s *timely.Scope) {
		ports := demo.InputOf(s, demo.Epochs[string]{{"Oban": +1}, {"Oban": +2}})
		ports.AssertEqual(ports.Distinct(), "duplicate port")
	})
	// Output: error: duplicate port: the count of Oban changes by +2 at time (1)
}

func ExampleValues() {
	demo.Run(func(s *timely.Scope) {
		demo.PrintChanges(differential.Values(demo.InputOf(s, demo.Epochs[differential.Pair[string, int]]{{{"Mull", 2}: +1, {"Iona", 2}: +1}})))
	})
	// Output: (0) +2 2
}

func ExampleSwap() {
	demo.Run(func(s *timely.Scope) {
		demo.PrintChanges(differential.Swap(demo.InputOf(s, demo.Epochs[differential.Pair[string, int]]{{differential.PairOf("Mull", 2): +1}})))
	})
	// Output: (0) +1 {2 Mull}
}

func ExampleFromStream() {
	demo.Run(func(s *timely.Scope) {
		demo.PrintChanges(differential.FromStream(timely.FromSeq(s, strings.FieldsSeq("ebb flow ebb"))))
	})
	// Output:
	// (0) +2 ebb
	// (0) +1 flow
}

// Each reading counts from its epoch, for two epochs.
func ExampleFromUpdates() {
	demo.Run(func(s *timely.Scope) {
		readings := timely.FromSeq(s, slices.Values([]uint64{3}))
		demo.PrintChanges(differential.FromUpdates(timely.FlatMap(readings, func(epoch uint64, emit func(differential.Update[string])) {
			emit(differential.Update[string]{Record: "gale", Time: timely.Time{epoch}, Diff: +1})
			emit(differential.Update[string]{Record: "gale", Time: timely.Time{epoch + 2}, Diff: -1})
		})))
	})
	// Output:
	// (3) +1 gale
	// (5) -1 gale
}

func ExampleOnce() {
	type lengthsTag struct{}
	lengths := func(words *differential.Collection[string]) *differential.Collection[int] {
		return differential.Once[lengthsTag](words, func(words *differential.Collection[string]) *differential.Collection[int] {
			return differential.Map(words, func(word string) int { return len(word) })
		})
	}
	demo.Run(func(s *timely.Scope) {
		words := demo.InputOf(s, demo.Epochs[string]{{"tide": +1}})
		first, second := lengths(words), lengths(words)
		fmt.Println(first == second)
	})
	// Output: true
}
