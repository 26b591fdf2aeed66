package temporal

import (
	"github.com/gyre-dataflow/gyre/internal/checkpoint/mirror"
	"github.com/gyre-dataflow/gyre/internal/column"
	"github.com/gyre-dataflow/gyre/internal/rel"
)

// Window is the times from Start up to, but not including, End.
type Window struct{ Start, End int64 }

// Shown is a retracting result that has been given.
type Shown struct {
	Window
	Val column.Code
}

// windowState is a key's windows that the horizon has not reached.
type windowState struct {
	aggregator *rel.Aggregator
	// Invariant: open is in order of both start and end.
	open []*openWindow
	// events is empty unless the windower keeps events.
	events rel.History
	// Invariant: timer is at or before those of all the windows.
	timer rel.Timer
	// closed is the end of the key's last final session.
	closed rel.Timer
}

type openWindow struct {
	Window
	// total is kept if the windower keeps totals. fresh is the sum since the last pane, and is kept if discarding panes are wanted.
	total, fresh rel.Sum
	// unshown counts the events added or removed since the last pane, and panes those that have had these bounds.
	unshown, panes int64
	timer          rel.Timer
	// shown is the retracting results that the next pane replaces.
	shown []Shown
	// hasFired says that there has been a pane for any of its events.
	hasFired bool
	// isTouched says that it is in the windower's list, and isGone that it is a session that was absorbed or emptied.
	isTouched, isGone bool
}

// reset empties the window, and keeps its storage.
func (o *openWindow) reset() {
	o.total.Reset()
	o.fresh.Reset()
	clear(o.shown)
	*o = openWindow{total: o.total, fresh: o.fresh, shown: o.shown[:0]}
}

// endingAfter returns the position of the first window whose end is after t.
func (s *windowState) endingAfter(t int64) int {
	lo, hi := 0, len(s.open)
	for lo < hi {
		if middle := (lo + hi) / 2; s.open[middle].End > t {
			hi = middle
		} else {
			lo = middle + 1
		}
	}
	return lo
}

func (s *windowState) Reset() { *s = windowState{aggregator: s.aggregator} }

func (s *windowState) Len() int { return len(s.open) + s.events.Len() }

func (s *windowState) Save(w *mirror.Writer) {
	s.events.Save(w, FirstTag)
	for _, window := range s.open {
		saved := SavedWindow{
			Window: window.Window, Total: s.aggregator.Saved(&window.total), Fresh: s.aggregator.Saved(&window.fresh),
			TotalCount: window.total.Count, FreshCount: window.fresh.Count, Unshown: window.unshown, Panes: window.panes,
			Timer: window.timer, HasFired: window.hasFired, Shown: window.shown,
		}
		w.Add(saved.Row())
	}
	s.closed.Save(w, ClosedTag)
}

func (s *windowState) Load(row mirror.Row) error {
	switch row.Tag {
	case FirstTag:
		s.events.Load(row)
	case WindowTag:
		return s.loadWindow(row)
	case ClosedTag:
		s.closed.By(row.At)
	default:
		return unknownRow(row)
	}
	return nil
}

func (s *windowState) loadWindow(row mirror.Row) error {
	saved, err := readWindow(row)
	if err != nil {
		return err
	}
	window := &openWindow{Window: saved.Window, unshown: saved.Unshown, panes: saved.Panes, timer: saved.Timer, shown: saved.Shown, hasFired: saved.HasFired}
	s.aggregator.Restore(&window.total, saved.Total, saved.TotalCount)
	s.aggregator.Restore(&window.fresh, saved.Fresh, saved.FreshCount)
	s.open = append(s.open, window)
	s.timer.Include(window.timer)
	return nil
}
