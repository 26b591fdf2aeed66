package temporal

import (
	"maps"
	"slices"
	"sort"

	"github.com/gyre-dataflow/gyre/internal/checkpoint/state"
	"github.com/gyre-dataflow/gyre/internal/column"
	"github.com/gyre-dataflow/gyre/internal/partition"
	"github.com/gyre-dataflow/gyre/internal/rel"
)

// This file is how a windower keeps sessions. Each open one runs from its first present event to a gap after its last.

// takeIntoSessions takes sorted changes, the additions first. An addition that is too late to start a session may still join one, and
// so extend it back far enough for an earlier addition. Such additions therefore come after the others, and the latest first.
func (w *windower) takeIntoSessions(changes []rel.Change) {
	if !w.state.closed.Set {
		w.state.closed.By(w.forgotten.endFor(w.Key))
	}
	late := sort.Search(len(changes), func(i int) bool { return changes[i].At+w.Size > w.Horizon() })
	for i := late; i < len(changes); i++ {
		if c := &changes[i]; c.Diff > 0 {
			w.takeIntoSession(c)
		}
	}
	for i := range slices.Backward(changes[:late]) {
		if c := &changes[i]; c.Diff > 0 {
			w.takeIntoSession(c)
		}
	}
	for i := range changes {
		if c := &changes[i]; c.Diff < 0 {
			w.takeIntoSession(c)
		}
	}
}

func (w *windower) takeIntoSession(c *rel.Change) {
	s, own := w.state, Window{c.At, c.At + w.Size}
	lo := s.endingAfter(own.Start)
	hi := lo
	for hi < len(s.open) && s.open[hi].Start < own.End {
		hi++
	}
	if c.At < s.closed.At || own.End <= w.Horizon() && (lo == hi || c.Diff < 0 && s.events.Count(&c.Event) <= 0) {
		w.Refuse(0, *c)
		return
	}
	was, is := w.store(c)
	if is == was {
		return
	}
	w.setDelta(c, is-was)
	if is > was {
		w.addDelta(w.merge(lo, hi, own), is-was)
		return
	}
	w.addDelta(s.open[lo], is-was)
	if is == 0 {
		w.shrink(lo, c.At)
	}
}

// merge makes one session of those from lo to hi and an event's own bounds.
func (w *windower) merge(lo, hi int, bounds Window) *openWindow {
	s := w.state
	if lo == hi {
		s.open = slices.Insert(s.open, lo, w.newWindow(bounds))
		return s.open[lo]
	}
	session := s.open[lo]
	bounds = Window{min(bounds.Start, session.Start), max(bounds.End, s.open[hi-1].End)}
	for _, part := range s.open[lo:hi] {
		if part.End <= w.From && bounds.End > w.From {
			w.retract(part) // It was given as complete, and the next pane may be a long time coming.
		}
		if part != session {
			w.absorb(session, part)
		}
	}
	s.open = slices.Delete(s.open, lo+1, hi)
	session.setBounds(bounds)
	return session
}

func (w *windower) absorb(session, later *openWindow) {
	w.Aggregator.Add(&session.total, &later.total)
	w.Aggregator.Add(&session.fresh, &later.fresh)
	session.unshown += later.unshown
	session.shown = append(session.shown, later.shown...)
	session.hasFired = session.hasFired || later.hasFired
	session.timer.Include(later.timer)
	later.isGone = true
}

func (o *openWindow) setBounds(bounds Window) {
	if o.Window != bounds {
		o.Window, o.panes = bounds, 0
	}
}

// shrink shortens, splits or drops session i, which has lost an event at t.
func (w *windower) shrink(i int, t int64) {
	s := w.state
	session, earlier, later := s.open[i], s.events.LastBefore(t+1), s.events.FirstFrom(t)
	var parts []Window
	if earlier != nil && earlier.At >= session.Start {
		parts = append(parts, Window{session.Start, earlier.At + w.Size})
	}
	if later != nil && later.At < session.End {
		parts = append(parts, Window{later.At, session.End})
		if len(parts) == 2 && later.At < parts[0].End {
			return // The neighbours still overlap, so the bounds stand.
		}
	}
	w.retract(session) // Otherwise another session might be shown within its old bounds.
	if len(parts) == 0 {
		w.fire(session, w.timingOf(session))
		session.isGone = true
		s.open = slices.Delete(s.open, i, i+1)
		return
	}
	session.setBounds(parts[0])
	if len(parts) == 2 {
		s.open = slices.Insert(s.open, i+1, w.splitOff(session, parts[1]))
	}
}

// splitOff returns a new session, with the events of another that are within some bounds.
func (w *windower) splitOff(session *openWindow, bounds Window) *openWindow {
	rest := &openWindow{Window: bounds, unshown: 1, timer: session.timer, hasFired: session.hasFired}
	if w.keepsTotals {
		a := w.Aggregator
		a.SumBetween(&rest.total, &w.state.events, bounds.Start, bounds.End)
		a.Add(&rest.fresh, &rest.total)
		a.Subtract(&session.total, &rest.total)
		a.Subtract(&session.fresh, &rest.total)
	}
	w.touch(rest)
	return rest
}

// remembersLastSession reports whether a key with no open sessions must still know of its last. If not, it leaves that to its bin.
func (w *windower) remembersLastSession() bool {
	const gapsRemembered = 4
	end := w.state.closed.At
	if until := rel.After(end, gapsRemembered*w.Size); w.NextHorizon() < until {
		w.AtHorizon(until)
		return true
	}
	// Other keys of the bin may have changes later in this epoch, and their refusals must not depend on the order of turns.
	// So only a turn without changes, which comes after all of those, may move the bin's bound.
	if len(w.Changes[0]) > 0 && w.To != rel.End {
		w.OnWatermark.By(w.To + 1)
		return true
	}
	w.forgotten.add(w.Key, end)
	return false
}

// sessionBounds has, for each bin, the latest end of the sessions that its keys no longer remember. A bin stays whole on any
// number of workers, so the refusals that follow from it are the same on all.
type sessionBounds struct {
	key  column.Shape
	ends map[uint64]int64
}

// SessionBound is a bin and its bound, as a checkpoint has them.
type SessionBound struct {
	Bin uint64
	End int64
}

func newSessionBounds(k *rel.Keyed) *sessionBounds {
	b := &sessionBounds{k.KeyShape(), map[uint64]int64{}}
	state.List(k.Operator(), func(bound SessionBound) uint64 { return bound.Bin }, b.list, func(bound SessionBound) { b.ends[bound.Bin] = bound.End })
	return b
}

func (b *sessionBounds) list() (all []SessionBound) {
	for _, bin := range slices.Sorted(maps.Keys(b.ends)) {
		all = append(all, SessionBound{bin, b.ends[bin]})
	}
	return all
}

func (b *sessionBounds) binOf(key column.Code) uint64 { return partition.BinOf(key.Hash(b.key)) }

func (b *sessionBounds) endFor(key column.Code) int64 {
	if end, found := b.ends[b.binOf(key)]; found {
		return end
	}
	return rel.Beginning
}

func (b *sessionBounds) add(key column.Code, end int64) {
	b.ends[b.binOf(key)] = max(end, b.endFor(key))
}
