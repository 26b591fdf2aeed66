package differential

import (
	"fmt"

	"github.com/gyre-dataflow/gyre/internal/checkpoint/state"
	"github.com/gyre-dataflow/gyre/internal/column"
	"github.com/gyre-dataflow/gyre/internal/diff"
	"github.com/gyre-dataflow/gyre/internal/fault"
	"github.com/gyre-dataflow/gyre/internal/rel"
	"github.com/gyre-dataflow/gyre/timely"
)

// ErrOverflow is the cause of a run's failure if a difference, or a sum or product on the way to one,
// does not fit in an int64.
var ErrOverflow = diff.ErrOverflow

// Update says that the count of a record changes by Diff, at Time and ever after.
type Update[T any] struct {
	Record T
	Time   timely.Time
	Diff   int64
}

// Updates returns the stream of a collection's updates, for use with timely
// operators. Each travels at a time at or before its own.
func Updates[T any](c *Collection[T]) *timely.Stream[Update[T]] {
	var updates rel.Slice[Update[T]]
	rows := timely.Fuse(untyped(c).Updates(), "Updates", func(_ timely.Stamp, chunks []rel.Chunk, emit func([]Update[T])) {
		for _, in := range chunks {
			updates.Resize(in.Len())
			for i, record := range rel.SliceOf[T](in.Data) {
				updates[i] = Update[T]{record, in.Time(i), in.Diff(i)}
			}
			emit(updates)
		}
	})
	timely.NodeOf(rows).Role = state.Temporal
	if c.Scope().Coordinates() == 1 {
		return rows // Epochs are totally ordered, so each message bears just one.
	}
	return oneTimeEach(rows)
}

// oneTimeEach cuts up the messages that bear several times.
func oneTimeEach[T any](s *timely.Stream[Update[T]]) *timely.Stream[Update[T]] {
	op := timely.NewOperator(s.Scope(), "Updates")
	in, out := timely.NewInlet(op, s), timely.NewOutlet[Update[T]](op)
	op.OnRun(func() {
		for stamp, updates := range in.Messages() {
			for _, t := range stamp {
				n := 0
				for i := range updates {
					if t.LessEqual(updates[i].Time) {
						updates[n], updates[i] = updates[i], updates[n]
						n++
					}
				}
				out.SendAt(t, updates[:n]...)
				updates = updates[n:]
			}
		}
	})
	return out.Stream()
}

// FromUpdates returns the collection that a stream of updates describes. Each update's time must be
// at or after the time at which it travels. It costs a copy of each, and stores nothing.
func FromUpdates[T any](s *timely.Stream[Update[T]]) *Collection[T] {
	var records rel.Slice[T]
	out := []rel.Chunk{{Data: &records}}
	return typed[T](rel.NewFromUser(timely.Fuse(s, "FromUpdates", func(stamp timely.Stamp, updates []Update[T], emit func([]rel.Chunk)) {
		c := &out[0]
		c.Times, records = column.Resize(c.Times, s.Scope().Coordinates()), records[:0]
		c.Diffs.Reset()
		for i := range updates {
			records = append(records, updates[i].Record)
			addTime(c, stamp, updates[i].Time, updates[i].Diff)
		}
		emit(out)
	}), rel.TypeOf[T]()).As(state.Temporal))
}

// addTime appends the time and difference of an update that travels with a stamp.
func addTime(c *rel.Chunk, stamp timely.Stamp, t timely.Time, delta int64) {
	if !timely.Frontier(stamp).LessEqual(t) || t.Coordinates() > len(c.Times) {
		fault.Raise(fmt.Errorf("an update at %v cannot travel at %v in a scope of %d coordinates", t, []timely.Time(stamp), len(c.Times)))
	}
	for coordinate := range c.Times {
		c.Times[coordinate].Append(t[coordinate])
	}
	c.Diffs.Append(uint64(delta))
}

// FromStream returns the collection that gains a copy of each record of a stream, at the record's
// time. It copies and stores nothing.
func FromStream[T any](s *timely.Stream[T]) *Collection[T] {
	var records rel.Slice[T]
	out := []rel.Chunk{{Data: &records}}
	return typed[T](rel.NewFromUser(timely.Fuse(s, "FromStream", func(stamp timely.Stamp, data []T, emit func([]rel.Chunk)) {
		c, t := &out[0], stamp.Time()
		c.Times, c.Diffs, records = c.Times[:0], column.Repeated(1, len(data)), data
		for _, coordinate := range t[:s.Scope().Coordinates()] {
			c.Times = append(c.Times, column.Repeated(coordinate, len(data)))
		}
		emit(out)
		records = nil
	}), rel.TypeOf[T]()).Unsigned())
}
