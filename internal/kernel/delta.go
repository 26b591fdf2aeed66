package kernel

import (
	"slices"

	"github.com/gyre-dataflow/gyre/arrange"
	"github.com/gyre-dataflow/gyre/internal/fastpath"
	"github.com/gyre-dataflow/gyre/internal/record"
	"github.com/gyre-dataflow/gyre/progress"
)

// Rule says which right updates a left update meets. Under all but [All], the fresh batches
// must be on the left, and times compare lexicographically.
type Rule uint8

const (
	// All is an ordinary join.
	All Rule = iota
	// Earlier takes those at earlier times.
	Earlier
	// NotLater takes those at the same time too.
	NotLater

	// Size is a flag for Earlier or NotLater. A left update then meets one update in place of all the right ones, whose
	// value is an int64 that is at least their number. If there are none, it may meet nothing.
	Size Rule = 1 << 7
)

// hides reports whether the rule lets no update on the left, up to the latest, meet any on the right.
func (r Rule) hides(latest progress.Time, right *arrange.RawBatch) bool {
	if r == All {
		return false
	}
	order := right.Earliest().Compare(latest)
	return (order > 0 || order == 0 && r&^Size == Earlier) && fastpath.HiddenBatches.Take()
}

// DeltaSince returns the time to which a right side may be advanced, if no left update is before
// meet. It is one behind in every coordinate, so that what was less in any of them stays less.
func DeltaSince(meet progress.Time) progress.Time {
	for c := range meet {
		meet[c] = max(meet[c], 1) - 1
	}
	return meet
}

// continueDelta matches the left updates of the next time, or reports false.
func (j *joiner[T]) continueDelta() bool {
	left := &j.histories[Left]
	if len(left.future) == 0 {
		return false
	}
	t, since, n := *left.upcoming(), left.meets[len(left.future)-1], 1
	for n < len(left.future) && left.future[len(left.future)-1-n].time == t {
		n++
	}
	// An update that one left time sees, all later ones see too. So its own time no longer matters,
	// but for its join with theirs.
	right, seen := &j.histories[Right], 0
	for len(right.future) > 0 && (earlier(right.upcoming(), &t) || j.rule != Earlier && *right.upcoming() == t) {
		seen += len(right.replay(1))
	}
	if seen > 0 {
		slices.Reverse(right.active[len(right.active)-seen:]) // Those of one time are then in order.
		right.compact(&since)
	}
	j.product.set(Left, left.replay(n), right.active)
	return true
}

// loadSizes is like load, but gives each key one entry that holds its count.
func (b *block[T]) loadSizes() {
	b.entries = slices.Grow(b.entries[:0], len(b.starts))
	for k, n := range b.counts() {
		if n > 0 {
			b.entries = append(b.entries, entry[T]{val: record.Int64(int64(n)), diff: 1})
		}
		b.starts[k+1] = len(b.entries)
	}
}
