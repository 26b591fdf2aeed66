package differential

import (
	"github.com/gyre-dataflow/gyre/arrange"
	"github.com/gyre-dataflow/gyre/internal/kernel"
	"github.com/gyre-dataflow/gyre/timely"
)

// arrangement is this worker's share of an index. Each batch is inserted into the
// trace and sent on the stream in one run of the operator that owns both. Inside a
// loop the trace is the same, and the coordinates that it lacks read as zero.
type arrangement struct {
	batches *timely.Stream[*arrange.RawBatch]
	trace   *arrange.Spine
	// importers is shared by all who see this trace.
	importers *[]*importer
	// since is joined with each time that is read. It is zero unless the index is imported.
	since timely.Time
	// upper returns the least times of the batches that have yet to be sent on the stream.
	upper func() timely.Frontier
}

func (a *arrangement) input() kernel.Input {
	return kernel.Input{Schema: a.trace.Schema(), Since: a.since}
}

// readBy returns a reader of the trace that lasts as long as op's dataflow.
func (a *arrangement) readBy(op *timely.Operator, since func() (timely.Time, bool)) *arrange.Reader {
	reader := a.trace.NewReader(since)
	op.OnEnd(reader.Close)
	return reader
}

// Arrange returns the collection consolidated, and with each key's updates on one
// worker, by way of its index. Joins and reductions index their inputs themselves, and
// share this one. It costs a sort of the updates, and stores them only for such readers.
func Arrange[K, V any](c *Collection[Pair[K, V]]) *Collection[Pair[K, V]] {
	return pairsOf[K, V](indexByKey(c, "Arrange"))
}

// Consolidate returns the collection with at most one update for each record and time,
// and none that is zero. It holds updates until their time is complete, and sorts them.
func (c *Collection[T]) Consolidate() *Collection[T] {
	return typed[T](c.untyped().consolidate("Consolidate", typeOf[T]()))
}

func (c *untyped) consolidate(name string, of recordType) *untyped {
	return c.index(bySelf, name, of).collection(bySelf, of)
}

// indexByKey returns the index of pairs by key. If it has to be built, errors and
// profiles know it by the name of the operator that needed it.
func indexByKey[K, V any](c *Collection[Pair[K, V]], name string) *arrangement {
	return c.untyped().index(byKey, name, typeOf[Pair[K, V]]())
}

// indexBySelf is like [indexByKey], with the whole record as the key.
func indexBySelf[T any](c *Collection[T], name string) *arrangement {
	return c.untyped().index(bySelf, name, typeOf[T]())
}

// keying says what an index takes for the key.
type keying int

const (
	byKey keying = iota
	bySelf
)

func (c *untyped) index(by keying, name string, of recordType) *arrangement {
	switch {
	case c.indexes[by] != nil:
	case c.outer != nil:
		c.indexes[by] = c.outer.index(by, name, of).enter(c.scope)
	default:
		c.indexes[by] = newIndex(c, by, name, of)
	}
	return c.indexes[by]
}

func (a *arrangement) enter(inner *timely.Scope) *arrangement {
	entered := *a
	entered.batches = a.batches.Enter(inner)
	return &entered
}

// pairsOf returns the collection that an index by key holds.
func pairsOf[K, V any](a *arrangement) *Collection[Pair[K, V]] {
	return typed[Pair[K, V]](a.collection(byKey, typeOf[Pair[K, V]]()))
}

// collection returns what the arrangement holds. It is decoded only if something asks for its updates.
//
//go:noinline
func (a *arrangement) collection(by keying, of recordType) *untyped {
	scope := a.batches.Scope()
	c := &untyped{scope: scope, flatten: func() *timely.Stream[chunk] {
		codec, _ := newSplitCodec(of, by) // The operator that filled the arrangement has checked the type.
		var u arrange.Updates
		out := make([]chunk, 1)
		return flatten(a.batches, func(page *arrange.Page) []chunk {
			a.unpack(&u, page)
			out[0] = chunk{codec.decode(&u.Keys, &u.Vals), padTimes(out[0].times, u.Times, scope), u.Diffs}
			return out
		})
	}}
	c.indexes[by] = a
	return c
}

func (a *arrangement) unpack(u *arrange.Updates, page *arrange.Page) {
	u.Reset(a.trace.Schema())
	page.Unpack(u)
	for c := range u.Times {
		u.Times[c].Raise(a.since[c])
	}
}

// meetOf returns a time at or before all that the frontiers allow, or false if they
// allow none.
func meetOf(frontiers ...timely.Frontier) (meet timely.Time, open bool) {
	for _, f := range frontiers {
		for _, t := range f {
			if open {
				t = t.Meet(meet)
			}
			meet, open = t, true
		}
	}
	return meet, open
}
