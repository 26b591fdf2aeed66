package temporal

import (
	"errors"
	"fmt"
	"slices"

	"github.com/gyre-dataflow/gyre/internal/fault"
	"github.com/gyre-dataflow/gyre/internal/rel"
	"github.com/gyre-dataflow/gyre/timely"
)

// Windowing says how to group a key's events by time, and when to give their aggregates.
type Windowing struct {
	// Windows have a Size, and start at Offset plus each multiple of Slide. For Sessions, both Size and Slide are the gap.
	Size, Slide, Offset int64
	Sessions            bool
	Trigger             Trigger

	Aggregator *rel.Aggregator
	// Commutative says that the order and grouping of sums make no difference, and OnlyAdds that no event is ever removed.
	Commutative, OnlyAdds bool
	// Wanted says which modes of panes to give. It may change until the dataflow is built.
	Wanted *[Modes]bool
}

// Aggregate makes an operator sum up each key's events in windows.
func Aggregate(k *rel.Keyed, spec Windowing) *timely.Stream[Pane] {
	w := &windower{Windowing: spec, out: rel.NewOutput[Pane](k)}
	w.keepsTotals = spec.Aggregator.Negate != nil || spec.Commutative && spec.OnlyAdds
	w.keepsEvents = !w.keepsTotals || spec.Sessions && !spec.OnlyAdds
	if spec.Sessions {
		w.forgotten = newSessionBounds(k)
	}
	const settings = "size %d, slide %d, offset %d, sessions %t, totals %t, events %t"
	k.Start(w, fmt.Sprintf(settings, w.Size, w.Slide, w.Offset, w.Sessions, w.keepsTotals, w.keepsEvents))
	return w.out.Stream()
}

// windower is the logic of [Aggregate].
type windower struct {
	Windowing
	keepsTotals, keepsEvents bool
	forgotten                *sessionBounds // nil but for sessions
	out                      *rel.Output[Pane]

	// These belong to the turn in hand. The windows that have had changes are touched.
	*rel.Turn
	state   *windowState
	touched []*openWindow
	// delta is the sum of the change in hand, and sum is scratch.
	delta, sum rel.Sum
	// spare has windows that have closed. Most are short-lived, so it pays to use their storage again.
	spare []*openWindow
}

func (w *windower) NewState() rel.KeyState { return &windowState{aggregator: w.Aggregator} }

func (w *windower) Take(t *rel.Turn, state rel.KeyState) (keep bool) {
	w.Turn, w.state = t, state.(*windowState)
	if w.state.timer.Due(t.Clock) || t.Rewound {
		w.fireTimers()
	}
	changes := t.Changes[0]
	if w.keepsEvents || w.Sessions || w.spansManyWindows(changes) {
		rel.SortChanges(changes)
	}
	if w.Sessions {
		w.takeIntoSessions(changes)
	} else {
		w.takeIntoWindows(changes)
	}
	w.fireTouched()
	w.fireOnTime()
	w.expire()
	return w.setTimers()
}

// spansManyWindows reports whether some changes should be sorted first, because to open a window moves all that are after it.
func (w *windower) spansManyWindows(changes []rel.Change) bool {
	const many = 64
	if len(changes) < many {
		return false
	}
	earliest, latest := rel.End, rel.Beginning
	for i := range changes {
		earliest, latest = min(earliest, changes[i].At), max(latest, changes[i].At)
	}
	return latest/w.Slide > earliest/w.Slide+many
}

// RoundDown returns the last time at or before t that is offset plus a multiple of step.
func RoundDown(t, step, offset int64) int64 {
	excess := (t - offset) % step
	if excess < 0 {
		excess += step
	}
	return t - excess
}

