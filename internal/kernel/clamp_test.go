package kernel_test

import (
	"maps"
	"math/rand/v2"
	"testing"

	"github.com/gyre-dataflow/gyre/arrange"
	"github.com/gyre-dataflow/gyre/internal/column"
	"github.com/gyre-dataflow/gyre/internal/kernel"
	"github.com/gyre-dataflow/gyre/internal/testkit/effort"
)

var wordPairs = arrange.Schema{Key: column.Shape{Words: 1}, Val: column.Shape{Words: 1}, Coordinates: 1}

// counts has the count of each key and value, or the change to it in one epoch. None is zero.
type counts map[[2]uint64]int64

func (c counts) add(key, val uint64, n int64) {
	pair := [2]uint64{key, val}
	c[pair] += n
	if c[pair] == 0 {
		delete(c, pair)
	}
}

// batchOfEpochs returns the changes of the epochs from first on, or nil if there are none.
func batchOfEpochs(first int, epochs []counts) *arrange.RawBatch {
	var u arrange.Updates
	u.Reset(wordPairs)
	for i, changes := range epochs {
		for pair, n := range changes {
			u.Keys.Words[0].Append(pair[0])
			u.Vals.Words[0].Append(pair[1])
			u.Times[0].Append(uint64(first + i))
			u.Diffs.Append(uint64(n))
		}
	}
	batcher := arrange.NewBatcher(wordPairs)
	if u.Len() > 0 {
		batcher.Add(u.Pack())
	}
	return batcher.Seal(nil)
}

func countsAt(batches []*arrange.RawBatch, epoch int) counts {
	sum := counts{}
	var u arrange.Updates
	for _, batch := range batches {
		for _, page := range batch.Pages() {
			u.Reset(wordPairs)
			page.Unpack(&u)
			for i := range u.Len() {
				if u.Times[0].At(i) <= uint64(epoch) {
					sum.add(u.Keys.Words[0].At(i), u.Vals.Words[0].At(i), int64(u.Diffs.At(i)))
				}
			}
		}
	}
	return sum
}

func appendBatch(batches []*arrange.RawBatch, b *arrange.RawBatch) []*arrange.RawBatch {
	if b == nil {
		return batches
	}
	return append(batches, b)
}

// eachHistory calls try with random changes, by epoch, and the batches that they come in. One history in five has batches of
// several pages. Only the keys in a narrow range have negative changes or values above zero, so most of those pages have none.
func eachHistory(try func(seed uint64, epochs []counts, batches []*arrange.RawBatch)) {
	for seed := range effort.Pick[uint64](40, 400) {
		r := rand.New(rand.NewPCG(seed, 0))
		keys := []uint64{1, 3, 8, 30, 4000}[seed%5]
		unusual, epochs := r.Uint64N(keys), make([]counts, 9)
		for e := range epochs {
			epochs[e] = counts{}
			for range r.Uint64N(2*keys + 4) {
				if key := r.Uint64N(keys); key+20 < unusual || key > unusual+20 {
					epochs[e].add(key, 0, 1)
				} else {
					epochs[e].add(key, r.Uint64N(4), r.Int64N(6)-3)
				}
			}
		}
		var batches []*arrange.RawBatch
		for lo, hi := 0, 0; lo < len(epochs); lo = hi {
			hi = min(lo+1+r.IntN(3), len(epochs))
			batches = appendBatch(batches, batchOfEpochs(lo, epochs[lo:hi]))
		}
		try(seed, epochs, batches)
	}
}

func TestClampSplitsCountsByTheirSign(t *testing.T) {
	eachHistory(func(seed uint64, epochs []counts, batches []*arrange.RawBatch) {
		clamp := kernel.NewClamp(wordPairs)
		var present, debts []*arrange.RawBatch
		for _, fresh := range batches {
			positive, negative := clamp.Split(fresh, present, debts)
			present, debts = appendBatch(present, positive), appendBatch(debts, negative)
		}
		for epoch := range epochs {
			positive, negative := counts{}, counts{}
			for pair, n := range countsAt(batches, epoch) {
				positive.add(pair[0], pair[1], max(n, 0))
				negative.add(pair[0], pair[1], min(n, 0))
			}
			if !maps.Equal(countsAt(present, epoch), positive) || !maps.Equal(countsAt(debts, epoch), negative) {
				t.Fatalf("seed %d, epoch %d: the positive part or the debts are wrong", seed, epoch)
			}
		}
	})
}

func TestRemoverAppliesWritesInTheOrderOfTheirSteps(t *testing.T) {
	eachHistory(func(seed uint64, epochs []counts, batches []*arrange.RawBatch) {
		remover := kernel.NewRemover(wordPairs)
		var table []*arrange.RawBatch
		for _, writes := range batches {
			table = appendBatch(table, remover.Apply(writes, table))
		}
		want := counts{}
		for epoch, writes := range epochs {
			for step := range uint64(4) {
				for write, n := range writes {
					if write[1] != step {
						continue
					}
					if step%2 == 1 { // It takes away no more copies than there are.
						n = max(n, -max(want[[2]uint64{write[0]}], 0))
					}
					want.add(write[0], 0, n)
				}
			}
			if !maps.Equal(countsAt(table, epoch), want) {
				t.Fatalf("seed %d, epoch %d: the table is wrong", seed, epoch)
			}
		}
	})
}
