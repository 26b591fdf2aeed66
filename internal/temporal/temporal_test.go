package temporal_test

import (
	"encoding/binary"
	"maps"
	"sync"
	"testing"

	"github.com/gyre-dataflow/gyre/internal/column"
	"github.com/gyre-dataflow/gyre/internal/rel"
	"github.com/gyre-dataflow/gyre/internal/temporal"
	"github.com/gyre-dataflow/gyre/timely"
)

// Package eventtime compares every logic with an oracle. This uses one as a plan would, with columns and no Go types.

func summing() *rel.Aggregator {
	return &rel.Aggregator{
		New:     func() rel.Accumulator { return new(uint64) },
		Of:      func(dst rel.Accumulator, val column.Code) { *dst.(*uint64) = val.Word(0) },
		Copy:    func(dst, src rel.Accumulator) { *dst.(*uint64) = *src.(*uint64) },
		Combine: func(dst, later rel.Accumulator) { *dst.(*uint64) += *later.(*uint64) },
		Negate:  func(dst rel.Accumulator) { *dst.(*uint64) = -*dst.(*uint64) },
		Encode: func(dst []byte, src rel.Accumulator) []byte {
			return binary.BigEndian.AppendUint64(dst, *src.(*uint64))
		},
	}
}

type keyAndStart struct{ key, start uint64 }

func TestALargeEpochOfColumnsIsSummedOverSeveralRuns(t *testing.T) {
	const events, keys, size = 300_000, 70_001, 200_000
	want := map[keyAndStart]uint64{}
	for i := range uint64(events) {
		want[keyAndStart{i % keys, i / size * size}] += i
	}
	for workers := 1; workers <= 2; workers++ {
		var mu sync.Mutex
		got := map[keyAndStart]uint64{}
		err := timely.Run(t.Context(), timely.Config{Workers: workers}, func(w *timely.Worker) error {
			var pages *timely.Input[rel.RoutedPage]
			var marks *timely.Input[rel.Mark]
			runs := 0 // Those of the operator downstream that had panes to read.
			w.Dataflow(func(s *timely.Scope) {
				pages, marks = timely.NewInput[rel.RoutedPage](s), timely.NewInput[rel.Mark](s)
				k := rel.NewKeyed(timely.NewOperator(s, "Sum"), rel.KeyedSpec{
					Key: rel.OneWord, Inputs: []rel.KeyedInput{{Pages: pages.Stream(), Val: rel.OneWord}}, Marks: marks.Stream(),
				})
				wanted := &[temporal.Modes]bool{temporal.Accumulating: true}
				panes := temporal.Aggregate(k, temporal.Windowing{Size: size, Slide: size, Aggregator: summing(), Wanted: wanted})
				reader := timely.NewOperator(s, "Read")
				in := timely.NewInlet(reader, panes)
				reader.OnRun(func() {
					mu.Lock()
					defer mu.Unlock()
					before := len(got)
					for _, panes := range in.Messages() {
						for _, p := range panes {
							got[keyAndStart{p.Key.Word(0), uint64(p.Start)}] += p.Val.Word(0)
						}
					}
					runs += min(len(got)-before, 1)
				})
			})
			marks.Send(rel.Mark{Watermark: rel.End})
			maker := rel.NewEventPages(w.Hooks().Partitions())
			for first := 1000 * w.Index(); first < events; first += 1000 * workers {
				maker.Keys.Reset(rel.OneWord)
				maker.Vals.Reset(rel.OneWord)
				for i := first; i < first+1000; i++ {
					maker.Keys.Words[0].Append(uint64(i % keys))
					maker.Vals.Words[0].Append(uint64(i))
					maker.Add(int64(i), +1)
				}
				for _, page := range maker.Split(0) {
					pages.Send(page)
				}
			}
			pages.Close()
			marks.Close()
			return w.StepUntil(func() bool { return runs >= 3 })
		})
		if err != nil || !maps.Equal(got, want) {
			t.Errorf("on %d workers: %d sums, of which some may be wrong; want %d: %v", workers, len(got), len(want), err)
		}
	}
}
