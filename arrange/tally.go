package arrange

import (
	"math/bits"
	"slices"

	"github.com/gyre-dataflow/gyre/internal/column"
	"github.com/gyre-dataflow/gyre/internal/fastpath"
)

// Where there are about as many updates as their ranges have room for different ones, they need no sorting. Each adds its difference to
// its own element of an array, which is then read in order. That is usual for the offers that a search makes to dense vertex numbers.

// mostTallyBits keeps the array within 32 MB.
const mostTallyBits = 22

// tallyBits returns the size of that array, as a power of two, and whether it will do for the updates that have been measured.
func (s *sorter) tallyBits(rows int) (size int, ok bool) {
	for _, r := range s.ranges {
		size += r.Bits()
	}
	magnitude := func(diff uint64) uint64 { return diff ^ uint64(int64(diff)>>63) }
	sumsFit := bits.Len64(magnitude(s.diffs.Min)|magnitude(s.diffs.Max))+bits.Len(uint(rows)) < 63
	return size, size <= mostTallyBits && 1<<size <= 2*rows && sumsFit && !s.hasTails && fastpath.Tally.Allowed()
}

func isDense(schema Schema, src []slice) bool {
	s := sorter{schema: schema}
	rows, _ := s.measure(src)
	_, ok := s.tallyBits(rows)
	return ok
}

func (s *sorter) tally(src []slice, size int) {
	fastpath.Tally.Note()
	w := &s.words
	s.diffs = column.Range{} // So the items leave the differences out.
	w.totals = slices.Grow(w.totals[:0], 1<<size)[:1<<size]
	clear(w.totals)
	for totals := w.totals; len(src) > 0; {
		w.items = w.items[:0]
		src = s.encodeLeading(src)
		diffs := &s.unpacked.Diffs
		for i, item := range w.items {
			totals[item[0]] += diffs.At(i)
		}
	}
	belowKey := 0
	for _, r := range s.ranges[s.schema.Key.Words:] {
		belowKey += r.Bits()
	}
	w.items = w.items[:0]
	for start, step := 0, max(pageRows/2, 1<<belowKey); start < len(w.totals); start += step { // Each step has whole keys.
		s.emitTotals(start, w.totals[start:min(start+step, len(w.totals))])
		if s.out.Len() >= pageRows/2 {
			s.out.flush()
		}
	}
}

// emitTotals adds to the output those of some totals that are not zero. The first is that of the item start.
func (s *sorter) emitTotals(start int, totals []uint64) {
	diffs := &s.out.Diffs
	before, kept := diffs.Len(), 0
	items, sums := slices.Grow(s.words.items[:0], len(totals))[:len(totals)], diffs.Extend(len(totals))
	for i, total := range totals {
		items[kept][0], sums[kept] = uint64(start+i), total
		kept += column.NonZero(total)
	}
	diffs.Truncate(before + kept)
	s.words.items = items
	s.decodeWords(items[:kept])
}
