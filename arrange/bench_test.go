package arrange_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gyre-dataflow/gyre/arrange"
	"github.com/gyre-dataflow/gyre/internal/column"
)

// edgePages returns n random edges among n/10 vertices, at an epoch.
func edgePages(n int, epoch uint64) (pages []*arrange.Page) {
	r := rand.New(rand.NewPCG(epoch, 0))
	var u arrange.Updates
	for left := n; left > 0; left -= u.Len() {
		u.Reset(narrow)
		for range min(left, 4096) {
			u.Keys.Words[0].Append(r.Uint64N(uint64(n / 10)))
			u.Vals.Words[0].Append(r.Uint64N(uint64(n / 10)))
			u.Times[0].Append(epoch)
			u.Diffs.Append(1)
		}
		pages = append(pages, u.Pack())
	}
	return pages
}

func seal(pages []*arrange.Page) *arrange.RawBatch {
	batcher := arrange.NewBatcher(narrow)
	for _, p := range pages {
		batcher.Add(p)
	}
	return batcher.Seal(nil)
}

// bySize runs a benchmark in and beyond the cache. It returns how many items one iteration handles.
func bySize(b *testing.B, run func(b *testing.B, n int) (items int)) {
	b.Helper()
	for _, n := range []int{1_000, 1_000_000} {
		b.Run(fmt.Sprint("n=", n), func(b *testing.B) {
			items := run(b, n)
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*items), "ns/item")
		})
	}
}

func BenchmarkSeal(b *testing.B) {
	bySize(b, func(b *testing.B, n int) int { //nolint:thelper // It is the benchmark.
		for pages := edgePages(n, 0); b.Loop(); {
			seal(pages)
		}
		return n
	})
}

func BenchmarkMerge(b *testing.B) {
	bySize(b, func(b *testing.B, n int) int { //nolint:thelper // It is the benchmark.
		for batches := []*arrange.RawBatch{seal(edgePages(n, 0)), seal(edgePages(n, 1))}; b.Loop(); {
			trace := arrange.NewSpine(narrow)
			trace.Hold(func() (Time, bool) { return Time{2}, true })
			for epoch, batch := range batches {
				trace.Insert(batch, Frontier{{uint64(epoch + 1)}})
			}
			for trace.MergeIdle() {
				continue
			}
			if len(trace.Batches()) != 1 {
				b.Fatalf("%d batches are left", len(trace.Batches()))
			}
		}
		return 2 * n
	})
}

func BenchmarkSeek(b *testing.B) {
	bySize(b, func(b *testing.B, n int) int { //nolint:thelper // It is the benchmark.
		const sought = 50
		batches, r := []*arrange.RawBatch{seal(edgePages(n, 0))}, rand.New(rand.NewPCG(1, 0))
		blocks := make([]column.Records, 100)
		for i := range blocks {
			blocks[i].Reset(narrow.Key)
			for _, key := range slices.Sorted(slices.Values(r.Perm(n / 10)[:sought])) {
				blocks[i].Words[0].Append(uint64(key))
			}
		}
		var finder arrange.Finder
		for i := 0; b.Loop(); i++ {
			finder.Find(batches, &blocks[i%len(blocks)])
		}
		return sought
	})
}
