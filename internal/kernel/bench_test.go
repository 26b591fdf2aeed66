package kernel_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/gyre-dataflow/gyre/arrange"
	"github.com/gyre-dataflow/gyre/internal/column"
	"github.com/gyre-dataflow/gyre/internal/kernel"
)

const keys = 10_000

var input = kernel.Input{Schema: arrange.Schema{Key: column.Shape{Words: 1}, Val: column.Shape{Words: 1}, Coordinates: 2}}

// batch has some random values for each key, at random times whose coordinates are below spread.
func batch(values int, spread uint64) *arrange.RawBatch {
	r := rand.New(rand.NewPCG(uint64(values), spread))
	var u arrange.Updates
	u.Reset(input.Schema)
	for i := range keys * values {
		u.Keys.Words[0].Append(uint64(i % keys))
		u.Vals.Words[0].Append(r.Uint64N(keys))
		u.Times[0].Append(r.Uint64N(spread))
		u.Times[1].Append(r.Uint64N(spread))
		u.Diffs.Append(1)
	}
	batcher := arrange.NewBatcher(input.Schema)
	batcher.Add(u.Pack())
	return batcher.Seal(nil)
}

// byTimes runs a kernel on updates of one time, which take its fast path, and of many.
func byTimes(b *testing.B, prepare func(spread uint64) (run func())) {
	b.Helper()
	for _, spread := range []uint64{1, 3} {
		b.Run(fmt.Sprint("times=", spread*spread), func(b *testing.B) {
			for run := prepare(spread); b.Loop(); {
				run()
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*keys), "ns/key")
		})
	}
}

func BenchmarkJoin(b *testing.B) {
	byTimes(b, func(spread uint64) func() {
		fresh, others := batch(1, spread), []*arrange.RawBatch{batch(10, spread)}
		joiner := kernel.NewJoiner(input, input, input.Coordinates, kernel.All)
		return func() {
			joiner.Start(kernel.Left, fresh, others)
			for more := true; more; {
				_, more = joiner.Next(4096)
			}
		}
	})
}

func BenchmarkReduce(b *testing.B) {
	byTimes(b, func(spread uint64) func() {
		fresh := []*arrange.RawBatch{batch(10, spread)}
		reducer := kernel.NewExtremeReducer(input, input.Schema, kernel.Extreme{Count: 1})
		return func() { reducer.Reduce(fresh, kernel.Trace{Batches: fresh}, kernel.Trace{}, nil) }
	})
}
