//go:build full || race

package durable_test

import (
	"testing"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/durable"
	"github.com/gyre-dataflow/gyre/eventtime"
	"github.com/gyre-dataflow/gyre/timely"
)

// If the watermark were lost, the event at 8 would open [0, 10) again.
func TestAWindowThatEndedBeforeACheckpointIsReportedOnce(t *testing.T) {
	type record struct {
		At        int64
		Watermark bool
	}
	records, store, sink := differential.NewTable[record]("records"), durable.In(t.TempDir()), new(ledger[eventtime.Result[int, int64]])
	build := func(s *timely.Scope) {
		events, _ := eventtime.FromCollection(records.In(s), eventtime.Policy[record]{
			Time: func(r record) int64 { return r.At }, Disorder: eventtime.End, Punctuation: func(r record) (int64, bool) { return r.At, r.Watermark },
		})
		counts, _ := eventtime.Aggregate(eventtime.KeyBy(events, func(record) int { return 0 }), eventtime.Sliding(10, 5), eventtime.Count[record](), eventtime.Trigger{})
		durable.Write(counts.Retracting(), sink)
	}
	for i, run := range [][]record{{{At: 7}, {10, true}}, {{At: 8}, {15, true}}} {
		must(t, differential.Run(t.Context(), timely.Config{Workers: 1 + 2*i, Store: store}, build, func(flow *differential.Flow) (err error) {
			for j := 0; j < len(run) && err == nil; j++ {
				tx := flow.Begin()
				records.Insert(tx, run[j])
				err = tx.Commit(t.Context())
			}
			return err
		}))
	}
	requireSame(t, sink.lines, []string{"2 +1 {0 [0, 10) 1}", "4 +1 {0 [5, 15) 2}"})
}
