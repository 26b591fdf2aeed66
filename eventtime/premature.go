package eventtime

import "github.com/gyre-dataflow/gyre/differential"

// premature is the sum of the changes that NotAfter has refused. By the time that such an event is removed, the clock may have caught up
// with it. If the removal were then accepted, a window that stores only its total would subtract what it had never added.
type premature[T any] struct {
	order  *order[T]
	events events[T]
}

func (p *premature[T]) add(c *change[T]) { p.events.update(p.order, c) }

// undoneBy returns the part of a change's diff that cancels refused changes of the same event.
func (p *premature[T]) undoneBy(c *change[T]) int64 {
	refused := p.events.count(p.order, &c.Event)
	if c.diff < 0 {
		return max(c.diff, -max(refused, 0))
	}
	return min(c.diff, -min(refused, 0))
}

func (p *premature[T]) updates() (all []differential.Counted[T]) {
	p.events.root.visitBefore(End, func(e *Event[T], count int64) {
		all = append(all, differential.Counted[T]{Val: e.Record, Count: count})
	})
	return all
}
