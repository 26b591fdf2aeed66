package handover

import (
	"iter"
	"reflect"

	"github.com/gyre-dataflow/gyre/arrange"
	"github.com/gyre-dataflow/gyre/internal/column"
	"github.com/gyre-dataflow/gyre/internal/record"
)

// sum adds up the updates of an index of whole records, which the workers saved in batches that were compacted to various times. It drops their
// epochs, and raises their event times to a horizon, so that the result depends on neither. It keeps them packed, as the index did.
type sum[T any] struct {
	format  *record.Format
	horizon uint64
	batcher *arrange.Batcher
	updates arrange.Updates // scratch
}

// update is one of a [sum].
type update[T any] struct {
	record T
	time   uint64
	diff   int64
}

func newSum[T any](horizon uint64) *sum[T] {
	format, _ := record.FormatOf(reflect.TypeFor[T](), record.Key) // An index stored the type.
	s := &sum[T]{format: format, horizon: horizon}
	s.batcher = arrange.NewBatcher(s.schema(1))
	return s
}

func (s *sum[T]) schema(coordinates int) arrange.Schema {
	return arrange.Schema{Key: s.format.Shape(), Val: record.Nothing().Shape(), Coordinates: coordinates}
}

// addSaved adds the pages that read lends. Their times have an epoch and perhaps an event time, which counts only if timed is set.
func (s *sum[T]) addSaved(read func(func([]byte) error) error, timed bool) error {
	return arrange.ReadPages(read, func(page *arrange.Page) {
		u := &s.updates
		u.Reset(s.schema(len(page.Times())))
		page.Unpack(u)
		times := column.Repeated(s.horizon, u.Len())
		if timed && len(u.Times) > 1 {
			times = u.Times[1]
			times.Raise(s.horizon)
		}
		s.batcher.Add((&arrange.Updates{Keys: u.Keys, Vals: u.Vals, Times: []column.Vector{times}, Diffs: u.Diffs}).Pack())
	})
}

// subtract takes away one copy of each of some records, at the horizon.
func (s *sum[T]) subtract(records []T) {
	if len(records) == 0 {
		return
	}
	var u arrange.Updates
	u.Reset(s.schema(1))
	s.format.Encode(&u.Keys, record.RowsOf(records))
	u.Vals.Words[0], u.Times[0], u.Diffs = column.Repeated(0, len(records)), column.Repeated(s.horizon, len(records)), column.Repeated(^uint64(0), len(records))
	s.batcher.Add(u.Pack())
}

// byRecord empties the sum, and lends the updates of each record, in order of time.
func (s *sum[T]) byRecord() iter.Seq[[]update[T]] {
	return func(yield func([]update[T]) bool) {
		batch := s.batcher.Seal(nil)
		if batch == nil {
			return
		}
		var history []update[T]
		for _, page := range batch.Pages() { // A key's rows are all in one page.
			u := &s.updates
			u.Reset(s.schema(1))
			page.Unpack(u)
			records := make([]T, u.Len())
			s.format.Decode(record.RowsOf(records), &u.Keys)
			starts := append(u.Keys.AppendStarts(nil), u.Len())
			for k, end := range starts[1:] {
				history = history[:0]
				for i := starts[k]; i < end; i++ {
					history = append(history, update[T]{records[i], u.Times[0].At(i), int64(u.Diffs.At(i))})
				}
				if !yield(history) {
					return
				}
			}
		}
	}
}

func total[T any](history []update[T]) (count int64) {
	for _, u := range history {
		count += u.diff
	}
	return count
}
