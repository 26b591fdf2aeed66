package differential

import (
	"iter"

	"github.com/gyre-dataflow/gyre/internal/coordinator"
)

// View is an output of a dataflow under [Run]: a collection in order, in memory, that any
// goroutine can read. It serves one run at a time, and keeps its last contents afterwards.
type View[T any] coordinator.View

// NewView returns an empty view. The name appears in errors.
func NewView[T any](name string) *View[T] { return (*View[T])(coordinator.NewView(name)) }

// Show makes the view follow a top-level collection. Each worker calls it once. The view is an index of the collection
// in its natural order, which is read in place, and a change costs a sort and a look-up there.
func (v *View[T]) Show(c *Collection[T]) { coordinator.Show(untyped(c), (*coordinator.View)(v)) }

// Now returns the contents as of the last epoch that is complete. They never change. To read several
// views as of one epoch, use [View.At].
func (v *View[T]) Now() *Contents[T] { return contentsOf[T]((*coordinator.View)(v).Latest()) }

// All is short for Now().All().
func (v *View[T]) All() iter.Seq[T] { return v.Now().All() }

// At returns the view's contents in a snapshot. It panics if the view is not part of that.
func (v *View[T]) At(s *Snapshot) *Contents[T] {
	return contentsOf[T]((*coordinator.Snapshot)(s).Of((*coordinator.View)(v)))
}
