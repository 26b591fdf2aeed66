package eventtime

import (
	"fmt"

	"github.com/gyre-dataflow/gyre/differential"
)

// Match is an event and the one that followed it.
type Match[K, A, B any] struct {
	Key   K
	First Event[A]
	Then  Event[B]
}

// FollowedBy matches each event of first with the earliest of then that has its key, is later by at most within, and fits it.
// Of several at one time it takes the least. The two streams may be the same. A match bears the first event's time, and comes when
// the watermark passes the second's. A late event revises the matches. FollowedBy also returns what it refuses of each input.
//
// It stores events until they are further than within before the horizon. An event of then costs a call of fits for each
// that still waits for a match; a late one, a search for each that it fits.
func FollowedBy[K, A, B any](
	first *Stream[differential.Pair[K, A]], then *Stream[differential.Pair[K, B]], within int64, fits func(A, B) bool,
) (*Stream[Match[K, A, B]], *Refusals[differential.Pair[K, A]], *Refusals[differential.Pair[K, B]]) {
	requireLength("a pattern's span", within)
	p := &pattern[K, A, B]{within: within, fits: fits}
	return meetByKey(first, then, "FollowedBy", fmt.Sprint("within ", within), within, p.attend)
}

type patternState[A, B any] struct {
	sides[A, B]
	// waiting is the left events that no right one before the watermark matches.
	waiting events[A]
}

type pattern[K, A, B any] struct {
	within int64
	fits   func(A, B) bool

	// The turn in hand.
	*meeting[K, A, B, Match[K, A, B]]
	state    *patternState[A, B]
	affected []candidate[A, B]
}

// candidate is copies of a left event, and their match or nil.
type candidate[A, B any] struct {
	first *Event[A]
	then  *Event[B]
	count int64
}

func (p *pattern[K, A, B]) attend(m *meeting[K, A, B, Match[K, A, B]], s *patternState[A, B]) (stays bool) {
	p.meeting, p.state = m, s
	for i := range m.rights {
		p.takeThen(&m.rights[i])
	}
	for i := range m.lefts {
		c := &m.lefts[i]
		if was, is := s.left.update(m.leftOrder, c); is != was {
			p.place(&c.Event, p.search(&c.Event), is-was)
		}
	}
	for then := range s.right.between(m.from, End) {
		if then.At >= m.to {
			m.wake.by(then.At + 1)
			break
		}
		for _, c := range p.fitting(&s.waiting, then) {
			p.move(c, then)
		}
	}
	expire(m.visit, &s.left, p.within)
	expire(m.visit, &s.right, p.within)
	expire(m.visit, &s.waiting, p.within)
	return !s.empty()
}

func (p *pattern[K, A, B]) takeThen(c *change[B]) {
	var affected []candidate[A, B]
	if c.At < p.from {
		affected = p.fitting(&p.state.left, &c.Event)
	}
	for i := range affected {
		affected[i].then = p.search(affected[i].first)
	}
	p.state.right.update(p.rightOrder, c)
	for _, c := range affected {
		if then := p.search(c.first); !p.rightOrder.same(c.then, then) {
			p.move(c, then)
		}
	}
}

// fitting returns, on loan, the events of a history that then could match.
func (p *pattern[K, A, B]) fitting(firsts *events[A], then *Event[B]) []candidate[A, B] {
	p.affected = p.affected[:0]
	for first, count := range firsts.between(then.At-p.within, then.At) {
		if p.fits(first.Record, then.Record) {
			p.affected = append(p.affected, candidate[A, B]{first: first, count: count})
		}
	}
	return p.affected
}

// search returns an event's match among those that were before the watermark when the epoch began, or nil.
func (p *pattern[K, A, B]) search(first *Event[A]) *Event[B] {
	for then := range p.state.right.between(first.At+1, min(first.At+p.within+1, p.from)) {
		if p.fits(first.Record, then.Record) {
			return then
		}
	}
	return nil
}

func (p *pattern[K, A, B]) move(c candidate[A, B], to *Event[B]) {
	p.place(c.first, c.then, -c.count)
	p.place(c.first, to, +c.count)
}

// place adds copies of an event to the matches, or if then is nil to those that wait.
func (p *pattern[K, A, B]) place(first *Event[A], then *Event[B], diff int64) {
	if then == nil {
		p.state.waiting.update(p.leftOrder, &change[A]{*first, diff})
	} else {
		p.visit.emit(first.At, Match[K, A, B]{p.key, *first, *then}, diff)
	}
}
