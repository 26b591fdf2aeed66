package eventtime

import (
	"slices"
	"sort"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/internal/checkpoint/state"
	"github.com/gyre-dataflow/gyre/timely"
)

// This file is how a windower keeps sessions. Each open one runs from its first present event to a gap after its last.

// takeIntoSessions takes additions first. Those that could not make a session alone come after the others, and the latest
// first, since each may let an earlier one in.
func (w *windower[K, V, A]) takeIntoSessions() {
	floor := w.state.closed.at
	if !w.state.closed.set {
		floor = w.forgotten.floor(w.key)
		w.state.closed = alarm{floor, true}
	}
	n := sort.Search(len(w.changes), func(i int) bool { return w.changes[i].At+w.size > w.horizon() })
	for i := n; i < len(w.changes); i++ {
		if c := &w.changes[i]; c.diff > 0 {
			w.takeIntoSession(c, floor)
		}
	}
	for i := range slices.Backward(w.changes[:n]) {
		if c := &w.changes[i]; c.diff > 0 {
			w.takeIntoSession(c, floor)
		}
	}
	for i := range w.changes {
		if c := &w.changes[i]; c.diff < 0 {
			w.takeIntoSession(c, floor)
		}
	}
}

func (w *windower[K, V, A]) takeIntoSession(c *change[V], floor int64) {
	s := w.state
	lo := s.endingAfter(c.At)
	hi := lo
	for hi < len(s.open) && s.open[hi].Start < c.At+w.size {
		hi++
	}
	if c.At < floor || c.At+w.size <= w.horizon() && (lo == hi || c.diff < 0 && s.events.count(w.order, &c.Event) <= 0) {
		w.refuse(c)
		return
	}
	switch was, is := w.store(c); {
	case is > was:
		w.add(w.merge(lo, hi, Window{c.At, c.At + w.size}), w.weigh(c.Record, is-was), is-was)
	case is < was:
		w.add(s.open[lo], w.weigh(c.Record, is-was), is-was)
		if is == 0 {
			w.mend(lo, c.At)
		}
	}
}

// merge makes one session of those from lo to hi and an event's own bounds.
func (w *windower[K, V, A]) merge(lo, hi int, bounds Window) *openWindow[A] {
	s := w.state
	if lo == hi {
		s.open = slices.Insert(s.open, lo, &openWindow[A]{Window: bounds})
		return s.open[lo]
	}
	session := s.open[lo]
	bounds = Window{min(bounds.Start, session.Start), max(bounds.End, s.open[hi-1].End)}
	for _, part := range s.open[lo:hi] {
		if part.End <= w.from && bounds.End > w.from {
			w.retract(part) // It was given as complete, and the next pane may be a long time coming.
		}
		if part != session {
			session.total, session.fresh = w.sums.add(session.total, part.total), w.sums.add(session.fresh, part.fresh)
			session.unshown, session.shown, part.merged = session.unshown+part.unshown, append(session.shown, part.shown...), true
			session.spoken = session.spoken || part.spoken
			session.timer.include(part.timer)
		}
	}
	s.open = slices.Delete(s.open, lo+1, hi)
	session.rebound(bounds)
	return session
}

func (session *openWindow[A]) rebound(bounds Window) {
	if session.Window != bounds {
		session.Window, session.panes = bounds, 0
	}
}

// mend shrinks, splits or drops session i, which has lost an event at t.
func (w *windower[K, V, A]) mend(i int, t int64) {
	s := w.state
	session, earlier, later := s.open[i], s.events.lastBefore(t+1), s.events.firstFrom(t)
	var parts []Window
	if earlier != nil && earlier.At >= session.Start {
		parts = append(parts, Window{session.Start, earlier.At + w.size})
	}
	if later != nil && later.At < session.End {
		parts = append(parts, Window{later.At, session.End})
		if len(parts) == 2 && later.At < parts[0].End {
			return
		}
	}
	w.retract(session) // Or another session might be shown within its old bounds.
	if len(parts) == 0 {
		w.fire(session, w.timingOf(session))
		session.merged, s.open = true, slices.Delete(s.open, i, i+1)
		return
	}
	session.rebound(parts[0])
	if len(parts) == 2 {
		rest := &openWindow[A]{Window: parts[1], unshown: 1, timer: session.timer, spoken: session.spoken}
		if w.running {
			rest.total = w.sums.within(s.events.root, rest.Window)
			session.total = w.sums.subtract(session.total, rest.total)
			session.fresh, rest.fresh = w.sums.subtract(session.fresh, rest.total), rest.total
		}
		s.open = slices.Insert(s.open, i+1, rest)
		w.touch(rest)
	}
}

// remember reports whether a key with no open sessions must still know of its last.
func (w *windower[K, V, A]) remember() bool {
	const gapsRemembered = 4
	if !w.sessions {
		return false
	}
	end := w.state.closed.at
	if until := after(end, gapsRemembered*w.size); w.nextHorizon() < until {
		w.wakeAtHorizon(until)
		return true
	}
	// To forget in the turn of a key with changes would make other keys' refusals depend on the order of turns.
	if len(w.changes) > 0 && w.to != End {
		w.wake.by(w.to + 1)
		return true
	}
	w.forgotten.add(w.key, end)
	return false
}

// forgotten bounds the ends of the sessions that keys no longer remember. Keys share a bound if they share a
// route, so which do is the same on any number of workers.
type forgotten[K any] struct {
	route func(K) uint64
	ends  map[uint64]int64
}

func newForgotten[K any](op *timely.Operator) *forgotten[K] {
	f := &forgotten[K]{timely.ByKey(itself[K]), map[uint64]int64{}}
	type bound = differential.Pair[uint64, int64]
	state.List(op, func(b bound) uint64 { return b.Key }, func() (all []bound) {
		for route, end := range f.ends {
			all = append(all, bound{Key: route, Val: end})
		}
		return all
	}, func(b bound) { f.ends[b.Key] = b.Val })
	return f
}

func (f *forgotten[K]) floor(key K) int64 {
	if end, found := f.ends[f.route(key)]; found {
		return end
	}
	return Beginning
}

func (f *forgotten[K]) add(key K, end int64) { f.ends[f.route(key)] = max(end, f.floor(key)) }
