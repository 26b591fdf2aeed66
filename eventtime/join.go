package eventtime

import (
	"fmt"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/internal/diff"
	"github.com/gyre-dataflow/gyre/internal/fault"
)

// Interval is the times from Min to Max after another, both included. Either may be negative, down to −2^60.
type Interval struct{ Min, Max int64 }

// Join returns f of each left and right event with one key, where the right one's time is within an interval of the left one's.
// A result bears the left time, and comes as soon as both events have. It also returns what it refuses of each input.
//
// It stores each event until the horizon has passed all that could meet it. An event costs a search of its key's on the other side.
func Join[K, A, B, R any](
	left *Stream[differential.Pair[K, A]], right *Stream[differential.Pair[K, B]], within Interval, f func(K, Event[A], Event[B]) R,
) (*Stream[R], *Refusals[differential.Pair[K, A]], *Refusals[differential.Pair[K, B]]) {
	j := newIntervalJoin(within, false, func(key K, a *Event[A], b *Event[B]) R { return f(key, *a, *b) })
	pairs, leftRefusals, rightRefusals := meetByKey(left, right, "Join", fmt.Sprint(within), j.reach, j.attend)
	pairs.onlyAdds = left.onlyAdds && right.onlyAdds
	return pairs, leftRefusals, rightRefusals
}

// LeftJoin is like [Join], but a left event that has met nothing when the watermark passes its interval meets a missing event.
// A late match retracts that.
func LeftJoin[K, A, B, R any](
	left *Stream[differential.Pair[K, A]], right *Stream[differential.Pair[K, B]], within Interval,
	f func(K, Event[A], differential.Maybe[Event[B]]) R,
) (*Stream[R], *Refusals[differential.Pair[K, A]], *Refusals[differential.Pair[K, B]]) {
	j := newIntervalJoin(within, true, func(key K, a *Event[A], b *Event[B]) R { return f(key, *a, maybe(b)) })
	return meetByKey(left, right, "LeftJoin", fmt.Sprint(within), j.reach, j.attend)
}

type intervalJoin[K, A, B, R any] struct {
	Interval
	// reach is how far a right event can be after a left one that it meets.
	reach int64
	outer bool
	f     func(K, *Event[A], *Event[B]) R
}

func newIntervalJoin[K, A, B, R any](within Interval, outer bool, f func(K, *Event[A], *Event[B]) R) *intervalJoin[K, A, B, R] {
	if within.Min > within.Max || within.Min < -mostLength || within.Max > mostLength {
		fault.Raise(fmt.Errorf("the interval from %d to %d is empty, or reaches beyond ±2^60", within.Min, within.Max))
	}
	return &intervalJoin[K, A, B, R]{within, max(within.Max, 0), outer, f}
}

func (j *intervalJoin[K, A, B, R]) attend(m *meeting[K, A, B, R], s *sides[A, B]) (stays bool) {
	for i := range m.rights {
		j.takeRight(m, s, &m.rights[i])
	}
	for i := range m.lefts {
		j.takeLeft(m, s, &m.lefts[i])
	}
	rightLife := max(-j.Min, 0)
	if j.outer {
		j.giveUp(m, s)
		rightLife += j.reach // A left event must be able to tell whether it has met anything.
	}
	expire(m.visit, &s.left, j.reach)
	expire(m.visit, &s.right, rightLife)
	return !s.empty()
}

// settled returns the time before which left events can meet only late ones, under a watermark.
func (j *intervalJoin[K, A, B, R]) settled(watermark int64) int64 { return before(watermark, j.reach) }

// matches returns the number of distinct right events that a left one meets, counting no further than two.
func (j *intervalJoin[K, A, B, R]) matches(s *sides[A, B], a *Event[A]) (n int) {
	for range s.right.between(a.At+j.Min, a.At+j.Max+1) {
		if n++; n == 2 {
			break
		}
	}
	return n
}

func (j *intervalJoin[K, A, B, R]) takeLeft(m *meeting[K, A, B, R], s *sides[A, B], c *change[A]) {
	was, is := s.left.update(m.leftOrder, c)
	if is == was {
		return
	}
	met := false
	for b, count := range s.right.between(c.At+j.Min, c.At+j.Max+1) {
		met = true
		m.emit(c.At, j.f(m.key, &c.Event, b), diff.Mul(is-was, count))
	}
	if j.outer && !met && c.At < j.settled(m.from) {
		m.emit(c.At, j.f(m.key, &c.Event, nil), is-was)
	}
}

func (j *intervalJoin[K, A, B, R]) takeRight(m *meeting[K, A, B, R], s *sides[A, B], c *change[B]) {
	was, is := s.right.update(m.rightOrder, c)
	if is == was {
		return
	}
	for a, count := range s.left.between(c.At-j.Max, c.At-j.Min+1) {
		m.emit(a.At, j.f(m.key, a, &c.Event), diff.Mul(is-was, count))
		switch {
		case !j.outer || a.At >= j.settled(m.from):
		case was == 0 && j.matches(s, a) == 1:
			m.emit(a.At, j.f(m.key, a, nil), -count)
		case is == 0 && j.matches(s, a) == 0:
			m.emit(a.At, j.f(m.key, a, nil), +count)
		}
	}
}

// giveUp sends the left events that have met nothing, as the watermark settles them.
func (j *intervalJoin[K, A, B, R]) giveUp(m *meeting[K, A, B, R], s *sides[A, B]) {
	for a, count := range s.left.between(j.settled(m.from), End) {
		if a.At >= j.settled(m.to) {
			m.wake.by(a.At + j.reach + 1)
			return
		}
		if j.matches(s, a) == 0 {
			m.emit(a.At, j.f(m.key, a, nil), count)
		}
	}
}