func (w *windower) takeIntoWindows(changes []rel.Change) {
	s, horizon := w.state, w.Horizon()
	for i := range changes {
		c := &changes[i]
		last := RoundDown(c.At, w.Slide, w.Offset)
		if last+w.Size <= c.At { // It is in a gap between windows, which the program asked for, so nothing is lost.
			w.Divert(0, *c)
			continue
		}
		if last+w.Size <= horizon {
			w.Refuse(0, *c)
			continue
		}
		was, is := w.store(c)
		if is == was {
			continue
		}
		w.setDelta(c, is-was)
		first := last
		if w.Size > w.Slide {
			first = RoundDown(max(c.At, horizon)-w.Size, w.Slide, w.Offset) + w.Slide
		}
		at := s.endingAfter(first + w.Size - 1)
		for start := first; start <= last; start += w.Slide {
			if at == len(s.open) || s.open[at].Start != start {
				s.open = slices.Insert(s.open, at, w.newWindow(Window{start, start + w.Size}))
			}
			w.addDelta(s.open[at], is-was)
			at++
		}
	}
}

// store returns how many copies of an event were present, and are now. If events are not kept, only the difference is right.
func (w *windower) store(c *rel.Change) (was, is int64) {
	if !w.keepsEvents {
		return 0, c.Diff
	}
	return w.state.events.Update(c)
}

// setDelta sums up some copies of a change's value, if the windows have a use for that.
func (w *windower) setDelta(c *rel.Change, copies int64) {
	if !w.keepsTotals && !w.Wanted[Discarding] {
		return
	}
	if w.Aggregator.Negate == nil && copies < 0 {
		fault.Raise(errors.New("a discarding pane cannot show the removal of an event unless its aggregator has Negate"))
	}
	w.Aggregator.SetCopies(&w.delta, c.Val, copies)
}

func (w *windower) addDelta(to *openWindow, copies int64) {
	if w.keepsTotals {
		w.Aggregator.Add(&to.total, &w.delta)
	}
	if w.Wanted[Discarding] {
		w.Aggregator.Add(&to.fresh, &w.delta)
	}
	to.unshown += max(copies, -copies)
	w.touch(to)
}

func (w *windower) touch(window *openWindow) {
	if !window.isTouched {
		window.isTouched = true
		w.touched = append(w.touched, window)
	}
}

func (w *windower) newWindow(bounds Window) *openWindow {
	n := len(w.spare)
	if n == 0 {
		return &openWindow{Window: bounds}
	}
	window := w.spare[n-1]
	w.spare[n-1] = nil
	w.spare = w.spare[:n-1]
	window.Window = bounds
	return window
}

func (w *windower) recycle(window *openWindow) {
	const mostSpare = 1 << 14
	if w.Aggregator.FixedSize && len(w.spare) < mostSpare {
		window.reset()
		w.spare = append(w.spare, window)
	}
}

// expire frees the windows and events that the horizon has reached. A window with events that no pane has shown fires first.
func (w *windower) expire() {
	s := w.state
	n := s.endingAfter(w.NextHorizon())
	for _, window := range s.open[:n] {
		if window.unshown > 0 {
			w.fire(window, Late)
		}
		if w.Sessions {
			s.closed = rel.Timer{At: window.End, Set: true}
		}
		w.recycle(window)
	}
	clear(s.open[:n])
	s.open = s.open[n:]
	needed := rel.Before(w.NextHorizon(), w.Size-1)
	if len(s.open) > 0 {
		needed = min(needed, s.open[0].Start)
		w.retractOutgrown(s.open[0])
	}
	s.events.Forget(needed)
}

// setTimers asks for the key's next turn, and reports whether it has anything to keep.
func (w *windower) setTimers() (keep bool) {
	s := w.state
	switch {
	case len(s.open) > 0:
		if i := s.endingAfter(w.To); i < len(s.open) {
			w.OnWatermark.By(s.open[i].End)
		}
		w.AtHorizon(s.open[0].End)
		w.OnClock = s.timer
		return true
	case !s.events.Empty():
		w.AtHorizon(s.events.Earliest() + w.Size)
		return true
	}
	return w.Sessions && w.remembersLastSession()
}
