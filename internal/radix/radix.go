// Package radix sorts machine words without comparing them.
package radix

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/gyre-dataflow/gyre/internal/fastpath"
)

// Item is a sort key, alone or with a word that travels with it.
type Item interface{ [1]uint64 | [2]uint64 }

const (
	// small is the length up to which insertion beats a radix pass.
	small = 24
	// cachedItems is about how many items, with their spare, fit a core's cache.
	cachedItems = 1 << 16
	// A pass beyond the cache writes to few places, to stay within the TLB.
	uncachedDigit = 8
	cachedDigit   = 15
)

// Sorter holds the scratch space for sorting. The zero value is ready.
type Sorter[T Item] struct {
	spare  []T
	counts []uint32 // a stack of histograms, one for each level of recursion
}

// Sort sorts fewer than 1<<32 items by their first word, not stably. It splits them on the
// highest bits in which they differ, and so on down, and finishes by insertion.
func (s *Sorter[T]) Sort(items []T) {
	if len(items) <= small {
		insertionSort(items)
		return
	}
	if isSorted(items) && fastpath.Presorted.Take() {
		return // As it often is when one index feeds another.
	}
	if !fastpath.Radix.Take() {
		slices.SortFunc(items, func(a, b T) int { return cmp.Compare(a[0], b[0]) })
		return
	}
	if cap(s.spare) < len(items) {
		s.spare = make([]T, len(items))
	}
	s.sort(items, s.spare[:len(items)], true)
}

// sort sorts items, leaving them in place if stay is set, and otherwise in spare.
func (s *Sorter[T]) sort(items, spare []T, stay bool) {
	top := differingBits(items)
	if top == 0 {
		if !stay {
			copy(spare, items)
		}
		return
	}
	digit := min(top, cachedDigit, bits.Len(uint(len(items))))
	if len(items) > cachedItems {
		digit = min(digit, uncachedDigit)
	}
	mark := len(s.counts)
	s.counts = append(s.counts, make([]uint32, 1<<digit)...)
	ends := s.counts[mark:]
	largest := scatter(spare, items, ends, uint(top-digit))

	home := spare
	if stay {
		home = items
	}
	// Runs of small buckets are nearly sorted, so one insertion finishes each run.
	unfinished := 0
	if largest > small {
		start := 0
		for _, end := range ends {
			end := int(end)
			if end-start > small {
				insertInto(home[unfinished:start], spare[unfinished:start])
				s.sort(spare[start:end], items[start:end], !stay)
				unfinished = end
			}
			start = end
		}
	}
	insertInto(home[unfinished:], spare[unfinished:])
	s.counts = s.counts[:mark]
}

func isSorted[T Item](items []T) bool {
	for i := 1; i < len(items); i++ {
		if items[i-1][0] > items[i][0] {
			return false
		}
	}
	return true
}

// differingBits returns the number of low bits outside which all keys agree.
func differingBits[T Item](items []T) int {
	first, differs := items[0][0], uint64(0)
	for i := range items {
		differs |= items[i][0] ^ first
	}
	return bits.Len64(differs)
}

// scatter deals src into dst by the digit at shift. It sets ends, which starts
// zeroed, to where each bucket ends, and returns the size of the largest.
func scatter[T Item](dst, src []T, ends []uint32, shift uint) (largest uint32) {
	shift &= 63
	mask := uint64(len(ends) - 1)
	for i := range src {
		ends[src[i][0]>>shift&mask]++
	}
	var start uint32
	for bucket, n := range ends {
		ends[bucket] = start
		start += n
		largest = max(largest, n)
	}
	for _, item := range src {
		next := &ends[item[0]>>shift&mask]
		dst[*next] = item
		*next++
	}
	return largest
}

func insertionSort[T Item](items []T) { insertInto(items, items) }

// presort copies src to dst, which may be the same slice, through a window that always lets out its least item. That
// takes no branch, and leaves little for insertion if few items are more than three places too late.
func presort[T Item](dst, src []T) {
	a, b, c := min(src[0][0], src[1][0]), max(src[0][0], src[1][0]), src[2][0]
	b, c = min(b, c), max(b, c)
	a, b = min(a, b), max(a, b)
	src = src[3:]
	last := dst[len(src):]
	dst = dst[:len(src)]
	for i := range src {
		x := src[i][0]
		dst[i][0], a, b, c = min(a, x), max(a, min(b, x)), max(b, min(c, x)), max(c, x)
	}
	last[0][0], last[1][0], last[2][0] = a, b, c
}

// insertInto sorts src into dst, which may be the same slice.
func insertInto[T Item](dst, src []T) {
	dst = dst[:len(src)]
	if len(src) > 3 && len(src[0]) == 1 {
		presort(dst, src)
		src = dst
	}
	for i, item := range src {
		for ; i > 0 && dst[i-1][0] > item[0]; i-- {
			dst[i] = dst[i-1]
		}
		dst[i] = item
	}
}
