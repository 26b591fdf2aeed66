package eventtime

import (
	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/timely"
)

// Result is the sum of a key's events in a window.
type Result[K, A any] struct {
	Key    K
	Window Window
	Val    A
}

// Pane is one firing of a window.
type Pane[K, A any] struct {
	Result[K, A]
	// Count is the number of events in Val, less those removed. If there are none, Val is the zero A.
	Count  int64
	Timing Timing
	// Index counts the window's earlier panes. It starts again when a session's bounds change.
	Index int
}

// Aggregate sums up each key's events in windows, and gives panes as the trigger says. It refuses an event
// that falls in no window whose end is after the horizon.
//
// With an aggregator that has Negate, or a commutative one on events that cannot be removed, an event costs a few calls of it for each
// window that it falls in, and a window stores only its total. Otherwise, and in sessions that a removal could split, the events
// are stored in a balanced tree until the horizon passes them.
func Aggregate[K, V, A any](
	s *Stream[differential.Pair[K, V]], windows Windows, aggregator Aggregator[V, A], trigger Trigger,
) (*Windowed[K, A], *Refusals[differential.Pair[K, V]]) {
	windows.check()
	aggregator.check()
	trigger.check()
	out := &Windowed[K, A]{pace: s.pace}
	w := &windower[K, V, A]{Windows: windows, sums: aggregator, trigger: trigger, wanted: &out.wanted, values: newOrder[A]()}
	w.running = aggregator.Negate != nil || aggregator.Commutative && s.onlyAdds
	if !w.running || windows.sessions && !s.onlyAdds {
		w.order = newOrder[V]()
	}
	op := timely.NewOperator(s.changes.Scope(), "Aggregate")
	if windows.sessions {
		w.forgotten = newForgotten[K](op)
	}
	var timers *timerFeed
	if trigger.Early.After > 0 || trigger.Late.After > 0 {
		timers = newTimerFeed(s.changes.Scope(), op)
	}
	var refusals *Refusals[differential.Pair[K, V]]
	out.firings, refusals = byKey(op, s, w.settings(), timers, w.attend)
	return out, refusals
}

// Windowed is the output of [Aggregate], in any of its modes. Its events bear the last time in their window.
type Windowed[K, A any] struct {
	firings *timely.Stream[change[firing[K, A]]]
	pace
	wanted [modes]bool
}

type mode uint8

const (
	accumulating mode = iota
	discarding
	retracting
	modes
)

// firing is a pane in one mode.
type firing[K, A any] struct {
	Pane[K, A]
	mode mode
}

// Accumulating returns panes that each sum up all their window's events so far, and so supersede those before.
func (w *Windowed[K, A]) Accumulating() *Stream[Pane[K, A]] { return w.panes(accumulating) }

// Discarding returns panes that each sum up the events since the one before. If a session splits, the later part's events count as moved from the earlier.
// An aggregator without Negate cannot show a removal that way, so one then fails the run.
func (w *Windowed[K, A]) Discarding() *Stream[Pane[K, A]] { return w.panes(discarding) }

// Retracting returns each window's latest result, as an ordinary collection. A new pane replaces the last, and those of the sessions
// that it has absorbed. A window with no events has none.
func (w *Windowed[K, A]) Retracting() *differential.Collection[Result[K, A]] {
	return ToCollection(w.Revisions())
}

// Revisions returns the changes of [Windowed.Retracting] as events, for further windows and joins.
func (w *Windowed[K, A]) Revisions() *Stream[Result[K, A]] {
	return mapWith(w.panes(retracting), func(p Pane[K, A]) Result[K, A] { return p.Result }, nil)
}

func (w *Windowed[K, A]) panes(m mode) *Stream[Pane[K, A]] {
	w.wanted[m] = true
	panes := fuse(w.firings, "Panes", func(out []change[Pane[K, A]], c *change[firing[K, A]]) []change[Pane[K, A]] {
		if c.Record.mode == m {
			out = append(out, change[Pane[K, A]]{Event[Pane[K, A]]{c.At, c.Record.Pane}, c.diff})
		}
		return out
	})
	return &Stream[Pane[K, A]]{panes, w.pace, m != retracting}
}
