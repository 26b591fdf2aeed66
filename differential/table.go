package differential

import "github.com/gyre-dataflow/gyre/timely"

// Table is an input of a dataflow under [Run], which transactions write. It holds no data itself, so
// one can serve any number of runs.
type Table[T any] struct{ handle handle }

// NewTable returns a table. The name appears in errors.
func NewTable[T any](name string) *Table[T] { return &Table[T]{handle{"table", name}} }

// In returns the table's contents in any scope of the dataflow being built. All calls share one input,
// and so its indexes.
func (t *Table[T]) In(s *timely.Scope) *Collection[T] {
	return contentsIn(s, &t.handle, func(top *timely.Scope) *tableFeed[T, Counted[T]] {
		in := newInput[T](top, t.handle.String())
		return newTableFeed(in, in.Collection(), func(c Counted[T]) { in.Update(c.Val, c.Count) })
	})
}

// Insert adds one copy of a record. Its slices must not change afterwards.
func (t *Table[T]) Insert(tx *Tx, record T) { t.Update(tx, record, +1) }

// Remove takes away one copy of a record. Counts may go below zero.
func (t *Table[T]) Remove(tx *Tx, record T) { t.Update(tx, record, -1) }

// Update changes the count of a record by diff.
func (t *Table[T]) Update(tx *Tx, record T, diff int64) {
	addWrite[T](tx, &t.handle, Counted[T]{record, diff})
}

// KeyedTable is a [Table] with at most one value for each key, built on a [KeyedInput]. Of a
// transaction's writes to a key, the last wins.
type KeyedTable[K, V any] struct{ handle handle }

// NewKeyedTable returns a keyed table. The name appears in errors.
func NewKeyedTable[K, V any](name string) *KeyedTable[K, V] {
	return &KeyedTable[K, V]{handle{"table", name}}
}

// In is as [Table.In].
func (t *KeyedTable[K, V]) In(s *timely.Scope) *Collection[Pair[K, V]] {
	return contentsIn(s, &t.handle, func(top *timely.Scope) *tableFeed[Pair[K, V], Pair[K, Maybe[V]]] {
		in := newKeyedInput(newInput[command[K, V]](top, t.handle.String()))
		return newTableFeed(in.commands, in.Collection(), func(p Pair[K, Maybe[V]]) { in.apply(p.Key, p.Val) })
	})
}

// Set gives a key a value, in place of any that it has.
func (t *KeyedTable[K, V]) Set(tx *Tx, key K, val V) {
	addWrite[Pair[K, V]](tx, &t.handle, Pair[K, Maybe[V]]{key, Maybe[V]{true, val}})
}

// Delete removes a key's value, if it has one.
func (t *KeyedTable[K, V]) Delete(tx *Tx, key K) {
	addWrite[Pair[K, V]](tx, &t.handle, Pair[K, Maybe[V]]{Key: key})
}

// tableFeed is the input of a table with records of type T, and writes of type W.
type tableFeed[T, W any] struct {
	input interface {
		AdvanceTo(timely.Time)
		Close()
	}
	contents *Collection[T]
	write    func(W)
	journal  *timely.Journal[W]
}

func newTableFeed[T, W, I any](in *Input[I], contents *Collection[T], write func(W)) *tableFeed[T, W] {
	in.operator.OnReturn(func() {}) // The program feeds it, but only the driver closes it.
	return &tableFeed[T, W]{in, contents, write, timely.NewJournal[W](in.operator)}
}

func (f *tableFeed[T, W]) apply(epoch uint64, writes []W) {
	f.journal.Note(epoch, writes...)
	for _, w := range writes {
		f.write(w)
	}
}

func (f *tableFeed[T, W]) replay(epoch uint64) { f.apply(epoch, f.journal.Recall(epoch)) }

func (f *tableFeed[T, W]) advanceTo(epoch uint64) {
	f.input.AdvanceTo(timely.Time{epoch})
	f.journal.AdvanceTo(epoch)
}

func (f *tableFeed[T, W]) close() {
	f.input.Close()
	f.journal.Close()
}

// tableState is a table in one run, on one worker.
type tableState struct {
	handle *handle
	worker int
	feed   interface {
		replay(epoch uint64)
		advanceTo(epoch uint64)
		close()
	}
}

// contentsIn returns the collection of a table's input on this worker, which it makes on first use.
func contentsIn[T, W any](s *timely.Scope, h *handle, newFeed func(top *timely.Scope) *tableFeed[T, W]) *Collection[T] {
	if s.Parent() != nil {
		return contentsIn(s.Parent(), h, newFeed).Enter(s)
	}
	f, worker := flowOf(s, h), s.Worker().Index()
	state := f.table(h, worker)
	if state == nil {
		state = &tableState{h, worker, newFeed(s)}
		f.mu.Lock()
		defer f.mu.Unlock()
		f.tables = append(f.tables, state)
	}
	return state.feed.(*tableFeed[T, W]).contents
}
