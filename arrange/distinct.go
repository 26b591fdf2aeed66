package arrange

import (
	"math"
	"slices"

	"github.com/gyre-dataflow/gyre/internal/column"
)

// manyRepeat reports whether summing the updates would remove a quarter of them, by an estimate.
func manyRepeat(schema Schema, src []slice) bool {
	return estimateDistinct(schema, src) < countRows(src)/4*3
}

// estimateDistinct returns about how many updates src would have if repeats were summed, at a small part of the cost
// of summing them. It counts the distinct hashes in a narrow range. It errs low where only tails tell updates apart.
func estimateDistinct(schema Schema, src []slice) int {
	const sampleSize = 4096
	share := uint64(max(1, countRows(src)/sampleSize))
	greatest := math.MaxUint64 / share
	var u Updates
	var hashes, sample []uint64
	for _, s := range src {
		u.Reset(schema)
		s.unpack(&u)
		hashes = u.Keys.AppendHashes(hashes[:0])
		for c := schema.Key.Words; c < len(s.page.words); c++ {
			column.MixEach(hashes, u.word(c))
		}
		for _, hash := range hashes {
			// The highest bits of a key's hash have chosen the worker, but it has been mixed again since.
			if hash <= greatest {
				sample = append(sample, hash)
			}
		}
	}
	slices.Sort(sample)
	return len(slices.Compact(sample)) * int(share)
}
