package rel_test

import (
	"runtime"
	"testing"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/internal/rel"
	"github.com/gyre-dataflow/gyre/timely"
)

// The workload joins 1.5 million orders with 200,000 customers, and counts the orders of each of a thousand regions.
const orderCount, customerCount, regionCount = 1_500_000, 200_000, 1000

func orderAt(i int) (customer, id int64) {
	return int64(uint32(i) * 2654435761 % customerCount), int64(i)
}

func customerAt(i int) (id, region int64) { return int64(i), int64(i * 7919 % regionCount) }

// A workload builds the dataflow, and returns its counts and what feeds it epoch 0.
type workload func(*timely.Scope) (counts *rel.Collection, load func())

func inColumns(s *timely.Scope) (*rel.Collection, func()) {
	of := must(rel.NewColumnar(integer, integer))
	orders, customers := rel.NewInput(s, "Orders", of), rel.NewInput(s, "Customers", of)
	load := func(in *rel.Input, n int, at func(int) (int64, int64)) {
		data := of.NewColumns()
		for lo := 0; lo < n; lo += data.Len {
			data.Reset()
			data.Len = min(rel.ChunkRows, n-lo)
			keys, vals := data.Fields[0].Values().Extend(data.Len), data.Fields[1].Values().Extend(data.Len)
			for i := range keys {
				key, val := at(lo + i)
				keys[i], vals[i] = uint64(key), uint64(val)
			}
			in.Update(data, 1)
		}
		in.AdvanceTo(timely.Time{1})
	}
	return orders.Collection().KeyBy(0).Join(customers.Collection().KeyBy(0), 2).CountBy(0), func() {
		load(orders, orderCount, orderAt)
		load(customers, customerCount, customerAt)
	}
}

func inGoValues(s *timely.Scope) (*rel.Collection, func()) {
	type pair = differential.Pair[int64, int64]
	orders, customers := differential.NewInput[pair](s), differential.NewInput[pair](s)
	load := func(in *differential.Input[pair], n int, at func(int) (int64, int64)) {
		for i := range n {
			key, val := at(i)
			in.Insert(pair{Key: key, Val: val})
		}
		in.AdvanceTo(timely.Time{1})
	}
	regions := differential.Join(orders.Collection(), customers.Collection(), func(_, _, region int64) int64 { return region })
	return (*rel.Collection)(differential.Count(regions)), func() {
		load(orders, orderCount, orderAt)
		load(customers, customerCount, customerAt)
	}
}

func liveBytes() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // The second empties the pools of scratch space.
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

// BenchmarkJoinAndCount also reports the memory that the dataflow holds once it has its result.
func BenchmarkJoinAndCount(b *testing.B) {
	b.Run("columns", func(b *testing.B) { benchmark(b, inColumns) })
	b.Run("generic", func(b *testing.B) { benchmark(b, inGoValues) })
}

func benchmark(b *testing.B, build workload) {
	b.Helper()
	b.ReportAllocs()
	before, held := liveBytes(), 0.0
	for b.Loop() {
		groups := 0
		err := timely.Run(b.Context(), timely.Config{Workers: 1}, func(w *timely.Worker) error {
			var probe *timely.Probe
			var load func()
			w.Dataflow(func(s *timely.Scope) {
				var counts *rel.Collection
				counts, load = build(s)
				probe = counts.Derive("Tally", counts.Type(), func(in *rel.Chunk, _ func(rel.Chunk)) { groups += in.Len() }).Updates().Probe()
			})
			load()
			err := w.Await(probe, timely.Time{})
			b.StopTimer()
			held = liveBytes() - before
			b.StartTimer()
			return err
		})
		if err != nil || groups != regionCount {
			b.Fatalf("counted %d regions: %v", groups, err)
		}
	}
	b.ReportMetric(held/(1<<20), "live-MiB")
}
