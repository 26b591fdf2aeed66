package proofs_test

import (
	"strings"
	"testing"

	"github.com/gyre-dataflow/gyre/arrange"
	"github.com/gyre-dataflow/gyre/internal/column"
)

// The rows come from the rule for any lattice, so this also shows that the meet loses nothing.
func TestCompactionMatchesTheModel(t *testing.T) {
	for _, tb := range readTables(t, "compaction.txt") {
		for _, row := range tb.rows {
			requireRow(t, row, showAll(compacted(tb.times(), parseTimes(strings.Fields(row[0])))))
		}
	}
}

var schema = arrange.Schema{Key: column.Shape{Words: 1}, Val: column.Shape{Words: 1}, Coordinates: 3}

// compacted returns what a merge makes of each time, in a trace with a reader at each element
// of the frontier.
func compacted(times, frontier []Time) []Time {
	trace := arrange.NewSpine(schema)
	for _, since := range frontier {
		// So much waste makes the trace merge everything as soon as it can.
		trace.Hold(func() (Time, bool) { return since, true }).Wasted(1000)
	}
	for range 3 { // The third insertion merges the first two.
		trace.Insert(oneKeyEach(times), nil)
	}
	var merged arrange.Updates
	merged.Reset(schema)
	for _, page := range trace.Batches()[0].Pages() {
		page.Unpack(&merged)
	}
	advanced := make([]Time, len(times))
	for i := range merged.Len() {
		advanced[merged.Keys.Words[0].At(i)] = merged.Time(i)
	}
	return advanced
}

func oneKeyEach(times []Time) *arrange.RawBatch {
	var updates arrange.Updates
	updates.Reset(schema)
	for key, t := range times {
		updates.Keys.Words[0].Append(uint64(key))
		updates.Vals.Words[0].Append(0)
		updates.Diffs.Append(1)
		for c := range updates.Times {
			updates.Times[c].Append(t[c])
		}
	}
	batcher := arrange.NewBatcher(schema)
	batcher.Add(updates.Pack())
	return batcher.Seal(nil)
}
