package eventtime

import (
	"cmp"
	"slices"
)

// This file is how a windower gives panes.

func (w *windower[K, V, A]) timingOf(window *openWindow[A]) Timing {
	if window.End <= w.from {
		return Late
	}
	return Early
}

// ruleFor returns the part of the trigger that applies to panes of a timing.
func (w *windower[K, V, A]) ruleFor(timing Timing) Firing {
	if timing == Late {
		return w.trigger.Late
	}
	return w.trigger.Early
}

// fireTimers also restarts the timers that a clock has left too far ahead by going back.
func (w *windower[K, V, A]) fireTimers() {
	s := w.state
	s.timer = alarm{}
	for _, window := range s.open {
		if w.rewound && window.timer.set {
			window.timer.by(after(w.clock, int64(w.ruleFor(w.timingOf(window)).After)))
		}
		if window.timer.due(w.clock) {
			w.fire(window, w.timingOf(window))
		}
		s.timer.include(window.timer)
	}
}

// fireTouched applies the trigger to the windows that have had events, but for those that are about to be on time.
func (w *windower[K, V, A]) fireTouched() {
	slices.SortFunc(w.touched, func(a, b *openWindow[A]) int { return cmp.Compare(a.Start, b.Start) })
	for _, window := range w.touched {
		window.touched = false
		timing := w.timingOf(window)
		rule := w.ruleFor(timing)
		switch {
		case window.merged || timing == Early && window.End <= w.to:
		case timing == Late && rule == Firing{} || rule.Count > 0 && window.unshown >= rule.Count:
			w.fire(window, timing)
		case rule.After > 0:
			window.timer.by(after(w.clock, int64(rule.After)))
			w.state.timer.include(window.timer)
		}
	}
	clear(w.touched)
	w.touched = w.touched[:0]
}

func (w *windower[K, V, A]) fireOnTime() {
	for _, window := range w.state.open[w.state.endingAfter(w.from):] {
		if window.End > w.to {
			break
		}
		if window.unshown > 0 || !w.trigger.SkipUnchanged {
			w.fire(window, OnTime)
		}
	}
}

func (w *windower[K, V, A]) fire(window *openWindow[A], timing Timing) {
	total := window.total
	if !w.running {
		total = w.sums.within(w.state.events.root, window.Window)
	}
	window.unshown, window.timer = 0, alarm{}
	if total.count == 0 && !window.spoken {
		return // There is nothing to say, and nothing to take back.
	}
	w.give(accumulating, window, total, timing)
	w.give(discarding, window, window.fresh, timing)
	if w.wanted[retracting] {
		w.show(window, total)
	}
	window.fresh, window.panes, window.spoken = partial[A]{}, window.panes+1, true
}

func (w *windower[K, V, A]) give(m mode, window *openWindow[A], sum partial[A], timing Timing) {
	if w.wanted[m] {
		w.emit(window.End-1, firing[K, A]{Pane[K, A]{Result[K, A]{w.key, window.Window, sum.value}, sum.count, timing, window.panes}, m}, +1)
	}
}

// show makes total the window's only result, or leaves it none if it has no events.
func (w *windower[K, V, A]) show(window *openWindow[A], total partial[A]) {
	if old := window.shown; len(old) == 1 && old[0].Window == window.Window && total.count > 0 && w.values.equal(old[0].value, total.value) {
		return
	}
	w.retract(window)
	if total.count > 0 {
		window.shown = append(window.shown, shown[A]{window.Window, total.value})
		w.revise(window.shown[0], +1)
	}
}

func (w *windower[K, V, A]) retract(window *openWindow[A]) {
	for _, old := range window.shown {
		w.revise(old, -1)
	}
	window.shown = window.shown[:0]
}

// retractOutgrown takes back a result whose session has since grown, while later operators will still accept that.
func (w *windower[K, V, A]) retractOutgrown(first *openWindow[A]) {
	end := first.End
	for _, old := range first.shown {
		end = min(end, old.End)
	}
	if end <= w.nextHorizon() {
		w.retract(first)
	} else if end < first.End {
		w.wakeAtHorizon(end)
	}
}

func (w *windower[K, V, A]) revise(s shown[A], diff int64) {
	w.emit(s.End-1, firing[K, A]{Pane[K, A]{Result: Result[K, A]{w.key, s.Window, s.value}}, retracting}, diff)
}
