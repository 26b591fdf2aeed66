package eventtime

import (
	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/timely"
)

// Reorder is a reordering buffer. It holds each event until the watermark has passed it, and sends each key's in order
// of time and then value, from one worker. How long it waits is thus the policy's Disorder or Slack. A late event is sent at
// once, and one before the horizon is refused.
func Reorder[K, V any](s *Stream[differential.Pair[K, V]]) (*Stream[differential.Pair[K, V]], *Refusals[differential.Pair[K, V]]) {
	o := newOrder[V]()
	results, refusals := byKey(timely.NewOperator(s.changes.Scope(), "Reorder"), s, "", nil, func(v *visit[K, V, differential.Pair[K, V]], held *events[V]) bool {
		o.sort(v.changes)
		for i := range v.changes {
			switch c := &v.changes[i]; {
			case c.At < v.horizon():
				v.refuse(c)
			case c.At < v.from:
				v.emit(c.At, differential.PairOf(v.key, c.Record), c.diff)
			default:
				held.update(o, c)
			}
		}
		held.root.visitBefore(v.to, func(e *Event[V], count int64) { v.emit(e.At, differential.PairOf(v.key, e.Record), count) })
		held.forget(v.to)
		if held.empty() {
			return false
		}
		v.wake.by(held.earliest() + 1)
		return true
	})
	return &Stream[differential.Pair[K, V]]{results, s.pace, s.onlyAdds}, refusals
}

// visitBefore shows f the events before t in order, those with negative counts too.
func (n *node[T, A]) visitBefore(t int64, f func(*Event[T], int64)) {
	for ; n != nil; n = n.right {
		n.left.visitBefore(t, f)
		if n.At >= t {
			return
		}
		f(&n.Event, n.count)
	}
}
