package differential

import (
	"github.com/gyre-dataflow/gyre/internal/rel"
	"github.com/gyre-dataflow/gyre/timely"
)

// Shared is a handle on an index, through which dataflows built later on the same worker can read
// it. By default the index forgets all history before the last complete time.
type Shared[K, V any] struct{ index *rel.Shared }

// Share returns a handle on the index by key of a top-level collection. The index stays in memory
// until the handle is closed, even after its dataflow has ended.
func Share[K, V any](c *Collection[Pair[K, V]]) *Shared[K, V] {
	return &Shared[K, V]{untyped(c).Share(rel.ByKey, "Share")}
}

// KeepFrom makes the index keep its history from t on, and lets it forget what is before. It may be
// called again with a later time. It fails the run if the index may have forgotten t already.
func (s *Shared[K, V]) KeepFrom(t timely.Time) { s.index.KeepFrom(t) }

// Close gives the handle up. Dataflows that have imported the index go on. Further calls do nothing.
func (s *Shared[K, V]) Close() { s.index.Close() }

// Import returns the shared collection in the top level of another dataflow: empty before since,
// and from then on as in its own. Since is usually the last complete time, and must be the same on
// every worker. If the index's own dataflow is dropped, so is this one, and its sources
// are held back while this one is behind.
//
// Nothing is copied. A join with a small collection reads only the keys that it needs.
func (s *Shared[K, V]) Import(scope *timely.Scope, since timely.Time) *Collection[Pair[K, V]] {
	return typed[Pair[K, V]](s.index.Import(scope, since))
}
