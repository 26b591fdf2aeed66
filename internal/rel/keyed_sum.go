package rel

import (
	"github.com/gyre-dataflow/gyre/internal/column"
	"github.com/gyre-dataflow/gyre/internal/diff"
)

// Accumulator is a variable that holds an aggregate. Only its [Aggregator] knows its form.
type Accumulator any

// Aggregator sums up values. It belongs to one operator on one worker.
type Aggregator struct {
	// New returns an accumulator that holds zero.
	New func() Accumulator
	// Of sets dst to the aggregate of one value.
	Of func(dst Accumulator, val column.Code)
	// Copy sets dst to src. Combine, which must be associative, sets dst to the aggregate of itself and then later.
	Copy    func(dst, src Accumulator)
	Combine func(dst, later Accumulator)
	// Negate, unless nil, sets dst to its inverse. Combine must then be commutative, and zero the aggregate of nothing.
	Negate func(dst Accumulator)
	// FixedSize says that an accumulator refers to no other memory, so an idle one is cheap to keep.
	FixedSize bool
	// Encode appends the code of an aggregate, and Decode undoes that.
	Encode func(dst []byte, src Accumulator) []byte
	Decode func(dst Accumulator, code column.Code)

	// Scratch.
	power, piece, negated Sum
	code                  []byte
}

// Sum is the aggregate of some events, and their number. The zero value is that of none. A copy shares its storage.
type Sum struct {
	Count int64
	// Unless isSet, value is only storage, or nil.
	value Accumulator
	isSet bool
}

// Reset makes it the sum of nothing, and keeps its storage.
func (s *Sum) Reset() { s.Count, s.isSet = 0, false }

// storage returns the accumulator of a sum, which the caller must set.
func (a *Aggregator) storage(s *Sum) Accumulator {
	if s.value == nil {
		s.value = a.New()
	}
	s.isSet = true
	return s.value
}

// Add adds a sum of later events to dst.
func (a *Aggregator) Add(dst, later *Sum) {
	switch {
	case !later.isSet:
	case dst.isSet:
		a.Combine(dst.value, later.value)
		dst.Count = diff.Add(dst.Count, later.Count)
	default:
		a.Copy(a.storage(dst), later.value)
		dst.Count = later.Count
	}
}

// Subtract takes a sum from dst. It needs Negate.
func (a *Aggregator) Subtract(dst, src *Sum) {
	if src.isSet {
		a.negated.Reset()
		a.Add(&a.negated, src)
		a.negate(&a.negated)
		a.Add(dst, &a.negated)
	}
}

func (a *Aggregator) negate(s *Sum) {
	a.Negate(s.value)
	s.Count = diff.Neg(s.Count)
}

// SetCopies makes dst the sum of n copies of a value. N must not be zero, and needs Negate if it is negative.
func (a *Aggregator) SetCopies(dst *Sum, val column.Code, n int64) {
	switch {
	case n == 1:
		a.Of(a.storage(dst), val)
		dst.Count = 1
	case n < 0:
		a.SetCopies(dst, val, diff.Neg(n))
		a.negate(dst)
	default:
		dst.Reset()
		a.SetCopies(&a.power, val, 1)
		for ; n > 1; n /= 2 {
			if n%2 == 1 {
				a.Add(dst, &a.power)
			}
			a.Add(&a.power, &a.power)
		}
		a.Add(dst, &a.power)
	}
}

// Code returns the code of a sum's aggregate, which is zero if nothing was added.
func (a *Aggregator) Code(s *Sum) column.Code {
	value := s.value
	if !s.isSet {
		value = a.New()
	}
	a.code = a.Encode(a.code[:0], value)
	return column.Code(a.code)
}

// Saved returns the code of a sum's aggregate, or nothing if nothing was added.
func (a *Aggregator) Saved(s *Sum) column.Code {
	if !s.isSet {
		return ""
	}
	return a.Code(s)
}

// Restore undoes [Aggregator.Saved].
func (a *Aggregator) Restore(dst *Sum, code column.Code, count int64) {
	dst.Reset()
	if code != "" {
		a.Decode(a.storage(dst), code)
		dst.Count = count
	}
}

// The rest sums up parts of a [History], which remembers the sums of its subtrees. So it must always be given to the same aggregator.

// SumBetween makes dst the sum of the events that are present at or after from and before to.
func (a *Aggregator) SumBetween(dst *Sum, h *History, from, to int64) {
	dst.Reset()
	a.addBetween(dst, h.root, from, to)
}

// addBetween takes a bound at Beginning or End to exclude nothing.
func (a *Aggregator) addBetween(dst *Sum, n *historyNode, from, to int64) {
	switch {
	case n == nil || from == Beginning && to == End:
		a.addTree(dst, n)
	case n.At < from:
		a.addBetween(dst, n.right, from, to)
	case n.At >= to:
		a.addBetween(dst, n.left, from, to)
	default:
		a.addBetween(dst, n.left, from, End)
		a.addCopies(dst, n.Val, n.count)
		a.addBetween(dst, n.right, Beginning, to)
	}
}

// SumLast makes dst the sum of the last copies that are present, as many as wanted if there are.
func (a *Aggregator) SumLast(dst *Sum, h *History, wanted int64) {
	dst.Reset()
	a.addLast(dst, h.root, wanted)
}

func (a *Aggregator) addLast(dst *Sum, n *historyNode, wanted int64) {
	if n == nil || wanted == 0 {
		return
	}
	later := n.right.present()
	if later >= wanted {
		a.addLast(dst, n.right, wanted)
		return
	}
	own := min(max(n.count, 0), wanted-later)
	a.addLast(dst, n.left, wanted-later-own)
	a.addCopies(dst, n.Val, own)
	a.addTree(dst, n.right)
}

func (a *Aggregator) addCopies(dst *Sum, val column.Code, n int64) {
	if n > 0 {
		a.SetCopies(&a.piece, val, n)
		a.Add(dst, &a.piece)
	}
}

func (a *Aggregator) addTree(dst *Sum, n *historyNode) {
	switch {
	case n == nil:
		return
	case n.nodes == 1: // The sum of a leaf is not worth its memory.
		a.addCopies(dst, n.Val, n.count)
		return
	case n.summary == nil:
		n.summary = new(subtreeSummary)
	}
	s := n.summary
	if !s.hasSum {
		s.sum.Reset()
		a.addTree(&s.sum, n.left)
		a.addCopies(&s.sum, n.Val, n.count)
		a.addTree(&s.sum, n.right)
		s.hasCount, s.hasSum = true, true
	}
	a.Add(dst, &s.sum)
}
