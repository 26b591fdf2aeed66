package differential

import "github.com/gyre-dataflow/gyre/internal/rel"

// Arrange returns the collection consolidated, and with each key's updates on one
// worker, by way of its index. Joins and reductions index their inputs themselves, and
// share this one. It costs a sort of the updates, and stores them only for such readers.
func Arrange[K, V any](c *Collection[Pair[K, V]]) *Collection[Pair[K, V]] {
	return pairsOf[K, V](untyped(c).Index(rel.ByKey, "Arrange"))
}

// Consolidate returns the collection with at most one update for each record and time,
// and none that is zero. It holds updates until their time is complete, and sorts them.
func (c *Collection[T]) Consolidate() *Collection[T] {
	return typed[T](untyped(c).Consolidate("Consolidate"))
}

// pairsOf returns the collection that an index by key holds.
func pairsOf[K, V any](a *rel.Arrangement) *Collection[Pair[K, V]] {
	return typed[Pair[K, V]](a.Collection(rel.ByKey, rel.TypeOf[Pair[K, V]]()))
}
