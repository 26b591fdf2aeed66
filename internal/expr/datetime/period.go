package datetime

import (
	"cmp"
	"iter"

	"github.com/gyre-dataflow/gyre/internal/sqlstate"
)

// Overlaps is (start1, end1) OVERLAPS (start2, end2). A nil argument is null, and so is the result if known is false.
// The ends of a period may come in either order. It has its start but not its end, unless the two are the same.
func Overlaps[T Time | Timestamp | TimestampTZ](start1, end1, start2, end2 *T) (overlaps, known bool) {
	start1, end1 = ordered(start1, end1)
	start2, end2 = ordered(start2, end2)
	if start1 == nil || start2 == nil {
		return false, false
	}
	if *start1 > *start2 {
		start1, end1, start2, end2 = start2, end2, start1, end1
	}
	if *start1 < *start2 && end1 != nil && *start2 < *end1 {
		return true, true
	}
	known = end1 != nil && end2 != nil
	return known && *start1 == *start2, known
}

// ordered puts the earlier end first, and a null last.
func ordered[T cmp.Ordered](a, b *T) (start, end *T) {
	if a == nil || b != nil && *b < *a {
		return b, a
	}
	return a, b
}

// Series is generate_series of timestamps. Each step starts from the last, so a series by months that
// meets a short month keeps the earlier day. An error is the last element. There may be no end, as when stop is infinite.
func (t Timestamp) Series(stop Timestamp, step Interval) iter.Seq2[Timestamp, error] {
	return series(t, stop, step, UTC)
}

// Series is like [Timestamp.Series], with the steps taken in a zone.
func (t TimestampTZ) Series(stop TimestampTZ, step Interval, z *Zone) iter.Seq2[TimestampTZ, error] {
	return series(t, stop, step, z)
}

func series[T stamp](start, stop T, step Interval, z *Zone) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		direction := step.Compare(Interval{})
		if direction == 0 || !step.IsFinite() {
			yield(0, sqlstate.Errorf(sqlstate.InvalidParameterValue, "step size cannot be zero or infinite"))
			return
		}
		for t := start; cmp.Compare(t, stop) != direction; {
			next, err := add(t, step, z)
			if err != nil {
				yield(0, err)
				return
			}
			if !yield(t, nil) {
				return
			}
			t = next
		}
	}
}
