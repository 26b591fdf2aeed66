package differential

import (
	"github.com/gyre-dataflow/gyre/internal/rel"
	"github.com/gyre-dataflow/gyre/timely"
)

// Enter brings the collection into a scope nested, at any depth, in its own, where it
// is the same in every iteration. Its indexes are shared, not copied.
func (c *Collection[T]) Enter(inner *timely.Scope) *Collection[T] {
	return typed[T](untyped(c).Enter(inner))
}

// EnterAt is like [Collection.Enter], but each record appears only from the iteration of inner
// that f gives it. Letting the likely winners in first can save a loop most of its work. The
// result has its own indexes.
func (c *Collection[T]) EnterAt(inner *timely.Scope, f func(T) uint64) *Collection[T] {
	return typed[T](untyped(c).Enter(inner).Delay("EnterAt", func(in *rel.Chunk, i int, t timely.Time) timely.Time {
		t[inner.Coordinates()-1] = f(rel.SliceOf[T](in.Data)[i])
		return t
	}))
}

// Leave brings the collection out to the enclosing scope, as it is after its last
// iteration. The updates of all iterations pass through, unconsolidated.
func (c *Collection[T]) Leave() *Collection[T] { return typed[T](untyped(c).Leave()) }

// Feedback is a collection that holds, in each iteration of its scope, what another
// held in the one before. It is empty in the first. Package iterate builds on it.
type Feedback[T any] struct{ edge *rel.Feedback }

// NewFeedback returns a feedback edge, which must later be connected.
func NewFeedback[T any](loop *timely.Scope) *Feedback[T] {
	return &Feedback[T]{rel.NewFeedback(loop, rel.TypeOf[T]())}
}

// Collection returns what comes round the loop.
func (f *Feedback[T]) Collection() *Collection[T] { return typed[T](f.edge.Collection) }

// Connect sends c round the loop. Updates that cancel would circulate for ever, so it
// consolidates c, unless every way round the loop already passes an index.
func (f *Feedback[T]) Connect(c *Collection[T]) { f.edge.Connect(untyped(c)) }
