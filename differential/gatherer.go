package differential

import (
	"errors"
	"slices"

	"github.com/tidwall/btree"

	"github.com/gyre-dataflow/gyre/internal/diff"
	"github.com/gyre-dataflow/gyre/internal/record"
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

	waiting btree.Map[uint64, *epochChanges]
	rows    *btree.BTreeG[row]
	applied []*epochChanges // since the last publication

	// Guarded by the flow's lock.
	published     *Contents[T]
	subscriptions []*Subscription[T]
}

type epochChanges struct {
	epoch uint64
	rows  []row
}

// addTo leaves the changes sorted.
func (c *epochChanges) addTo(rows *btree.BTreeG[row]) {
	c.rows = sortedRows(c.rows)
	var hint btree.PathHint
	last, _ := rows.Max()
	for _, change := range c.rows {
		if change.compare(last.sortKey) > 0 { // As all are when a view is first filled.
			rows.Load(change)
			last = change
			continue
		}
		old, _ := rows.GetHint(change, &hint)
		if change.count = diff.Add(change.count, old.count); change.count == 0 {
			rows.DeleteHint(change, &hint)
		} else {
			rows.SetHint(change, &hint)
		}
	}
}

func (g *gatherer[T]) register() {
	if _, err := g.flow.indexOf(g.handle()); err == nil {
		g.operator.Fail(errors.New("the view already shows a collection"))
	}
	g.rows = newRows()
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
	changes, found := g.waiting.Get(epoch)
	if !found {
		changes = &epochChanges{epoch: epoch}
		g.waiting.Set(epoch, changes)
	}
	return changes
}

func (g *gatherer[T]) apply(through uint64) {
	for epoch, changes, ok := g.waiting.Min(); ok && epoch <= through; epoch, changes, ok = g.waiting.Min() {
		g.waiting.Delete(epoch)
		changes.addTo(g.rows)
		g.applied = append(g.applied, changes)
	}
}

func (g *gatherer[T]) publish() viewContents {
	if len(g.applied) > 0 || g.published == nil {
		g.published = &Contents[T]{g.rows.Copy(), g.codec}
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
