package differential

import (
	"bytes"
	"iter"

	"github.com/gyre-dataflow/gyre/internal/coordinator"
	"github.com/gyre-dataflow/gyre/internal/record"
)

// Contents is a collection at one time, sorted. It never changes, and is safe for concurrent use. A
// nil Contents is empty.
//
// It is a few immutable batches of the view's index. A search costs one in each of them, and each further record a look-up in each.
type Contents[T any] coordinator.Contents

func contentsOf[T any](c *coordinator.Contents) *Contents[T] { return (*Contents[T])(c) }

func (c *Contents[T]) untyped() *coordinator.Contents { return (*coordinator.Contents)(c) }

// Len returns the number of distinct records whose count is not zero.
func (c *Contents[T]) Len() int { return c.untyped().Len() }

// All yields, in order, each record whose count is positive, once.
func (c *Contents[T]) All() iter.Seq[T] {
	return func(yield func(T) bool) {
		c.scan(nil, func(r *T, count int64) bool { return count <= 0 || yield(*r) })
	}
}

// Counts yields, in order, each record whose count is not zero, with its count.
func (c *Contents[T]) Counts() iter.Seq2[T, int64] {
	return func(yield func(T, int64) bool) {
		c.scan(nil, func(r *T, count int64) bool { return count == 0 || yield(*r, count) })
	}
}

// Count returns the count of a record.
func (c *Contents[T]) Count(r T) int64 {
	if c == nil {
		return 0
	}
	return c.untyped().Count((*record.Codec[T])(c.untyped().Format()).AppendOrdered(nil, &r))
}

// From is like [Contents.All], but starts at a record, or where that would be. To read a range, stop at its end.
func (c *Contents[T]) From(first T) iter.Seq[T] {
	return func(yield func(T) bool) {
		if c != nil {
			start := (*record.Codec[T])(c.untyped().Format()).AppendOrdered([]byte{}, &first)
			c.scan(start, func(r *T, count int64) bool { return count <= 0 || yield(*r) })
		}
	}
}

// Lookup returns, in order, a key's values whose count is positive.
func Lookup[K, V any](c *Contents[Pair[K, V]], key K) (vals []V) {
	for p := range Between(c, key, key) {
		vals = append(vals, p.Val)
	}
	return vals
}

// Between yields, in order, the pairs whose count is positive, and whose key is from first to last, both included.
func Between[K, V any](c *Contents[Pair[K, V]], first, last K) iter.Seq[Pair[K, V]] {
	return func(yield func(Pair[K, V]) bool) {
		if c == nil {
			return
		}
		format, leastVal := c.untyped().KeyFormat()
		keys := (*record.Codec[Pair[K, V]])(format)
		start, end := keys.AppendOrdered([]byte{}, &Pair[K, V]{Key: first}), keys.AppendOrdered(nil, &Pair[K, V]{Key: last})
		var key []byte
		c.scan(append(start, leastVal...), func(p *Pair[K, V], count int64) bool {
			key = keys.AppendOrdered(key[:0], p)
			return bytes.Compare(key, end) <= 0 && (count <= 0 || yield(*p))
		})
	}
}

// scan shows visit the records from an ordered encoding on, until it returns false. Some of their counts may be zero.
func (c *Contents[T]) scan(start []byte, visit func(*T, int64) bool) {
	var decoded []T
	for records, counts := range c.untyped().From(start) {
		decoded = (*record.Codec[T])(c.untyped().Format()).Decode(decoded, records)
		for i := range decoded {
			if !visit(&decoded[i], counts[i]) {
				return
			}
		}
	}
}
