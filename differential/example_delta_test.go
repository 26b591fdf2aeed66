package differential_test

import (
	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/internal/testkit/demo"
	"github.com/gyre-dataflow/gyre/timely"
)

// One input's delta is only its part of a join. Here each order meets the price of its time,
// and a later price does not revise it.
func ExampleDeltaOf() {
	demo.Run(func(s *timely.Scope) {
		type price = differential.Pair[string, int]
		orders := demo.InputOf(s, demo.Epochs[string]{{}, {"rope": +1}, {}, {"rope": +1}})
		prices := demo.InputOf(s, demo.Epochs[price]{{{"rope", 5}: +1}, {}, {{"rope", 5}: -1, {"rope", 7}: +1}})
		billed := differential.DeltaJoin(differential.DeltaOf(orders, 1), prices, 0,
			func(item string) string { return item },
			func(item string, cost int) price { return price{item, cost} })
		demo.PrintChanges(billed.OneSided())
	})
	// Output:
	// (1) +1 {rope 5}
	// (3) +1 {rope 7}
}

// The parts add up to the whole join. Changes made at the same time meet exactly once.
func ExampleDelta_Collection() {
	demo.Run(func(s *timely.Scope) {
		type fact = differential.Pair[string, string]
		ferries := demo.InputOf(s, demo.Epochs[fact]{{{"Oban", "Mull"}: +1}, {{"Oban", "Coll"}: +1}})
		weather := demo.InputOf(s, demo.Epochs[fact]{{{"Oban", "fog"}: +1}})
		port := func(f fact) string { return f.Key }
		byFerry := differential.DeltaJoin(differential.DeltaOf(ferries, 0), weather, 1, port,
			func(f fact, sky string) fact { return fact{f.Val, sky} })
		byWeather := differential.DeltaJoin(differential.DeltaOf(weather, 1), ferries, 0, port,
			func(w fact, island string) fact { return fact{island, w.Val} })
		demo.PrintChanges(byFerry.Collection().Concat(byWeather.Collection()))
	})
	// Output:
	// (0) +1 {Mull fog}
	// (1) +1 {Coll fog}
}

// A three-way join that stores only its inputs: the changes of each go through the other two.
func ExampleDeltaJoin() {
	demo.Run(func(s *timely.Scope) {
		type fact = differential.Pair[string, string]
		ferries := demo.InputOf(s, demo.Epochs[fact]{{{"Oban", "Mull"}: +1}})
		weather := demo.InputOf(s, demo.Epochs[fact]{{{"Oban", "fog"}: +1}})
		tides := demo.InputOf(s, demo.Epochs[fact]{{{"Oban", "high"}: +1}, {{"Oban", "high"}: -1, {"Oban", "low"}: +1}})
		inputs := []*differential.Collection[fact]{ferries, weather, tides}

		type row = differential.Pair[string, [3]string] // a port, and its value in each input
		var parts []*differential.Collection[row]
		for i, input := range inputs {
			rows := differential.DeltaOf(differential.Map(input, func(f fact) row {
				r := row{Key: f.Key}
				r.Val[i] = f.Val
				return r
			}), i)
			for j, other := range inputs {
				if j != i {
					rows = differential.DeltaJoin(rows, other, j,
						func(r row) string { return r.Key },
						func(r row, val string) row { r.Val[j] = val; return r })
				}
			}
			parts = append(parts, rows.Collection())
		}
		demo.PrintChanges(parts[0].Concat(parts[1:]...))
	})
	// Output:
	// (0) +1 {Oban [Mull fog high]}
	// (1) -1 {Oban [Mull fog high]}
	// (1) +1 {Oban [Mull fog low]}
}

// A triangle is links from a to b, b to c and a to c. A change to any of the three is extended
// by the vertex that the other two agree on.
func ExampleExtend() {
	demo.Run(func(s *timely.Scope) {
		type link = differential.Pair[int, int]
		type found = differential.Pair[link, int]
		const ab, bc, ac = 0, 1, 2
		forward := demo.InputOf(s, demo.Epochs[link]{{{1, 2}: +1, {2, 3}: +1, {1, 3}: +1, {3, 4}: +1}, {{2, 4}: +1}, {{1, 2}: -1}})
		reverse := differential.Map(forward, func(l link) link { return link{l.Val, l.Key} })
		src, dst := func(l link) int { return l.Key }, func(l link) int { return l.Val }

		findC := differential.Extend(differential.DeltaOf(forward, ab),
			differential.NewExtender(forward, bc, dst), differential.NewExtender(forward, ac, src))
		findA := differential.Extend(differential.DeltaOf(forward, bc),
			differential.NewExtender(reverse, ab, src), differential.NewExtender(reverse, ac, dst))
		findB := differential.Extend(differential.DeltaOf(forward, ac),
			differential.NewExtender(forward, ab, src), differential.NewExtender(reverse, bc, dst))

		demo.PrintChanges(differential.Map(findC.Collection(), func(f found) [3]int { return [3]int{f.Key.Key, f.Key.Val, f.Val} }).Concat(
			differential.Map(findA.Collection(), func(f found) [3]int { return [3]int{f.Val, f.Key.Key, f.Key.Val} }),
			differential.Map(findB.Collection(), func(f found) [3]int { return [3]int{f.Key.Key, f.Val, f.Key.Val} })))
	})
	// Output:
	// (0) +1 [1 2 3]
	// (1) +1 [2 3 4]
	// (2) -1 [1 2 3]
}

// An order keeps the price that it met, and one that met none is lost.
func ExampleDelta_OneSided() {
	demo.Run(func(s *timely.Scope) {
		type price = differential.Pair[string, int]
		orders := demo.InputOf(s, demo.Epochs[string]{{"tar": +1, "rope": +1}})
		prices := demo.InputOf(s, demo.Epochs[price]{{{"rope", 5}: +1}, {{"rope", 5}: -1, {"tar", 2}: +1}})
		billed := differential.DeltaJoin(differential.DeltaOf(orders, 1), prices, 0,
			func(item string) string { return item },
			func(item string, cost int) price { return price{item, cost} })
		demo.PrintChanges(billed.OneSided())
	})
	// Output:
	// (0) +1 {rope 5}
}
