package temporal

import (
	"cmp"
	"slices"
	"time"

	"github.com/gyre-dataflow/gyre/internal/column"
	"github.com/gyre-dataflow/gyre/internal/rel"
)

// This file is how a windower gives panes.

// Trigger says when a window gives a pane, besides when the watermark reaches its end.
type Trigger struct {
	// Early applies before that, and Late afterwards. If Late is zero, every epoch with late events has a pane.
	Early, Late Firing
	// SkipUnchanged leaves out the pane at the watermark if no event has come since the one before.
	SkipUnchanged bool
}

// Firing gives a pane After the first event that no pane has shown, or at Count such events. A condition that is zero never holds.
type Firing struct {
	After time.Duration
	Count int64
}

// Timing says where the watermark was when a pane was given.
type Timing uint8

// The watermark was before the window's end, reached it in that epoch, or had done so earlier.
const (
	Early Timing = iota
	OnTime
	Late
)

// Mode is how a pane relates to the earlier ones of its window.
type Mode uint8

// A pane sums up all events so far, or those since the last pane, or is added and removed as the window's one result.
const (
	Accumulating Mode = iota
	Discarding
	Retracting
	// Modes is the number of modes.
	Modes
)

// Pane is one firing of a window, in one mode. It bears the last time in its window.
type Pane struct {
	Key column.Code
	Window
	Val  column.Code
	Diff int64
	Mode Mode
	// The rest are zero if the mode is Retracting. Count is the number of events, and Index that of earlier panes.
	Timing       Timing
	Count, Index int64
}

func (w *windower) timingOf(window *openWindow) Timing {
	if window.End <= w.From {
		return Late
	}
	return Early
}

// ruleFor returns the part of the trigger that applies to panes of a timing.
func (w *windower) ruleFor(timing Timing) Firing {
	if timing == Late {
		return w.Trigger.Late
	}
	return w.Trigger.Early
}

// fireTimers fires the windows whose timers are due. If the clock has gone back, it first brings forward those that are now too far ahead.
func (w *windower) fireTimers() {
	s := w.state
	s.timer = rel.Timer{}
	for _, window := range s.open {
		timing := w.timingOf(window)
		if w.Rewound && window.timer.Set {
			window.timer.By(rel.After(w.Clock, int64(w.ruleFor(timing).After)))
		}
		if window.timer.Due(w.Clock) {
			w.fire(window, timing)
		}
		s.timer.Include(window.timer)
	}
}

// fireTouched applies the trigger to the windows that have had changes, except those that are about to be on time.
func (w *windower) fireTouched() {
	slices.SortFunc(w.touched, func(a, b *openWindow) int { return cmp.Compare(a.Start, b.Start) })
	for _, window := range w.touched {
		window.isTouched = false
		timing := w.timingOf(window)
		rule := w.ruleFor(timing)
		switch {
		case window.isGone || timing == Early && window.End <= w.To:
		case timing == Late && rule == Firing{} || rule.Count > 0 && window.unshown >= rule.Count:
			w.fire(window, timing)
		case rule.After > 0:
			window.timer.By(rel.After(w.Clock, int64(rule.After)))
			w.state.timer.Include(window.timer)
		}
	}
	clear(w.touched)
	w.touched = w.touched[:0]
}

func (w *windower) fireOnTime() {
	for _, window := range w.state.open[w.state.endingAfter(w.From):] {
		if window.End > w.To {
			break
		}
		if window.unshown > 0 || !w.Trigger.SkipUnchanged {
			w.fire(window, OnTime)
		}
	}
}

func (w *windower) fire(window *openWindow, timing Timing) {
	total := &window.total
	if !w.keepsTotals {
		total = &w.sum
		w.Aggregator.SumBetween(total, &w.state.events, window.Start, window.End)
	}
	window.unshown, window.timer = 0, rel.Timer{}
	if total.Count == 0 && !window.hasFired {
		return // There is nothing to say, and nothing to take back.
	}
	w.sendPane(Accumulating, window, total, timing)
	w.sendPane(Discarding, window, &window.fresh, timing)
	if w.Wanted[Retracting] {
		w.show(window, total)
	}
	window.fresh.Reset()
	window.panes++
	window.hasFired = true
}

func (w *windower) sendPane(mode Mode, window *openWindow, sum *rel.Sum, timing Timing) {
	if w.Wanted[mode] {
		w.out.Add(Pane{w.Key, window.Window, w.Aggregator.Code(sum), +1, mode, timing, sum.Count, window.panes})
	}
}

// show makes a total the window's only result, or leaves it none if it has no events.
func (w *windower) show(window *openWindow, total *rel.Sum) {
	if total.Count <= 0 {
		w.retract(window)
		return
	}
	result := Shown{window.Window, w.Aggregator.Code(total)}
	if len(window.shown) == 1 && window.shown[0] == result {
		return
	}
	w.retract(window)
	window.shown = append(window.shown, result)
	w.sendResult(result, +1)
}

func (w *windower) retract(window *openWindow) {
	for _, old := range window.shown {
		w.sendResult(old, -1)
	}
	window.shown = window.shown[:0]
}

// retractOutgrown takes back the results of a session that has since grown. They bear earlier times than the session's next
// pane will, so they must go before the horizon passes those, or later operators would refuse the retractions.
func (w *windower) retractOutgrown(first *openWindow) {
	end := first.End
	for _, old := range first.shown {
		end = min(end, old.End)
	}
	if end <= w.NextHorizon() {
		w.retract(first)
	} else if end < first.End {
		w.AtHorizon(end)
	}
}

func (w *windower) sendResult(s Shown, diff int64) {
	w.out.Add(Pane{Key: w.Key, Window: s.Window, Val: s.Val, Diff: diff, Mode: Retracting})
}
