package eventtime

import (
	"reflect"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/internal/column"
	"github.com/gyre-dataflow/gyre/internal/record"
	"github.com/gyre-dataflow/gyre/internal/rel"
)

// premature is the sum of the changes that NotAfter has refused. By the time that such an event is removed, the clock may have caught up
// with it. If the removal were then accepted, a window that stores only its total would subtract what it had never added.
type premature[T any] struct {
	format *record.Format
	events rel.History
	code   []byte // scratch
}

func newPremature[T any]() *premature[T] {
	return &premature[T]{format: mustFormat(record.FormatOf(reflect.TypeFor[T](), record.Value))}
}

func (p *premature[T]) encode(c *change[T]) rel.Change {
	p.code = p.format.AppendCode(p.code[:0], new(c.Record))
	return rel.Change{Event: rel.Event{At: c.At, Val: column.Code(p.code)}, Diff: c.diff}
}

func (p *premature[T]) add(c *change[T]) { p.events.Update(new(p.encode(c))) }

// undoneBy returns the part of a change's diff that cancels refused changes of the same event.
func (p *premature[T]) undoneBy(c *change[T]) int64 {
	if p.events.Empty() {
		return 0
	}
	refused := p.events.Count(new(p.encode(c).Event))
	if c.diff < 0 {
		return max(c.diff, -max(refused, 0))
	}
	return min(c.diff, -min(refused, 0))
}

func (p *premature[T]) updates() (all []differential.Counted[T]) {
	for e, count := range p.events.All {
		all = append(all, differential.Counted[T]{Count: count})
		p.format.ReadCode(&all[len(all)-1].Val, e.Val)
	}
	return all
}
