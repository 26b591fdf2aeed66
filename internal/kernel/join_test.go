package kernel_test

import (
	"maps"
	"testing"

	"github.com/gyre-dataflow/gyre/arrange"
	"github.com/gyre-dataflow/gyre/internal/kernel"
)

// matchesBy joins two batches a few matches at a time, and sums their differences by key and values.
func matchesBy(limit int, left, right *arrange.RawBatch) map[[3]uint64]int64 {
	sums, joiner := map[[3]uint64]int64{}, kernel.NewJoiner(input, input, input.Coordinates, kernel.All)
	joiner.Start(kernel.Left, left, []*arrange.RawBatch{right})
	for more := true; more; {
		var m *kernel.Matches
		m, more = joiner.Next(limit)
		for i := range m.Diffs.Len() {
			sums[[3]uint64{m.Keys.Words[0].At(i), m.Vals[kernel.Left].Words[0].At(i), m.Vals[kernel.Right].Words[0].At(i)}] += int64(m.Diffs.At(i))
		}
	}
	return sums
}

func unpack(b *arrange.RawBatch) (u arrange.Updates) {
	u.Reset(input.Schema)
	for _, page := range b.Pages() {
		page.Unpack(&u)
	}
	return u
}

func TestAJoinCanStopAnywhereWithinAKey(t *testing.T) {
	for _, spread := range []uint64{1, 3} { // The fast path, and the general one.
		left, right := batch(2, spread), batch(3, spread)
		l, r, rowsOf, want := unpack(left), unpack(right), map[uint64][]int{}, map[[3]uint64]int64{}
		for j := range r.Len() {
			rowsOf[r.Keys.Words[0].At(j)] = append(rowsOf[r.Keys.Words[0].At(j)], j)
		}
		for i := range l.Len() {
			key := l.Keys.Words[0].At(i)
			for _, j := range rowsOf[key] {
				want[[3]uint64{key, l.Vals.Words[0].At(i), r.Vals.Words[0].At(j)}] += int64(l.Diffs.At(i) * r.Diffs.At(j))
			}
		}
		for _, limit := range []int{1, 5, 4096} {
			if !maps.Equal(matchesBy(limit, left, right), want) {
				t.Errorf("spread %d: the matches are wrong when taken %d at a time", spread, limit)
			}
		}
	}
}
