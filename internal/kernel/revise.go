package kernel

import (
	"sort"

	"github.com/gyre-dataflow/gyre/internal/diff"
	"github.com/gyre-dataflow/gyre/internal/fastpath"
)

// A late change is one that precedes, on the clock, many updates of earlier epochs. The general algorithm would evaluate its key at each of
// those, although the change may expire long before. And it could compact none of them while a later epoch in hand has a late change too.
//
// So such a key is revised: its times are visited in order of the clock first, and then of the epoch. That also extends the partial order, and
// it compacts well, since what is early on the clock and late in epochs is rare. To get that order, the two coordinates are swapped meanwhile.
//
// Write (e, x) for a time in epoch e. It is quiet if the input's updates at or before it whose epoch is exactly e cancel.
//
// Claim: after a quiet time t in epoch e, it is enough to schedule its joins with the updates of e and later epochs.
//
//  1. Assume that compaction has moved no update into e, and that the claim of [evaluator] holds for earlier epochs.
//  2. The time (e-1, y) is complete, as t = (e, y) is, and its turn is over. So the output is right at both, and is the same, as the input is.
//  3. Take a time u = (d, x) for which t is the last visited time at or before it. Unless u awaits a postponed join, it has the same updates
//     of e and later epochs as t. By 2 those cancel, in the input and in the output.
//  4. So the input and the output at u are those at (e-1, x). By 1 the output is right there, or awaits a postponed time, which is before u too.

// isLate reports whether the key's changes are before many updates of its input on the clock, but after them in epochs, and meet them at complete times.
func (e *evaluator[T]) isLate() bool {
	const many = 8
	if len(e.in.active) < many {
		return false
	}
	times, overtaken := e.agenda.times, 0
	for i := 0; i < len(e.in.active) && overtaken < many; i++ {
		t := e.in.active[i].time
		if t[0] >= times[0][0] {
			continue
		}
		later := &e.agenda.meets[sort.Search(len(times), func(i int) bool { return times[i][0] <= t[0] })-1]
		if (*later)[clockOf[T]()] < t[clockOf[T]()] {
			raise(&t, later)
			if !e.upper.lessEqual(&t) {
				overtaken++
			}
		}
	}
	return overtaken == many
}

// revise is the rest of evaluateKey, for a key that has late changes.
func (e *evaluator[T]) revise() {
	fastpath.Revision.Note()
	swapEntries(e.in.active)
	swapEntries(e.out.active)
	swapTimes(e.upper)
	swapTimes(e.incomplete)
	swapTimes(e.agenda.times)
	e.agenda.sort()
	e.revising = true
	e.sweep()
	e.revising = false
	swapTimes(e.upper)
	swapTimes(e.incomplete)
	swapEntries(e.produced)
}

func swap[T coords](t *T) { (*t)[0], (*t)[clockOf[T]()] = (*t)[clockOf[T]()], (*t)[0] }

func swapTimes[T coords](times []T) {
	for i := range times {
		swap(&times[i])
	}
}

func swapEntries[T coords](entries []entry[T]) {
	for i := range entries {
		swap(&entries[i].time)
	}
}

// swappedEpoch returns the epoch of a time in a revision.
func swappedEpoch[T coords](t *T) *uint64 { return &(*t)[clockOf[T]()] }

// isQuiet reports whether a time of a revision is known to be quiet.
func (e *evaluator[T]) isQuiet(t *T) bool {
	var sum int64
	epoch, entries := *swappedEpoch(t), e.in.active
	for i := range entries {
		if sum != 0 && entries[i].val != entries[i-1].val {
			return false
		}
		if u := &entries[i]; *swappedEpoch(&u.time) == epoch && lessEqual(&u.time, t) {
			sum = diff.Add(sum, u.diff)
		}
	}
	return sum == 0 && epoch >= e.trusted
}

// joinWithNews replaces the joins of a quiet time by the fewer that it needs.
func (e *evaluator[T]) joinWithNews(t *T) {
	e.joins = e.joins[:0]
	for _, h := range [...]*history[T]{&e.in, &e.out} {
		for i := range h.active {
			if other := &h.active[i].time; *swappedEpoch(other) >= *swappedEpoch(t) && !lessEqual(other, t) {
				e.considerJoin(*t, other)
			}
		}
		e.considerFuture(h, t, *swappedEpoch(t))
	}
}
