package timely

import (
	"reflect"

	"github.com/gyre-dataflow/gyre/internal/record"
)

// batcher gathers records that come one by one, and lends them to emit a batch at a time. It copies their slices,
// since whoever adds a record may reuse those for the next.
type batcher[T any] struct {
	records []T
	emit    func([]T)
	slices  *record.Detacher
}

func newBatcher[T any](emit func([]T)) *batcher[T] {
	return &batcher[T]{emit: emit, slices: detacherOf[T]()}
}

func detacherOf[T any]() *record.Detacher { return record.NewDetacher(reflect.TypeFor[T]()) }

func (b *batcher[T]) add(r T) {
	b.records = append(b.records, r)
	record.DetachLast(b.slices, b.records)
	if len(b.records) == batchSize {
		b.flush()
	}
}

func (b *batcher[T]) flush() {
	if len(b.records) > 0 {
		b.emit(b.records)
		clear(b.records)
		b.records = b.records[:0]
	}
}
