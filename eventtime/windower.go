package eventtime

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/gyre-dataflow/gyre/internal/fault"
)

// windowState is a key's windows that the horizon has not reached.
type windowState[V, A any] struct {
	// open is in order of both start and end.
	open []*openWindow[A]
	// events is empty unless the windower has an order.
	events history[V, A]
	// timer is at or before those of all the windows.
	timer alarm
	// closed is the end of the key's last final session.
	closed alarm
}

func (s windowState[V, A]) size() int { return len(s.open) + s.events.size() }

// endingAfter returns the position of the first window whose end is after t.
func (s *windowState[V, A]) endingAfter(t int64) int {
	i, found := slices.BinarySearchFunc(s.open, t, func(w *openWindow[A], t int64) int { return cmp.Compare(w.End, t) })
	if found {
		i++
	}
	return i
}

type openWindow[A any] struct {
	Window
	// total is kept if the windower is running, and fresh, the sum since the last pane, if discarding panes are wanted.
	total, fresh partial[A]
	// unshown counts the events added or removed since the last pane.
	unshown int64
	timer   alarm
	// panes counts those with these bounds, and spoken says that there has been one for any of its events.
	panes  int
	spoken bool
	// shown is the retracting output that the next pane replaces.
	shown []shown[A]
	// touched says that it is in the windower's list, and merged that another session has taken its place.
	touched, merged bool
}

type shown[A any] struct {
	Window
	value A
}

// windower is the logic of [Aggregate].
type windower[K, V, A any] struct {
	Windows
	sums      Aggregator[V, A]
	trigger   Trigger
	wanted    *[modes]bool
	running   bool // each window has a total
	values    *order[A]
	order     *order[V]     // nil if events need not be kept
	forgotten *forgotten[K] // nil but for sessions

	// The turn in hand.
	*visit[K, V, firing[K, A]]
	state   *windowState[V, A]
	touched []*openWindow[A]
}

func (w *windower[K, V, A]) settings() string {
	return fmt.Sprintf("size %d, slide %d, offset %d, sessions %t, totals %t, events %t", w.size, w.slide, w.offset, w.sessions, w.running, w.order != nil)
}

func (w *windower[K, V, A]) attend(v *visit[K, V, firing[K, A]], s *windowState[V, A]) (stays bool) {
	w.visit, w.state = v, s
	if s.timer.due(v.clock) || v.rewound {
		w.fireTimers()
	}
	if w.order != nil {
		w.order.sort(v.changes)
	} else if w.sessions || w.spansManyWindows() {
		sortByTime(v.changes)
	}
	if w.sessions {
		w.takeIntoSessions()
	} else {
		w.takeIntoWindows()
	}
	w.fireTouched()
	w.fireOnTime()
	w.close()
	return w.plan()
}

// spansManyWindows says that the changes had better open their windows in order, since each moves all that are after it.
func (w *windower[K, V, A]) spansManyWindows() bool {
	const many = 64
	if len(w.changes) < many {
		return false
	}
	earliest, latest := End, Beginning
	for i := range w.changes {
		earliest, latest = min(earliest, w.changes[i].At), max(latest, w.changes[i].At)
	}
	return latest/w.slide > earliest/w.slide+many
}

func (w *windower[K, V, A]) takeIntoWindows() {
	horizon := w.horizon()
	for i := range w.changes {
		c := &w.changes[i]
		last := roundDown(c.At, w.slide, w.offset)
		if last+w.size <= c.At { // It is in a gap between windows, which the program asked for, so nothing is lost.
			w.refuser.divert(withKey(w.key, c))
			continue
		}
		if last+w.size <= horizon {
			w.refuse(c)
			continue
		}
		was, is := w.store(c)
		copies := is - was
		if copies == 0 {
			continue
		}
		sum := w.weigh(c.Record, copies)
		first := roundDown(max(c.At, horizon)-w.size, w.slide, w.offset) + w.slide
		for at, start := w.state.endingAfter(first+w.size-1), first; start <= last; at, start = at+1, start+w.slide {
			if at == len(w.state.open) || w.state.open[at].Start != start {
				w.state.open = slices.Insert(w.state.open, at, &openWindow[A]{Window: Window{start, start + w.size}})
			}
			w.add(w.state.open[at], sum, copies)
		}
	}
}

// store returns how many copies of an event were present, and are now. Where events are not kept only the difference is right.
func (w *windower[K, V, A]) store(c *change[V]) (was, is int64) {
	if w.order == nil {
		return 0, c.diff
	}
	return w.state.events.update(w.order, c)
}

// weigh returns the sum of some copies of a value, if the windows have a use for it.
func (w *windower[K, V, A]) weigh(v V, copies int64) partial[A] {
	if !w.running && !w.wanted[discarding] {
		return partial[A]{}
	}
	if w.sums.Negate == nil && copies < 0 {
		fault.Raise(errors.New("a discarding pane cannot show the removal of an event unless its aggregator has Negate"))
	}
	return w.sums.copies(v, copies)
}

func (w *windower[K, V, A]) add(to *openWindow[A], sum partial[A], copies int64) {
	if w.running {
		to.total = w.sums.add(to.total, sum)
	}
	if w.wanted[discarding] {
		to.fresh = w.sums.add(to.fresh, sum)
	}
	to.unshown += max(copies, -copies)
	w.touch(to)
}

func (w *windower[K, V, A]) touch(window *openWindow[A]) {
	if !window.touched {
		window.touched, w.touched = true, append(w.touched, window)
	}
}

// close frees what the horizon has reached.
func (w *windower[K, V, A]) close() {
	s := w.state
	n := s.endingAfter(w.nextHorizon())
	for _, window := range s.open[:n] {
		if window.unshown > 0 {
			w.fire(window, Late)
		}
		if w.sessions {
			s.closed = alarm{window.End, true}
		}
	}
	clear(s.open[:n])
	s.open = s.open[n:]
	needed := before(w.nextHorizon(), w.size-1)
	if len(s.open) > 0 {
		needed = min(needed, s.open[0].Start)
		w.retractOutgrown(s.open[0])
	}
	s.events.forget(needed)
}

// plan asks for the key's next turn, and reports whether it has anything to keep.
func (w *windower[K, V, A]) plan() (stays bool) {
	s := w.state
	if len(s.open) > 0 {
		if i := s.endingAfter(w.to); i < len(s.open) {
			w.wake.by(s.open[i].End)
		}
		w.wakeAtHorizon(s.open[0].End)
		w.ring = s.timer
		return true
	}
	if !s.events.empty() {
		w.wakeAtHorizon(s.events.earliest() + w.size)
		return true
	}
	return w.remember()
}
