package eventtime

import (
	"github.com/gyre-dataflow/gyre/internal/checkpoint/state"
	"github.com/gyre-dataflow/gyre/internal/wire"
)

// This file is how each kind of key state stands in a checkpoint. The types that it names are part of the format.

type savedEvent[T any] struct {
	Event[T]
	count    int64
	priority uint64
}

func (h history[T, A]) appendTo(dst []byte) []byte {
	if h.empty() {
		return append(dst, 0) // Events that are never stored need not be of a type that can be.
	}
	return state.Append(append(dst, 1), h.root.appendSaved(nil)...)
}

func (n *node[T, A]) appendSaved(dst []savedEvent[T]) []savedEvent[T] {
	for ; n != nil; n = n.right {
		dst = append(n.left.appendSaved(dst), savedEvent[T]{n.Event, n.count, n.priority})
	}
	return dst
}

func (history[T, A]) restored(r *wire.Reader) (h history[T, A]) {
	if r.Below(2) == 1 {
		for _, e := range state.Read[savedEvent[T]](r) {
			h.root = h.root.append(&node[T, A]{Event: e.Event, nodes: 1, count: e.count, priority: e.priority})
		}
	}
	return h
}

func (s sides[A, B]) appendTo(dst []byte) []byte { return s.right.appendTo(s.left.appendTo(dst)) }

func (s sides[A, B]) restored(r *wire.Reader) sides[A, B] {
	return sides[A, B]{s.left.restored(r), s.right.restored(r)}
}

func (s patternState[A, B]) appendTo(dst []byte) []byte {
	return s.waiting.appendTo(s.sides.appendTo(dst))
}

func (s patternState[A, B]) restored(r *wire.Reader) patternState[A, B] {
	return patternState[A, B]{s.sides.restored(r), s.waiting.restored(r)}
}

func (s lastState[V, A]) appendTo(dst []byte) []byte {
	return state.Append(s.history.appendTo(dst), s.shown)
}

func (s lastState[V, A]) restored(r *wire.Reader) lastState[V, A] {
	return lastState[V, A]{s.history.restored(r), state.ReadOne[partial[A]](r)}
}

type savedWindow[A any] struct {
	Window
	total, fresh   partial[A]
	unshown, panes int64
	timer          alarm
	spoken         bool
	shown          []shown[A]
}

func (s windowState[V, A]) appendTo(dst []byte) []byte {
	windows := make([]savedWindow[A], len(s.open))
	for i, w := range s.open {
		windows[i] = savedWindow[A]{w.Window, w.total, w.fresh, w.unshown, int64(w.panes), w.timer, w.spoken, w.shown}
	}
	return s.events.appendTo(state.Append(state.Append(dst, windows...), [2]alarm{s.timer, s.closed}))
}

func (windowState[V, A]) restored(r *wire.Reader) (s windowState[V, A]) {
	for _, w := range state.Read[savedWindow[A]](r) {
		s.open = append(s.open, &openWindow[A]{
			Window: w.Window, total: w.total, fresh: w.fresh, unshown: w.unshown, panes: int(w.panes), timer: w.timer, spoken: w.spoken, shown: w.shown,
		})
	}
	alarms := state.ReadOne[[2]alarm](r)
	s.timer, s.closed, s.events = alarms[0], alarms[1], s.events.restored(r)
	return s
}
