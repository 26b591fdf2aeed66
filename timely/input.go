package timely

import (
	"errors"
	"fmt"

	"github.com/gyre-dataflow/gyre/internal/fault"
	"github.com/gyre-dataflow/gyre/internal/record"
)

// Input feeds a dataflow from the program that steps its worker. A time is
// complete only once every worker's input has advanced past it or closed. Sending
// never blocks; [Worker.Pace] keeps a program from running far ahead.
type Input[T any] struct {
	operator *Operator
	out      *Outlet[T]
	// held trails now until the next step, so that advancing is cheap.
	held   *Capability
	now    Time
	closed bool
	buffer []T // at now
	wipes  bool
	slices *record.Detacher
	// room is the length up to which the buffer can grow with nothing to check, the operator being active already.
	room int
}

// NewInput adds an input at time zero. It copies records into batches, and closes when
// the worker's program returns.
func NewInput[T any](s *Scope) *Input[T] {
	out := newSource[T](s, "Input")
	op := out.Operator()
	in := &Input[T]{operator: op, out: out, held: out.Retain(Time{}), wipes: s.Worker().needsWiping(out.port.stream.record), slices: detacherOf[T]()}
	op.OnRun(in.run)
	op.OnReturn(in.Close)
	return in
}

// Stream returns the records sent to the input.
func (in *Input[T]) Stream() *Stream[T] { return in.out.Stream() }

// Time returns the time at which records are being sent.
func (in *Input[T]) Time() Time { return in.now }

// Send adds records at the input's time. They leave by the next step. Their slices are copied, so the caller may reuse those.
func (in *Input[T]) Send(records ...T) {
	if len(records) == 1 && len(in.buffer) < in.room {
		in.buffer = append(in.buffer, records[0])
	} else {
		in.send(records)
	}
}

func (in *Input[T]) send(records []T) {
	in.requireOpen()
	in.buffer = append(in.buffer, records...)
	if in.slices == nil {
		in.room = batchSize - 1
	} else {
		in.slices.Detach(record.RowsOf(in.buffer[len(in.buffer)-len(records):]))
	}
	if len(in.buffer) >= batchSize && !in.operator.dataflow.building() {
		in.flush()
	}
	in.operator.Activate()
}

// AdvanceTo promises that nothing more will be sent before t, which must be at
// or after the input's time.
func (in *Input[T]) AdvanceTo(t Time) {
	in.requireOpen()
	if !in.now.LessEqual(t) {
		fault.Raise(fmt.Errorf("an input at %v cannot go back to %v", in.now, t))
	}
	if coordinates := in.operator.scope.coordinates; t.Coordinates() > coordinates {
		fault.Raise(fmt.Errorf("time %v has more coordinates than the input's %d", t, coordinates))
	}
	if in.operator.dataflow.building() && len(in.buffer) > 0 {
		fault.Raise(errors.New("an input that holds records cannot advance before its dataflow is built"))
	}
	in.flush()
	in.now = t
	in.operator.Activate()
}

// Close promises that nothing more will be sent. Further calls do nothing.
func (in *Input[T]) Close() {
	in.closed, in.room = true, 0
	in.operator.Activate()
}

func (in *Input[T]) requireOpen() {
	if in.closed {
		fault.Raise(errors.New("the input is closed"))
	}
}

func (in *Input[T]) run() {
	in.flush()
	if in.closed {
		in.held.Drop()
	} else {
		in.held.Downgrade(in.now)
	}
}

func (in *Input[T]) flush() {
	in.room = 0
	if len(in.buffer) > 0 {
		in.out.SendAt(in.now, in.buffer...)
		if in.wipes {
			clear(in.buffer)
		}
		in.buffer = in.buffer[:0]
	}
}
