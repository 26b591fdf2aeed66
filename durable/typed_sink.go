package durable

import (
	"context"
	"iter"
	"slices"
	"strings"

	"github.com/gyre-dataflow/gyre/arrange"
	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/internal/record"
	"github.com/gyre-dataflow/gyre/internal/rel"
	"github.com/gyre-dataflow/gyre/timely"
)

// typedSink gives a sink the records that an outbox has as pages.
type typedSink[T any] struct{ Sink[T] }

func (s typedSink[T]) commit(ctx context.Context, due []delivery, next uint64) ([]byte, error) {
	if streaming, ok := s.Sink.(Streaming[T]); ok {
		return streaming.CommitEach(ctx, changesOf[T](due), next)
	}
	return s.Commit(ctx, slices.Collect(changesOf[T](due)), next)
}

// An encodedChange has a record in its ordered encoding.
type encodedChange struct {
	code string
	diff int64
}

// changesOf yields the changes of some deliveries, which are in order of epoch, and those of each in order of record.
func changesOf[T any](due []delivery) iter.Seq[differential.Update[T]] {
	return func(yield func(differential.Update[T]) bool) {
		ordered, _ := record.For[T](record.Value) // The changes have been consolidated.
		var changes []encodedChange
		var encoder pageEncoder[T]
		for _, d := range due {
			changes = changes[:0]
			for _, page := range d.pages {
				changes = encoder.appendPage(changes, page, ordered)
			}
			slices.SortFunc(changes, func(a, b encodedChange) int { return strings.Compare(a.code, b.code) })
			for _, c := range changes {
				if !yield(differential.Update[T]{Record: ordered.DecodeOrdered(c.code), Time: timely.Time{d.sinkEpoch()}, Diff: c.diff}) {
					return
				}
			}
		}
	}
}

// pageEncoder is the scratch space in which pages become encoded changes.
type pageEncoder[T any] struct {
	codec   rel.Codec
	updates arrange.Updates
	codes   []byte
	ends    []int
}

func (e *pageEncoder[T]) appendPage(changes []encodedChange, page *arrange.Page, ordered *record.Codec[T]) []encodedChange {
	if e.codec == nil {
		e.codec, _ = rel.TypeOf[T]().Codec(rel.BySelf)
	}
	key, val := e.codec.Shapes()
	e.updates.Reset(arrange.Schema{Key: key, Val: val, Coordinates: 1})
	page.Unpack(&e.updates)
	records := rel.SliceOf[T](e.codec.Decode(&e.updates.Keys, &e.updates.Vals))
	e.codes, e.ends = e.codes[:0], e.ends[:0]
	for i := range records {
		e.codes = ordered.AppendOrdered(e.codes, &records[i])
		e.ends = append(e.ends, len(e.codes))
	}
	codes, start := string(e.codes), 0
	for i, end := range e.ends {
		changes = append(changes, encodedChange{codes[start:end], int64(e.updates.Diffs.At(i))})
		start = end
	}
	return changes
}
