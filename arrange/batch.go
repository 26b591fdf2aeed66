package arrange

import (
	"iter"
)

// Batch is an immutable set of updates. It is consolidated: no two agree in key, value and time, and no difference is 0.
// It is never empty, and is safe for concurrent use.
type Batch[K, V any] struct {
	stored *RawBatch
	codec  *codec[K, V]
}

// Len returns the number of updates.
func (b *Batch[K, V]) Len() int { return b.stored.Len() }

// Keys returns the number of distinct keys.
func (b *Batch[K, V]) Keys() int { return b.stored.Keys() }

// All yields the updates. Those of a key come together, sorted by value and then time. The order of the keys is unspecified.
func (b *Batch[K, V]) All() iter.Seq[Update[K, V]] {
	return func(yield func(Update[K, V]) bool) {
		var columns Updates
		for _, page := range b.stored.Pages() {
			columns.Reset(b.codec.schema)
			page.Unpack(&columns)
			for _, u := range b.codec.decode(&columns) {
				if !yield(u) {
					return
				}
			}
		}
	}
}
