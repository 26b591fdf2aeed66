package timely

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/gyre-dataflow/gyre/internal/record"
	"github.com/gyre-dataflow/gyre/progress"
)

// Outlet is where an operator sends to one stream.
type Outlet[T any] struct {
	port   outletPort
	stream Stream[T]
}

// NewOutlet gives op a new output stream. While the dataflow is being built, the
// operator may retain a capability for any time.
func NewOutlet[T any](op *Operator) *Outlet[T] {
	out := new(Outlet[T])
	out.stream.core = out.port.open(op, reflect.TypeFor[T]())
	return out
}

// Operator returns the operator that sends on the outlet.
func (out *Outlet[T]) Operator() *Operator { return out.port.operator }

// Stream returns what the outlet sends.
func (out *Outlet[T]) Stream() *Stream[T] { return &out.stream }

// Send sends records, and leaves both slices with the caller. Each time of the
// stamp must be at or after a capability held for this outlet, or a message read
// in this run.
func (out *Outlet[T]) Send(stamp Stamp, data []T) { out.port.send(stamp, record.RowsOf(data)) }

func (p *outletPort) send(stamp Stamp, data record.Rows) {
	if !p.maySend(stamp, data.Len()) {
		return
	}
	if p.valve != nil {
		p.valve.Sent(stamp[0].Epoch(), data.Len())
	}
	if p.gate == nil || p.gate.pass(stamp, data) {
		p.stream.push(stamp, data)
	}
}

// SendAt is [Outlet.Send] for a single time.
func (out *Outlet[T]) SendAt(t Time, data ...T) { out.port.sendAt(t, record.RowsOf(data)) }

func (p *outletPort) sendAt(t Time, data record.Rows) {
	p.single[0] = t
	p.send(p.single[:], data)
}

// Backlog returns how many records wait, on this worker, at the operators that read the stream and are
// about to run. An operator that can send far more than it reads may let them catch up first.
func (out *Outlet[T]) Backlog() (records int) { return out.port.backlog() }

func (p *outletPort) backlog() (records int) {
	if p.readers == nil {
		p.readers = p.stream.point.readers()
	}
	for _, op := range p.readers {
		if op.isActive() {
			records += op.queued
		}
	}
	return records
}

// outletPort is an [Outlet] without its type. It accounts for the outlet's capabilities on this worker.
type outletPort struct {
	operator *Operator
	stream   *stream
	location progress.Location
	held     progress.Counts[Time]
	// entitled is the times of the messages read in this run, as they would be on reaching
	// the outlet. They stand in for capabilities, because their receipt is not published
	// before the run ends.
	entitled  Frontier
	readers   []*Operator // found on first use
	closed    bool        // all capabilities are void
	isJournal bool
	gate      *gate   // nil but for a source in a durable run
	valve     *Valve  // if not nil, it is told of all that is sent
	single    [1]Time // scratch
}

func (p *outletPort) open(op *Operator, of reflect.Type) *stream {
	op.requireBuilding()
	s := newStream(op.scope, op, of)
	op.scope.track(&s.point)
	*p = outletPort{operator: op, stream: s, location: s.point.location, entitled: Frontier{{}}}
	op.outlets, op.dataflow.outlets = append(op.outlets, p), append(op.dataflow.outlets, p)
	return s
}

// maySend fails if a message is not allowed, and reports whether there is any need to send it.
func (p *outletPort) maySend(stamp Stamp, records int) bool {
	op := p.operator
	if op.dataflow.building() {
		op.Fail(errors.New("cannot send before the dataflow is built"))
	} else if len(stamp) == 0 && records > 0 {
		op.Fail(errors.New("cannot send a message that bears no time"))
	}
	for _, t := range stamp {
		p.require(t, "send at")
	}
	return !op.dataflow.dropped && records > 0
}

// require fails unless the operator has the right to use t.
func (p *outletPort) require(t Time, use string) {
	op := p.operator
	if t.Coordinates() > op.scope.coordinates {
		op.Fail(fmt.Errorf("cannot %s %v: times in %v have only %d coordinates", use, t, op.scope, op.scope.coordinates))
	}
	if !p.entitled.LessEqual(t) && !p.held.Frontier().LessEqual(t) {
		op.Fail(fmt.Errorf("cannot %s %v: the operator holds only %v, and has read only %v", use, t, p.held.Frontier(), p.entitled))
	}
}

func (p *outletPort) hold(t Time, delta int64) {
	if p.closed {
		return
	}
	p.held.Add(t, delta)
	if d := p.operator.dataflow; !d.building() {
		d.record(p.location, t, delta)
	}
}

// close drops every capability, wherever it is kept.
func (p *outletPort) close() {
	held := p.held
	p.held = progress.Counts[Time]{}
	if d := p.operator.dataflow; !d.building() {
		for t, n := range held.All() {
			d.record(p.location, t, -n)
		}
	}
	p.closed = true
}
