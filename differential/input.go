package differential

import (
	"errors"
	"fmt"
	"slices"

	"github.com/gyre-dataflow/gyre/internal/column"
	"github.com/gyre-dataflow/gyre/internal/fault"
	"github.com/gyre-dataflow/gyre/internal/record"
	"github.com/gyre-dataflow/gyre/internal/rel"
	"github.com/gyre-dataflow/gyre/timely"
)

// Input is a collection that the worker's program changes. It copies the slices in its records. Each worker feeds any
// share of the changes, and a time is complete once all have advanced past it or
// closed. Changes are sent by the next step; there is nothing to flush. Making
// them never blocks; [timely.Worker.Pace] keeps a program from running far ahead.
type Input[T any] struct {
	operator   *timely.Operator
	out        *timely.Outlet[rel.Chunk]
	collection *Collection[T]
	valve      *timely.Valve
	// held trails now until the next step, so that one chunk can span many times.
	held   *timely.Capability
	now    timely.Time
	closed bool
	// durable says that a chunk must have just one epoch, so that a checkpoint can fall between any two.
	durable bool
	records rel.Slice[T]
	slices  *record.Detacher
	// buffer's columns may be shorter than its records. The rest are at now, and have that diff.
	buffer [1]rel.Chunk
	diff   int64
	// room is the length up to which records can grow with nothing to check.
	room int
}

// NewInput adds an empty input at time zero.
func NewInput[T any](s *timely.Scope) *Input[T] {
	in := newInput[T](s, "Input")
	in.operator.OnReturn(in.Close)
	return in
}

func newInput[T any](s *timely.Scope, name string) *Input[T] {
	op := timely.NewOperator(s, name)
	out := timely.NewOutlet[rel.Chunk](op)
	in := &Input[T]{
		operator: op, out: out, valve: op.NewValve(), held: out.Retain(timely.Time{}),
		collection: typed[T](rel.New(out.Stream(), rel.TypeOf[T]())), slices: rel.Detacher(rel.TypeOf[T]()), durable: s.Worker().Recovery().Durable,
	}
	in.buffer[0] = rel.Chunk{Data: &in.records, Times: make([]column.Vector, s.Coordinates())}
	op.OnRun(in.run)
	return in
}

// Collection returns the input's contents.
func (in *Input[T]) Collection() *Collection[T] { return in.collection }

// Time returns the time at which changes are being made.
func (in *Input[T]) Time() timely.Time { return in.now }

// Insert adds one copy of a record.
func (in *Input[T]) Insert(record T) { in.Update(record, +1) }

// Remove takes away one copy of a record. Counts may go below zero.
func (in *Input[T]) Remove(record T) { in.Update(record, -1) }

// Update changes the count of a record by diff.
func (in *Input[T]) Update(r T, diff int64) {
	if diff != in.diff || len(in.records) >= in.room {
		in.prepare(diff)
	}
	in.records = append(in.records, r)
	record.DetachLast(in.slices, in.records)
}

// UpdateAt is like [Input.Update], for a time at or after the input's.
func (in *Input[T]) UpdateAt(record T, t timely.Time, diff int64) {
	in.requireOpenAt(t)
	in.stamp(in.now)
	in.Update(record, diff)
	in.stamp(t)
}

// AdvanceTo promises that no more changes will be made before t, which must be at or
// after the input's time.
func (in *Input[T]) AdvanceTo(t timely.Time) {
	in.requireOpenAt(t)
	in.stamp(in.now)
	if in.durable && t.Epoch() != in.now.Epoch() {
		if !in.collection.Scope().Built() && len(in.records) > 0 {
			fault.Raise(errors.New("in a durable run, an input that holds changes cannot advance before its dataflow is built"))
		}
		in.flush()
	}
	in.now = t
	in.operator.Activate()
}

// Close promises that no more changes will be made. It happens by itself when the
// worker's program returns. Further calls do nothing.
func (in *Input[T]) Close() {
	in.closed, in.room = true, 0
	in.operator.Activate()
}

func (in *Input[T]) requireOpenAt(t timely.Time) {
	switch coordinates := in.collection.Scope().Coordinates(); {
	case in.closed:
		fault.Raise(errors.New("the input is closed"))
	case !in.now.LessEqual(t):
		fault.Raise(fmt.Errorf("time %v is already closed: the input is at %v", t, in.now))
	case t.Coordinates() > coordinates:
		fault.Raise(fmt.Errorf("time %v has more coordinates than the input's %d", t, coordinates))
	}
}

// prepare does, once for a run of records, what Update would otherwise do for each.
func (in *Input[T]) prepare(diff int64) {
	if len(in.records) >= in.room {
		in.requireOpenAt(in.now)
		if in.collection.Scope().Built() {
			in.flush()
		}
		in.operator.Activate()
		in.room = len(in.records) + rel.ChunkRows
	}
	in.weigh()
	in.diff = diff
}

// weigh gives a difference to the buffered records that have none.
func (in *Input[T]) weigh() {
	diffs := &in.buffer[0].Diffs
	if n := len(in.records) - diffs.Len(); n > 0 {
		diffs.Repeat(uint64(in.diff), n)
	}
}

// stamp gives a time to the buffered records that have none.
func (in *Input[T]) stamp(t timely.Time) {
	b := &in.buffer[0]
	if n := len(in.records) - b.Times[0].Len(); n > 0 {
		for c := range b.Times {
			b.Times[c].Repeat(t[c], n)
		}
	}
}

func (in *Input[T]) flush() {
	b := &in.buffer[0]
	in.room = 0
	if len(in.records) == 0 {
		return
	}
	in.stamp(in.now)
	in.weigh()
	switch at := in.held.Time().Join(timely.Time{in.now.Epoch()}); {
	case !in.durable:
		in.out.SendAt(in.held.Time(), in.buffer[:]...)
	case in.collection.Scope().Dataflow().Admits(at.Epoch()):
		in.out.SendAt(at, in.buffer[:]...)
	default: // The chunk will wait, so it cannot be lent.
		in.out.SendAt(at, b.With(new(slices.Clone(in.records))))
		b.Times, b.Diffs = make([]column.Vector, len(b.Times)), column.Vector{}
	}
	in.valve.Sent(in.now.Epoch(), len(in.records))
	clear(in.records)
	in.records, b.Times = in.records[:0], column.Resize(b.Times, len(b.Times))
	b.Diffs.Reset()
}

func (in *Input[T]) run() {
	in.flush()
	if in.closed {
		in.held.Drop()
	} else {
		in.held.Downgrade(in.now)
	}
}
