package eventtime

import (
	"fmt"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/timely"
)

// Last pairs each key with the sum of its n latest events, or of all if it has fewer. It does not wait for the watermark.
// Events at one time are in their values' natural order. It refuses those before the horizon.
//
// It stores the events after the horizon and the last n before it, in a balanced tree.
func Last[K, V, A any](
	s *Stream[differential.Pair[K, V]], n int, aggregator Aggregator[V, A],
) (*differential.Collection[differential.Pair[K, A]], *Refusals[differential.Pair[K, V]]) {
	requireLength("the number of events", int64(n))
	aggregator.check()
	l := &lastN[K, V, A]{int64(n), aggregator, newOrder[V](), newOrder[A]()}
	results, refusals := byKey(timely.NewOperator(s.changes.Scope(), "Last"), s, fmt.Sprint("of ", n), nil, l.attend)
	return collect(results), refusals
}

// Latest turns a log of each key's values into a table of its latest. It is [Last] of one event.
func Latest[K, V any](s *Stream[differential.Pair[K, V]]) (*differential.Collection[differential.Pair[K, V]], *Refusals[differential.Pair[K, V]]) {
	return Last(s, 1, Aggregator[V, V]{Of: itself[V], Combine: func(_, later V) V { return later }})
}

type lastN[K, V, A any] struct {
	n      int64
	sums   Aggregator[V, A]
	order  *order[V]
	values *order[A]
}

type lastState[V, A any] struct {
	history[V, A]
	shown partial[A]
}

func (l *lastN[K, V, A]) attend(v *visit[K, V, differential.Pair[K, A]], s *lastState[V, A]) (stays bool) {
	for i := range v.changes {
		if c := &v.changes[i]; c.At < v.horizon() {
			v.refuse(c)
		} else {
			s.update(l.order, c)
		}
	}
	if len(v.changes) > 0 {
		l.show(v, s)
	}
	// Every event after the horizon could yet be removed.
	removable := s.root.presentFrom(v.nextHorizon())
	needed := min(l.n+removable, s.root.present())
	if needed == 0 {
		expire(v, &s.history, 0)
		return !s.empty()
	}
	s.forget(min(s.root.startOfLast(needed), v.nextHorizon()))
	if removable > 0 && needed > l.n {
		v.wakeAtHorizon(s.lastBefore(End).At + 1)
	}
	return !s.empty()
}

func (l *lastN[K, V, A]) show(v *visit[K, V, differential.Pair[K, A]], s *lastState[V, A]) {
	old := s.shown
	s.shown = l.sums.last(s.root, l.n)
	if old.count > 0 && s.shown.count > 0 && l.values.equal(old.value, s.shown.value) {
		return
	}
	if old.count > 0 {
		v.emit(0, differential.PairOf(v.key, old.value), -1)
	}
	if s.shown.count > 0 {
		v.emit(0, differential.PairOf(v.key, s.shown.value), +1)
	}
}
