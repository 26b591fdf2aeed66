package state

import (
	"iter"
	"reflect"
	"slices"

	"github.com/gyre-dataflow/gyre/internal/partition"
	"github.com/gyre-dataflow/gyre/internal/record"
	"github.com/gyre-dataflow/gyre/internal/wire"
)

// Dated keeps lists of values, each under a date of some type. They are written whole in every checkpoint. A value is loaded by the worker
// whose index is route of it, modulo the number of workers; with a nil route, by the worker that saved it if there still is one.
//
// A type that cannot be saved is an error only once there is such a value.
func Dated[D, T any](op Owner, route func(T) uint64, lists iter.Seq2[D, []T], load func(D, ...T)) {
	n := op.Node()
	restore := func(stored []Stored) error {
		if route == nil || n.hasSameOwners(stored) {
			return readLists(slices.DeleteFunc(stored, func(b Stored) bool { return b.Worker%n.Peers != n.Worker }), load)
		}
		return readLists(stored, func(date D, values ...T) {
			values = slices.DeleteFunc(values, func(v T) bool { return route(v)%uint64(n.Peers) != uint64(n.Worker) })
			if len(values) > 0 {
				load(date, values...)
			}
		})
	}
	n.KeepHistory(&State{Kind: Values, Layout: record.Layout(reflect.TypeFor[T]()), Save: func() []Blob { return blobsOf(lists) }, Load: restore})
}

// hasSameOwners reports whether each blob's worker has the same bins now, so that nothing has to move.
func (r *Registry) hasSameOwners(stored []Stored) bool {
	owners := partition.Among(r.Peers)
	return !slices.ContainsFunc(stored, func(b Stored) bool { return *b.Bins != owners.BinsOf(b.Worker) })
}

// List is [Dated] for one list.
func List[T any](op Owner, route func(T) uint64, save func() []T, load func(T)) {
	Dated(op, route, undated(save), each(load))
}

// SharedDated is like [Dated] for values that are the same on every worker, or matter only on the first. That one saves them, and all load them.
func SharedDated[D, T any](op Owner, lists iter.Seq2[D, []T], load func(D, ...T)) {
	n := op.Node()
	s := &State{Kind: Values, Layout: record.Layout(reflect.TypeFor[T]()), Load: func(stored []Stored) error { return readLists(stored, load) }}
	if n.Durable() && n.Worker == 0 {
		s.Save = func() []Blob { return blobsOf(lists) }
	}
	n.KeepHistory(s)
}

// Shared is [SharedDated] for one list.
func Shared[T any](op Owner, save func() []T, load func(T)) {
	SharedDated(op, undated(save), each(load))
}

// Value is [Shared] for one variable.
func Value[T any](op Owner, value *T) {
	Layout[T](op)
	Shared(op, func() []T { return []T{*value} }, func(saved T) { *value = saved })
}

func undated[T any](list func() []T) iter.Seq2[struct{}, []T] {
	return func(yield func(struct{}, []T) bool) { yield(struct{}{}, list()) }
}

func each[T any](load func(T)) func(struct{}, ...T) {
	return func(_ struct{}, values ...T) {
		for _, value := range values {
			load(value)
		}
	}
}

// blobsOf writes a block as a row of dates, each with some values.
func blobsOf[D, T any](lists iter.Seq2[D, []T]) []Blob {
	const mostValues = 1 << 12
	var blocks blockWriter
	for date, values := range lists {
		for some := range slices.Chunk(values, mostValues) {
			block := blocks.open()
			*block = Append(Append(*block, date), some...)
		}
	}
	if len(blocks) == 0 {
		return nil
	}
	return []Blob{{Blocks: slices.Values(blocks)}}
}

type blockWriter [][]byte

// open returns a block that has room.
func (b *blockWriter) open() *[]byte {
	const blockSize = 1 << 18
	if n := len(*b); n == 0 || len((*b)[n-1]) >= blockSize {
		*b = append(*b, nil)
	}
	return &(*b)[len(*b)-1]
}

func readLists[D, T any](stored []Stored, load func(D, ...T)) error {
	for _, p := range stored {
		err := p.Read(func(block []byte) error {
			r := wire.NewReader(block)
			for r.Len() > 0 {
				if date, values := ReadOne[D](r), Read[T](r); r.Err() == nil {
					load(date, values...)
				}
			}
			return r.Finish()
		})
		if err != nil {
			return err
		}
	}
	return nil
}
