package differential

import (
	"github.com/gyre-dataflow/gyre/internal/checkpoint/state"
	"github.com/gyre-dataflow/gyre/internal/coordinator"
	"github.com/gyre-dataflow/gyre/internal/record"
	"github.com/gyre-dataflow/gyre/internal/rel"
	"github.com/gyre-dataflow/gyre/timely"
)

// Table is an input of a dataflow under [Run], which transactions write. It holds no data itself, so
// one can serve any number of runs. In a run it is an index of whole records.
type Table[T any] struct{ handle coordinator.Handle }

// NewTable returns a table. The name appears in errors, and a durable run stores the table under it.
func NewTable[T any](name string) *Table[T] {
	return &Table[T]{coordinator.Handle{Kind: "table", Name: name}}
}

// In returns the table's contents in any scope of the dataflow being built. All calls share one input,
// and so its indexes.
func (t *Table[T]) In(s *timely.Scope) *Collection[T] {
	return typed[T](coordinator.TableIn(s, &t.handle, rel.BySelf, func(top *timely.Scope, name string) (coordinator.Feed, *rel.Collection) {
		in := newTableInput[Pair[T, step]](top, &t.handle, rel.TypeOf[T]())
		return in, rel.Table(untyped(in.Collection()), t.handle.String(), name, rel.TypeOf[T]())
	}))
}

// Insert adds one copy of a record.
func (t *Table[T]) Insert(tx *Tx, record T) { t.write(tx, record, +1, false) }

// Remove takes away one copy of a record, if its count is positive after the writes before this one. Otherwise it does nothing.
func (t *Table[T]) Remove(tx *Tx, record T) { t.write(tx, record, -1, true) }

// Update changes the count of a record by diff, which may take it below zero.
func (t *Table[T]) Update(tx *Tx, record T, diff int64) { t.write(tx, record, diff, false) }

// A step numbers the runs of like writes in a transaction, so that an index can sort them and still apply them in order. Those of removals are odd.
type step uint64

// tableWrites is a transaction's writes to a [Table].
type tableWrites[T any] struct {
	writes []Counted[Pair[T, step]]
	step   step
	slices *record.Detacher
}

func (t *Table[T]) write(tx *Tx, r T, diff int64, isRemoval bool) {
	w := tx.tx.WritesTo(&t.handle, newTableWrites[T]).(*tableWrites[T])
	if isRemoval != (w.step%2 == 1) {
		w.step++
	}
	w.writes = append(w.writes, Counted[Pair[T, step]]{Pair[T, step]{r, w.step}, diff})
	record.DetachLast(w.slices, w.writes)
}

func newTableWrites[T any](hasSlices bool) coordinator.Writes {
	return &tableWrites[T]{slices: detacherIf[Counted[Pair[T, step]]](hasSlices)}
}

func (w *tableWrites[T]) Apply(feed coordinator.Feed) {
	in := feed.(*Input[Pair[T, step]])
	for _, write := range w.writes {
		in.Update(write.Val, write.Count)
	}
}

// KeyedTable is a [Table] with at most one value for each key, built on a [KeyedInput]. Of a
// transaction's writes to a key, the last wins.
type KeyedTable[K, V any] struct{ handle coordinator.Handle }

// NewKeyedTable returns a keyed table. The name is as for [NewTable].
func NewKeyedTable[K, V any](name string) *KeyedTable[K, V] {
	return &KeyedTable[K, V]{coordinator.Handle{Kind: "table", Name: name}}
}

// In is as [Table.In].
func (t *KeyedTable[K, V]) In(s *timely.Scope) *Collection[Pair[K, V]] {
	return typed[Pair[K, V]](coordinator.TableIn(s, &t.handle, rel.ByKey, func(top *timely.Scope, name string) (coordinator.Feed, *rel.Collection) {
		in := newKeyedInput(newTableInput[command[K, V]](top, &t.handle, rel.TypeOf[Pair[K, V]]()), &name)
		return in, untyped(in.Collection())
	}))
}

// Set gives a key a value, in place of any that it has.
func (t *KeyedTable[K, V]) Set(tx *Tx, key K, val V) { t.write(tx, key, Maybe[V]{true, val}) }

// Delete removes a key's value, if it has one.
func (t *KeyedTable[K, V]) Delete(tx *Tx, key K) { t.write(tx, key, Maybe[V]{}) }

// keyedWrites is a transaction's writes to a [KeyedTable].
type keyedWrites[K, V any] struct {
	writes []Pair[K, Maybe[V]]
	slices *record.Detacher
}

func (t *KeyedTable[K, V]) write(tx *Tx, key K, val Maybe[V]) {
	w := tx.tx.WritesTo(&t.handle, newKeyedWrites[K, V]).(*keyedWrites[K, V])
	w.writes = append(w.writes, Pair[K, Maybe[V]]{key, val})
	record.DetachLast(w.slices, w.writes)
}

func newKeyedWrites[K, V any](hasSlices bool) coordinator.Writes {
	return &keyedWrites[K, V]{slices: detacherIf[Pair[K, Maybe[V]]](hasSlices)}
}

func (w *keyedWrites[K, V]) Apply(feed coordinator.Feed) {
	in := feed.(*KeyedInput[K, V])
	for _, write := range w.writes {
		in.apply(write.Key, write.Val)
	}
}

// detacherIf spares most transactions the look at a type.
func detacherIf[W any](hasSlices bool) *record.Detacher {
	if !hasSlices {
		return nil
	}
	return rel.Detacher(rel.TypeOf[W]())
}

// newTableInput returns the input of a table whose records have a type. Only the coordinator closes it.
func newTableInput[W any](top *timely.Scope, h *coordinator.Handle, of rel.Type) *Input[W] {
	in := newInput[W](top, h.String())
	in.slices = nil // The transaction has copied them.
	in.operator.Node().Role = state.Repeatable
	in.operator.OnReturn(func() {})
	if _, err := of.Codec(rel.BySelf); err != nil {
		in.operator.Fail(err)
	}
	return in
}
