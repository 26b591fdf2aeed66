package differential

import (
	"github.com/gyre-dataflow/gyre/internal/checkpoint/state"
	"github.com/gyre-dataflow/gyre/internal/diff"
	"github.com/gyre-dataflow/gyre/internal/record"
	"github.com/gyre-dataflow/gyre/internal/rel"
)

// The operators of this file treat each update alone, and store nothing.

// Map replaces each record by f of it. It costs one call for each update.
func Map[A, B any](c *Collection[A], f func(A) B) *Collection[B] {
	out, slices := new(rel.Slice[B]), rel.Detacher(rel.TypeOf[B]())
	return typed[B](untyped(c).Derive("Map", rel.TypeOf[B](), func(in *rel.Chunk, send func(rel.Chunk)) {
		record.MapInto(out.Resize(in.Len()), rel.SliceOf[A](in.Data), f, slices)
		send(in.With(out))
	}))
}

// FlatMap replaces each record by all that f emits for it. It costs one call for
// each update, and passes long results on in pieces.
func FlatMap[A, B any](c *Collection[A], f func(record A, emit func(B))) *Collection[B] {
	x := new(expander[A, B])
	emit := x.emit
	return x.expand(c, "FlatMap", func(record A) { f(record, emit) })
}

// Explode is like [FlatMap], but each record emitted comes with a number of copies, which may be
// negative. It costs the same for any number.
func Explode[A, B any](c *Collection[A], f func(record A, emit func(B, int64))) *Collection[B] {
	return explode(c, "Explode", f)
}

func explode[A, B any](c *Collection[A], name string, f func(A, func(B, int64))) *Collection[B] {
	x := new(expander[A, B])
	emit := func(record B, copies int64) {
		if copies != 0 {
			x.copies = append(x.copies, copies)
			x.emit(record)
		}
	}
	return typed[B](untyped(x.expand(c, name, func(record A) { f(record, emit) })).Signed())
}

// expander collects what a function emits for each record of a chunk.
type expander[A, B any] struct {
	in      *rel.Chunk
	send    func(rel.Chunk)
	records rel.Slice[B]
	slices  *record.Detacher
	out     rel.Chunk
	source  int     // the position of the record being expanded
	sources []int   // the same for each record of out
	copies  []int64 // for each record of out, or empty for one of each
}

func (x *expander[A, B]) expand(c *Collection[A], name string, f func(A)) *Collection[B] {
	x.out.Data, x.slices = &x.records, rel.Detacher(rel.TypeOf[B]())
	return typed[B](untyped(c).Derive(name, rel.TypeOf[B](), func(in *rel.Chunk, send func(rel.Chunk)) {
		x.in, x.send = in, send
		for i, record := range rel.SliceOf[A](in.Data) {
			x.source = i
			f(record)
		}
		x.flush()
	}))
}

func (x *expander[A, B]) emit(r B) {
	x.records, x.sources = append(x.records, r), append(x.sources, x.source)
	record.DetachLast(x.slices, x.records)
	if len(x.sources) == rel.ChunkRows {
		x.flush()
	}
}

func (x *expander[A, B]) flush() {
	x.out.GatherColumns(x.in, x.sources)
	if len(x.copies) > 0 {
		x.out.Diffs.Reset()
		for i, source := range x.sources {
			x.out.Diffs.Append(uint64(diff.Mul(x.in.Diff(source), x.copies[i])))
		}
	}
	x.send(x.out)
	x.records, x.sources, x.copies = x.records[:0], x.sources[:0], x.copies[:0]
}

// Filter keeps the records for which keep is true. It costs one call for each update.
func (c *Collection[T]) Filter(keep func(T) bool) *Collection[T] {
	return typed[T](untyped(c).Select("Filter", func(in *rel.Chunk, kept []int) []int {
		for i, record := range rel.SliceOf[T](in.Data) {
			if keep(record) {
				kept = append(kept, i)
			}
		}
		return kept
	}))
}

// Negate changes the sign of every count, so that [Collection.Concat] subtracts. It
// copies no records.
func (c *Collection[T]) Negate() *Collection[T] { return typed[T](untyped(c).Negate()) }

// Concat adds collections of one scope together. It copies nothing.
func (c *Collection[T]) Concat(others ...*Collection[T]) *Collection[T] {
	sum := untyped(c)
	for _, other := range others {
		sum = sum.Concat(untyped(other))
	}
	return typed[T](sum)
}

// Inspect shows each update to f, on the worker that has it, and passes it on. The
// updates come in no fixed order, and may cancel unless c is consolidated.
func (c *Collection[T]) Inspect(f func(Update[T])) *Collection[T] {
	return typed[T](untyped(c).Derive("Inspect", untyped(c).Type(), func(in *rel.Chunk, send func(rel.Chunk)) {
		time, varies := in.Time(0), !in.HasOneTime()
		for i, record := range rel.SliceOf[T](in.Data) {
			if varies {
				time = in.Time(i)
			}
			f(Update[T]{record, time, in.Diff(i)})
		}
		send(*in)
	}).As(state.Plumbing))
}
