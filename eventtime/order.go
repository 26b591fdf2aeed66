package eventtime

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/gyre-dataflow/gyre/internal/column"
	"github.com/gyre-dataflow/gyre/internal/fault"
	"github.com/gyre-dataflow/gyre/internal/record"
)

// order ranks events by time, and then by their records' natural order. It belongs to one worker.
type order[T any] struct {
	codec         *record.Codec[T]
	first, second []byte // scratch
}

func newOrder[T any]() *order[T] {
	codec, err := record.For[T](record.Value)
	if err != nil {
		fault.Raise(err)
	}
	return &order[T]{codec: codec}
}

func (o *order[T]) compare(a, b *Event[T]) int {
	if a.At != b.At {
		return cmp.Compare(a.At, b.At)
	}
	o.first, o.second = o.codec.AppendOrdered(o.first[:0], &a.Record), o.codec.AppendOrdered(o.second[:0], &b.Record)
	return bytes.Compare(o.first, o.second)
}

// same reports whether two events, which may be nil, are equal.
func (o *order[T]) same(a, b *Event[T]) bool {
	return a == b || a != nil && b != nil && o.compare(a, b) == 0
}

func (o *order[T]) hash(e *Event[T]) uint64 {
	o.first = o.codec.AppendOrdered(o.first[:0], &e.Record)
	return column.Mix(xxh3.Hash(o.first), uint64(e.At))
}

// sort puts changes in order of their events, with an event's additions before its removals.
func (o *order[T]) sort(changes []change[T]) {
	sortByTime(changes)
	for len(changes) > 1 {
		n := 1
		for n < len(changes) && changes[n].At == changes[0].At {
			n++
		}
		if n > 1 {
			o.sortTies(changes[:n])
		}
		changes = changes[n:]
	}
}

func sortByTime[T any](changes []change[T]) {
	slices.SortFunc(changes, func(a, b change[T]) int { return cmp.Compare(a.At, b.At) })
}

func (o *order[T]) sortTies(changes []change[T]) {
	slices.SortFunc(changes, func(a, b change[T]) int { return cmp.Or(o.compare(&a.Event, &b.Event), cmp.Compare(b.diff, a.diff)) })
}

func (o *order[T]) equal(a, b T) bool {
	return o.compare(&Event[T]{Record: a}, &Event[T]{Record: b}) == 0
}
