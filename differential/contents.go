package differential

import (
	"cmp"
	"encoding/binary"
	"iter"
	"slices"
	"strings"

	"github.com/tidwall/btree"

	"github.com/gyre-dataflow/gyre/internal/radix"
	"github.com/gyre-dataflow/gyre/internal/record"
)

// Contents is a collection at one time, sorted. It never changes, and is safe for concurrent use. A
// nil Contents is empty.
type Contents[T any] struct {
	rows  *btree.BTreeG[row]
	codec *record.Codec[T]
}

// A sortKey is a record's ordered encoding. Its first bytes are also a number, so that most comparisons follow no pointer.
type sortKey struct {
	head uint64
	key  string
}

func sortKeyOf(encoded []byte) sortKey {
	var head [8]byte
	copy(head[:], encoded)
	return sortKey{binary.BigEndian.Uint64(head[:]), string(encoded)}
}

func (a sortKey) compare(b sortKey) int {
	if a.head != b.head {
		return cmp.Compare(a.head, b.head)
	}
	return strings.Compare(a.key, b.key)
}

// A row has no record but its key, which is decoded as it is read.
type row struct {
	sortKey
	count int64
}

// sortedRows may reuse its argument. It sorts many by the radix of their heads, and only ties by comparison.
func sortedRows(rows []row) []row {
	const leastForRadix = 256
	byKey := func(a, b row) int { return a.compare(b.sortKey) }
	if len(rows) < leastForRadix {
		slices.SortFunc(rows, byKey)
		return rows
	}
	order, sorted, tied := make([][2]uint64, len(rows)), make([]row, len(rows)), 0
	for i := range rows {
		order[i] = [2]uint64{rows[i].head, uint64(i)}
	}
	new(radix.Sorter[[2]uint64]).Sort(order)
	for i, place := range order {
		if sorted[i] = rows[place[1]]; i+1 == len(order) || order[i+1][0] != place[0] {
			slices.SortFunc(sorted[tied:i+1], byKey)
			tied = i + 1
		}
	}
	return sorted
}

func newRows() *btree.BTreeG[row] {
	// One goroutine writes the tree, and the others read copies that share its unchanged nodes.
	return btree.NewBTreeGOptions(func(a, b row) bool { return a.compare(b.sortKey) < 0 }, btree.Options{NoLocks: true})
}

// Len returns the number of distinct records whose count is not zero.
func (c *Contents[T]) Len() int {
	if c == nil {
		return 0
	}
	return c.rows.Len()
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
	r, _ := c.rows.Get(row{sortKey: sortKeyOf(c.codec.AppendOrdered(nil, &record))})
	return r.count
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

// scan visits the rows whose keys start with prefix.
func (c *Contents[T]) scan(prefix string, visit func(row) bool) {
	if c != nil {
		c.rows.Ascend(row{sortKey: sortKeyOf([]byte(prefix))}, func(r row) bool { return strings.HasPrefix(r.key, prefix) && visit(r) })
	}
}
