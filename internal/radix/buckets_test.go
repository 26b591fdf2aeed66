package radix_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gyre-dataflow/gyre/internal/radix"
)

func TestBucketsSplitOnTheTopBits(t *testing.T) {
	for _, shift := range []int{0, 7, 16, 33, 64 - radix.BucketBits} {
		checkBuckets(t, shift)
	}
}

func checkBuckets(t *testing.T, shift int) {
	t.Helper()
	const n = 20_000
	for name, draw := range distributions {
		r := rand.New(rand.NewPCG(1, 0))
		items := make([][1]uint64, n)
		var want [1 << radix.BucketBits][]uint64
		for i := range items {
			key := draw(r, uint64(i)) >> (64 - radix.BucketBits - shift)
			items[i][0], want[key>>shift] = key, append(want[key>>shift], key)
		}
		buckets := radix.NewBuckets(shift)
		for chunk := range slices.Chunk(items, 777) {
			buckets.Add(chunk)
		}
		for bucket := range want {
			var got []uint64
			for _, item := range buckets.Drain(nil, bucket) {
				got = append(got, item[0])
			}
			slices.Sort(got)
			slices.Sort(want[bucket])
			if !slices.Equal(got, want[bucket]) {
				t.Fatalf("%s, shift %d: bucket %d has the wrong items: %d, want %d", name, shift, bucket, len(got), len(want[bucket]))
			}
		}
	}
}
