package differential

import (
	"errors"
	"slices"

	"github.com/gyre-dataflow/gyre/internal/record"
	"github.com/gyre-dataflow/gyre/internal/sorted"
	"github.com/gyre-dataflow/gyre/timely"
)

// gatherer is the operator that collects a view's updates on the first worker.
type gatherer[T any] struct {
	view     *View[T]
	flow     *Flow
	operator *timely.Operator
	in       *timely.Inlet[Update[T]]
	codec    *record.Codec[T]
	encoded  []byte // scratch

	waiting sorted.Map[uint64, epochChanges]
	rows    rowSet
	applied []*epochChanges // since the last publication

	// Guarded by the flow's lock.
	published     *Contents[T]
	subscriptions []*Subscription[T]
}

type epochChanges struct {
	epoch uint64
	rows  []row
}

func (g *gatherer[T]) register() {
	if _, err := g.flow.indexOf(g.handle()); err == nil {
		g.operator.Fail(errors.New("the view already shows a collection"))
	}
	g.rows = newRowSet()
	g.flow.views = append(g.flow.views, g)
	g.flow.addWaker(g.operator.NewWaker())
}

func (g *gatherer[T]) handle() *handle { return &g.view.handle }

// run leaves its messages unread while a subscriber is behind, which holds the sources back.
func (g *gatherer[T]) run() {
	blocked := g.rows != nil && g.flow.blocked()
	if g.operator.SetBlocked(blocked); blocked {
		return
	}
	var changes *epochChanges
	for _, updates := range g.in.Messages() {
		for i := range updates {
			u := &updates[i]
			if changes == nil || changes.epoch != u.Time.Epoch() {
				changes = g.changesOf(u.Time.Epoch())
			}
			if n := len(changes.rows); n == cap(changes.rows) {
				changes.rows = slices.Grow(changes.rows, n) // Append would copy a long list five times over.
			}
			g.encoded = g.codec.AppendOrdered(g.encoded[:0], &u.Record)
			changes.rows = append(changes.rows, row{sortKeyOf(g.encoded), u.Diff})
		}
	}
}

func (g *gatherer[T]) changesOf(epoch uint64) *epochChanges {
	changes := g.waiting.Get(epoch)
	if changes == nil {
		changes = &epochChanges{epoch: epoch}
		g.waiting.Set(epoch, changes)
	}
	return changes
}

func (g *gatherer[T]) apply(through uint64) {
	for epoch, changes := g.waiting.First(); changes != nil && epoch <= through; epoch, changes = g.waiting.First() {
		g.waiting.Delete(epoch)
		changes.rows = sortedRows(changes.rows)
		g.rows.add(changes.rows)
		g.applied = append(g.applied, changes)
	}
}

func (g *gatherer[T]) publish() viewContents {
	if len(g.applied) > 0 || g.published == nil {
		g.published = &Contents[T]{g.rows.snapshot(), g.codec}
		g.view.latest.Store(g.published)
	}
	for _, s := range g.subscriptions {
		for _, changes := range g.applied {
			s.push(changes)
		}
	}
	g.applied = nil
	return g.published
}
