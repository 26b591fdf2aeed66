package differential

import (
	"cmp"
	"encoding/binary"
	"slices"
	"strings"

	"github.com/tidwall/btree"

	"github.com/gyre-dataflow/gyre/internal/diff"
	"github.com/gyre-dataflow/gyre/internal/radix"
)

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

// rowSet is the rows of a view, in order. It hides a rowTree, which Go would otherwise compile again in every package that has a view.
type rowSet interface {
	len() int
	count(sortKey) int64
	// scan visits the rows whose keys start with prefix.
	scan(prefix string, visit func(row) bool)
	// add sums changes, which must be sorted, into the set.
	add(changes []row)
	// snapshot returns a set that shares all that stays unchanged, and that other goroutines may read.
	snapshot() rowSet
}

type rowTree struct{ tree *btree.BTreeG[row] }

//go:noinline
func newRowSet() rowSet {
	return rowTree{btree.NewBTreeGOptions(func(a, b row) bool { return a.compare(b.sortKey) < 0 }, btree.Options{NoLocks: true})}
}

func (t rowTree) len() int { return t.tree.Len() }

func (t rowTree) count(key sortKey) int64 {
	r, _ := t.tree.Get(row{sortKey: key})
	return r.count
}

func (t rowTree) scan(prefix string, visit func(row) bool) {
	t.tree.Ascend(row{sortKey: sortKeyOf([]byte(prefix))}, func(r row) bool { return strings.HasPrefix(r.key, prefix) && visit(r) })
}

func (t rowTree) add(changes []row) {
	var hint btree.PathHint
	last, _ := t.tree.Max()
	for _, change := range changes {
		if change.compare(last.sortKey) > 0 { // As all are when a view is first filled.
			t.tree.Load(change)
			last = change
			continue
		}
		old, _ := t.tree.GetHint(change, &hint)
		if change.count = diff.Add(change.count, old.count); change.count == 0 {
			t.tree.DeleteHint(change, &hint)
		} else {
			t.tree.SetHint(change, &hint)
		}
	}
}

func (t rowTree) snapshot() rowSet { return rowTree{t.tree.Copy()} }
