package differential

import (
	"iter"

	"github.com/gyre-dataflow/gyre/internal/record"
)

// Contents is a collection at one time, sorted. It never changes, and is safe for concurrent use. A
// nil Contents is empty.
type Contents[T any] struct {
	rows  rowSet
	codec *record.Codec[T]
}

// Len returns the number of distinct records whose count is not zero.
func (c *Contents[T]) Len() int {
	if c == nil {
		return 0
	}
	return c.rows.len()
}

// All yields, in order, each record whose count is positive, once.
func (c *Contents[T]) All() iter.Seq[T] {
	return func(yield func(T) bool) {
		c.scan("", func(r row) bool { return r.count < 0 || yield(c.codec.DecodeOrdered(r.key)) })
	}
}

// Counts yields, in order, each record whose count is not zero, with its count.
func (c *Contents[T]) Counts() iter.Seq2[T, int64] {
	return func(yield func(T, int64) bool) {
		c.scan("", func(r row) bool { return yield(c.codec.DecodeOrdered(r.key), r.count) })
	}
}

// Count returns the count of a record, in logarithmic time.
func (c *Contents[T]) Count(record T) int64 {
	if c == nil {
		return 0
	}
	return c.rows.count(sortKeyOf(c.codec.AppendOrdered(nil, &record)))
}

// Lookup returns, in order, a key's values whose count is positive. It takes logarithmic time, and
// then constant time for each.
func Lookup[K, V any](c *Contents[Pair[K, V]], key K) (vals []V) {
	if c == nil {
		return nil
	}
	codec, _ := record.For[K](record.Value) // The view has checked the whole pair.
	c.scan(string(codec.AppendOrdered(nil, &key)), func(r row) bool {
		if r.count > 0 {
			vals = append(vals, c.codec.DecodeOrdered(r.key).Val)
		}
		return true
	})
	return vals
}

func (c *Contents[T]) scan(prefix string, visit func(row) bool) {
	if c != nil {
		c.rows.scan(prefix, visit)
	}
}
