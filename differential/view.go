package differential

import (
	"fmt"
	"iter"
	"slices"
	"sync/atomic"

	"github.com/gyre-dataflow/gyre/internal/record"
	"github.com/gyre-dataflow/gyre/timely"
)

// View is an output of a dataflow under [Run]: a sorted copy of a collection, in memory, that any
// goroutine can read. It serves one run at a time, and keeps its last contents afterwards.
type View[T any] struct {
	handle handle
	latest atomic.Pointer[Contents[T]]
}

// NewView returns an empty view. The name appears in errors.
func NewView[T any](name string) *View[T] { return &View[T]{handle: handle{"view", name}} }

// Show makes the view follow a top-level collection. Each worker calls it once. A change costs a
// [Collection.Consolidate] and an insertion into a B-tree.
func (v *View[T]) Show(c *Collection[T]) {
	f := flowOf(c.scope, &v.handle)
	updates := Updates(typed[T](indexBySelf(c, v.handle.String()).recall().collection(bySelf, typeOf[T]())))
	op := timely.NewOperator(c.scope, v.handle.String())
	if c.scope.Parent() != nil {
		op.Fail(fmt.Errorf("cannot show a collection of %v: it must leave first", c.scope))
	}
	g := &gatherer[T]{
		view: v, flow: f, operator: op, codec: codecOf[T](op, record.Value),
		in: timely.NewExchangeInlet(op, updates, func(Update[T]) uint64 { return 0 }),
	}
	op.OnRun(g.run)
	if c.scope.Worker().Index() == 0 {
		g.register()
	}
}

// Now returns the contents as of the last epoch that is complete. They never change. To read several
// views as of one epoch, use [View.At].
func (v *View[T]) Now() *Contents[T] { return v.latest.Load() }

// All is short for Now().All().
func (v *View[T]) All() iter.Seq[T] { return v.Now().All() }

// At returns the view's contents in a snapshot. It panics if the view is not part of that run.
func (v *View[T]) At(s *Snapshot) *Contents[T] {
	i, err := s.flow.indexOf(&v.handle)
	if err != nil {
		panic(err)
	}
	return s.contents[i].(*Contents[T])
}

// Snapshot is all the views of a flow as of one epoch.
type Snapshot struct {
	flow     *Flow
	epoch    uint64
	contents []viewContents // in the order of the flow's views
}

// Epoch returns the epoch of the last transaction that the snapshot reflects.
func (s *Snapshot) Epoch() uint64 { return s.epoch }

// viewContents is a [Contents] of any type.
type viewContents interface{ Len() int }

// viewState is a view in one run, as the driver sees it.
type viewState interface {
	handle() *handle
	// apply takes in the changes up to an epoch, which must be complete.
	apply(through uint64)
	// publish makes them visible. The caller holds the flow's lock.
	publish() viewContents
}

func (f *Flow) indexOf(view *handle) (int, error) {
	if i := slices.IndexFunc(f.views, func(v viewState) bool { return v.handle() == view }); i >= 0 {
		return i, nil
	}
	return 0, fmt.Errorf("differential: %v is not part of the dataflow", view)
}
