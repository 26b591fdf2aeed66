package eventtime

import "github.com/gyre-dataflow/gyre/differential"

// AsOf returns f of each row and the version of its key that held at its time: the latest at or before it, if there is any.
// Of versions at one time the greatest holds. A result bears the row's time, and comes when the watermark passes that. A late version
// revises the rows that it covers. AsOf also returns what it refuses of each input.
//
// It stores the events after the horizon, and each key's last version before it.
func AsOf[K, A, B, R any](
	rows *Stream[differential.Pair[K, A]], versions *Stream[differential.Pair[K, B]], f func(K, Event[A], differential.Maybe[Event[B]]) R,
) (*Stream[R], *Refusals[differential.Pair[K, A]], *Refusals[differential.Pair[K, B]]) {
	return meetByKey(rows, versions, "AsOf", "", 0, asOf[K, A, B, R](f).attend)
}

type asOf[K, A, B, R any] func(K, Event[A], differential.Maybe[Event[B]]) R

func (f asOf[K, A, B, R]) attend(m *meeting[K, A, B, R], s *sides[A, B]) (stays bool) {
	for i := range m.rights {
		f.takeVersion(m, s, &m.rights[i])
	}
	for i := range m.lefts {
		c := &m.lefts[i]
		if was, is := s.left.update(m.leftOrder, c); is != was && c.At < m.from {
			f.send(m, &c.Event, s.right.lastBefore(c.At+1), is-was)
		}
	}
	for row, count := range s.left.between(m.from, End) {
		if row.At >= m.to {
			m.wake.by(row.At + 1)
			break
		}
		f.send(m, row, s.right.lastBefore(row.At+1), count)
	}
	expire(m.visit, &s.left, 0)
	f.expireVersions(m, &s.right)
	return !s.empty()
}

func (f asOf[K, A, B, R]) send(m *meeting[K, A, B, R], row *Event[A], version *Event[B], diff int64) {
	m.emit(row.At, f(m.key, *row, maybe(version)), diff)
}

func (f asOf[K, A, B, R]) takeVersion(m *meeting[K, A, B, R], s *sides[A, B], c *change[B]) {
	if c.At >= m.from {
		s.right.update(m.rightOrder, c)
		return
	}
	old := s.right.lastBefore(c.At + 1)
	s.right.update(m.rightOrder, c)
	current, until := s.right.lastBefore(c.At+1), m.from
	if m.rightOrder.same(old, current) {
		return
	}
	if next := s.right.firstFrom(c.At + 1); next != nil {
		until = min(until, next.At)
	}
	for row, count := range s.left.between(c.At, until) {
		f.send(m, row, old, -count)
		f.send(m, row, current, +count)
	}
}

func (asOf[K, A, B, R]) expireVersions(m *meeting[K, A, B, R], versions *events[B]) {
	holding := versions.lastBefore(m.nextHorizon())
	if holding == nil {
		expire(m.visit, versions, 0)
		return
	}
	versions.forget(holding.At)
	if next := versions.firstFrom(m.nextHorizon()); next != nil {
		m.wakeAtHorizon(next.At + 1)
	}
}
