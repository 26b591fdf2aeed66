package coordinator

import (
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/gyre-dataflow/gyre/arrange"
	"github.com/gyre-dataflow/gyre/internal/fault"
	"github.com/gyre-dataflow/gyre/internal/rel"
	"github.com/gyre-dataflow/gyre/timely"
)

// View is an output that any goroutine can read. It serves one run at a time, and keeps its last contents afterwards.
type View struct {
	handle Handle
	latest atomic.Pointer[Contents]
}

// NewView returns an empty view.
func NewView(name string) *View { return &View{handle: Handle{"view", name}} }

// Latest returns the contents as they were last published, or nil.
func (v *View) Latest() *Contents { return v.latest.Load() }

// publication is the part of a coordinator that has the views.
type publication struct {
	defined []*Handle // the queries
	views   map[*View]*viewState
	// dirty lists those that have changed since they were last published.
	dirty []*viewState
	// The views were last published as of an epoch, and all their changes up to through. Complete says that they will not be again.
	epoch, through uint64
	complete       bool
	snapshot       *Snapshot // nil until one is asked for
}

// viewState is a view in one run. The workers' batches are its only copy. The coordinator's lock guards it.
type viewState struct {
	view   *View
	layout *layout
	// shares has each worker's batches, which may be ahead of what has been published. So may the fresh ones, and their tallies.
	shares  [][]*arrange.RawBatch
	fresh   []*arrange.RawBatch
	tallies []rel.Tally
	// contents is nil until it is first published.
	contents          *Contents
	subscriptions     []*Subscription
	isDirty, revealed bool
}

// Show makes a view follow a top-level collection of the main dataflow.
func Show(c *rel.Collection, v *View) {
	r := mainOf(c.Scope(), &v.handle)
	if slices.Contains(r.outputs, v) {
		fault.Raise(fmt.Errorf("%v: the view already shows a collection", &v.handle))
	}
	r.outputs = append(r.outputs, v)
	r.show(c, v)
}

func (r *replica) show(c *rel.Collection, v *View) {
	if c.Scope().Parent() != nil {
		fault.Raise(fmt.Errorf("%v: cannot show a collection of %v: it must leave first", &v.handle, c.Scope()))
	}
	share := &viewShare{coordinator: r.Coordinator, worker: r.worker.Index()}
	c.View(v.handle.String(), v.handle.Name, share)
	if r.worker.Distributed() && r.driver == nil {
		return // It has none of the records.
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.views[v] == nil {
		r.views[v] = &viewState{view: v, layout: layoutOf(c.Type()), shares: make([][]*arrange.RawBatch, r.worker.Peers())}
	}
	share.state = r.views[v]
}

// viewShare is one worker's share of a view.
type viewShare struct {
	coordinator *Coordinator
	state       *viewState // nil if the share is always empty
	worker      int
}

func (s *viewShare) Since() uint64 { return s.coordinator.since.Load() }

func (s *viewShare) Changed(all []*arrange.RawBatch, fresh *arrange.RawBatch, tallies []rel.Tally) {
	c, v := s.coordinator, s.state
	if v == nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	clear(v.shares[s.worker])
	v.shares[s.worker], v.tallies = append(v.shares[s.worker][:0], all...), append(v.tallies, tallies...)
	switch {
	case fresh != nil:
		v.fresh = append(v.fresh, fresh)
	case len(v.tallies) == 0 && v.contents != nil && v.revealed: // Batches have only been merged, and the old ones can go at once.
		v.refresh(c.through)
		c.snapshot = nil
		return
	}
	c.markDirty(v)
}

func (p *publication) markDirty(v *viewState) {
	if !v.isDirty && v.revealed {
		v.isDirty, p.dirty = true, append(p.dirty, v)
	}
}

// reveal makes a view a part of what is published, which must have an epoch that it is complete for, if there is any. The caller holds the lock.
func (c *Coordinator) reveal(view *View) {
	v := c.views[view]
	v.revealed, c.snapshot = true, nil
	if c.shown.Load() > 0 {
		v.publish(0, c.through)
	}
	c.markDirty(v)
}

// withdraw ends a view's part in the run. The caller holds the lock.
func (c *Coordinator) withdraw(view *View) {
	if v := c.views[view]; v != nil {
		v.revealed, c.snapshot = false, nil
		delete(c.views, view)
		c.dirty = slices.DeleteFunc(c.dirty, func(other *viewState) bool { return other == v })
		c.announce()
	}
}

// publish gives the views their changes through one epoch, and shows them as of another, which has the transactions up to a number. The caller holds the lock.
func (c *Coordinator) publish(through, epoch, number uint64) {
	c.dirty = slices.DeleteFunc(c.dirty, func(v *viewState) bool {
		if v.revealed {
			v.publish(c.through, through)
		}
		v.isDirty = v.revealed && len(v.tallies) > 0
		return !v.isDirty
	})
	c.epoch, c.through, c.snapshot = epoch, through, nil
	c.since.Store(epoch)
	c.shown.Store(number + 1)
	c.announce()
}

// publish takes in the changes of the epochs after one, and through another.
func (v *viewState) publish(after, through uint64) {
	size, changed := v.contents.Len(), false
	v.tallies = slices.DeleteFunc(v.tallies, func(t rel.Tally) bool {
		if t.Epoch <= through {
			size, changed = size+t.Growth, true
		}
		return t.Epoch <= through
	})
	if !changed && v.contents != nil {
		return
	}
	v.contents = &Contents{size: size}
	v.refresh(through)
	v.subscriptions = slices.DeleteFunc(v.subscriptions, func(s *Subscription) bool { return !s.push(v.fresh, after, through) })
	v.fresh = slices.DeleteFunc(v.fresh, func(b *arrange.RawBatch) bool { return b.Latest().Epoch() <= through })
}

// refresh makes contents of the workers' batches as they are now.
func (v *viewState) refresh(through uint64) {
	v.contents = &Contents{layout: v.layout, batches: slices.Concat(v.shares...), through: through, size: v.contents.size}
	v.view.latest.Store(v.contents)
}

// Snapshot is all the views of a run as of one epoch.
type Snapshot struct {
	number, epoch uint64
	contents      map[*View]*Contents
}

// Number returns that of the last transaction that the snapshot reflects.
func (s *Snapshot) Number() uint64 { return s.number }

// Time returns the time as of which it was taken.
func (s *Snapshot) Time() timely.Time { return timely.Time{s.epoch} }

// Snapshot returns all views as they were last published.
func (c *Coordinator) Snapshot() *Snapshot {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.snapshot == nil {
		c.snapshot = &Snapshot{c.shown.Load() - 1, c.epoch, make(map[*View]*Contents, len(c.views))}
		for view, v := range c.views {
			if v.revealed {
				c.snapshot.contents[view] = v.contents
			}
		}
	}
	return c.snapshot
}

// Of returns a view's contents. It panics if the view is not in the snapshot.
func (s *Snapshot) Of(v *View) *Contents {
	contents, found := s.contents[v]
	if !found {
		panic(v.errAbsent())
	}
	return contents
}

func (v *View) errAbsent() error {
	return fmt.Errorf("differential: %v is not part of the dataflow", &v.handle)
}
