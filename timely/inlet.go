package timely

import (
	"iter"
	"slices"

	"github.com/gyre-dataflow/gyre/internal/invariants"
	"github.com/gyre-dataflow/gyre/internal/record"
)

// batchSize is the number of records at which a message stops taking more.
const batchSize = 1024

// message owns a copy of what was lent to an inlet.
type message[T any] struct {
	stamp Stamp
	data  []T
}

func (m *message[T]) Len() int { return len(m.data) }

// accepts reports whether records at stamp can be added to m, which may be nil.
func (m *message[T]) accepts(stamp Stamp) bool {
	return m != nil && len(m.data) < batchSize && slices.Equal(m.stamp, stamp)
}

// Inlet is an operator's queue of messages from one stream.
type Inlet[T any] struct {
	point point
	queue []*message[T] // unread from head on
	head  int
	spare pool[message[T]]
	wiper wiper[T]
	count func(record.Rows) int // nil unless the run has listeners
}

// NewInlet lets op read this worker's part of a stream.
func NewInlet[T any](op *Operator, s *Stream[T]) *Inlet[T] {
	in := newInlet[T](op, s.core)
	s.core.feed(&in.point, in.accept)
	return in
}

func newInlet[T any](op *Operator, from *stream) *Inlet[T] {
	in := &Inlet[T]{wiper: newWiper[T]()}
	in.count = in.point.openInlet(op, from)
	op.OnEnd(func() { in.queue, in.head, in.spare = nil, 0, pool[message[T]]{} })
	return in
}

// openInlet returns what counts the records of a message, if the run has listeners.
func (p *point) openInlet(op *Operator, from *stream) (count func(record.Rows) int) {
	op.requireScope(from.scope, op.scope)
	*p = point{operator: op, isInlet: true}
	op.scope.track(p)
	if op.inlets = append(op.inlets, p); op.log == nil {
		return nil
	}
	return counterOf(from.record)
}

// Operator returns the operator that reads the inlet.
func (in *Inlet[T]) Operator() *Operator { return in.point.operator }

// Watch makes the operator run whenever the inlet's frontier moves.
func (in *Inlet[T]) Watch() { in.point.watched = true }

// Frontier returns the least times that may still be read here, on any worker.
// It does not move during a run of the operator, so it covers the messages read
// in that run. The slice is borrowed until the run ends.
func (in *Inlet[T]) Frontier() Frontier { return in.point.frontier() }

func (p *point) frontier() Frontier {
	d := p.operator.dataflow
	if d.building() {
		return Frontier{{}}
	}
	return d.view.Frontier(p.location)
}

// Messages removes and yields the waiting messages, those from one worker in the
// order sent. Both slices are borrowed for one turn of the loop, and the data may
// be changed. Until its run ends, the operator may send or retain a capability at
// or after any time that it has read.
func (in *Inlet[T]) Messages() iter.Seq2[Stamp, []T] {
	return func(yield func(Stamp, []T) bool) {
		for n := len(in.queue) - in.head; n > 0; n-- {
			m := in.pop()
			more := yield(m.stamp, m.data)
			in.recycle(m)
			if !more {
				return
			}
		}
	}
}

// accept queues a copy of a message from this worker.
func (in *Inlet[T]) accept(stamp Stamp, data record.Rows) {
	if n := len(in.queue); n == in.head || !in.queue[n-1].accepts(stamp) {
		in.enqueue(in.newMessage(stamp))
	}
	last := in.queue[len(in.queue)-1]
	last.data = append(last.data, record.SliceOf[T](data)...)
	in.point.operator.queued += data.Len()
}

// newMessage returns an empty message that counts as sent to the inlet.
func (in *Inlet[T]) newMessage(stamp Stamp) *message[T] {
	m := in.spare.get()
	m.stamp = append(m.stamp[:0], stamp...)
	in.point.expect(stamp)
	return m
}

func (in *Inlet[T]) enqueue(m *message[T]) {
	if in.head > len(in.queue)/2 {
		in.queue, in.head = slices.Delete(in.queue, 0, in.head), 0
	}
	in.queue = append(in.queue, m)
	in.point.arrive(m.stamp, len(m.data))
}

func (in *Inlet[T]) pop() *message[T] {
	m := in.queue[in.head]
	in.queue[in.head] = nil
	in.head++
	if in.point.read(m.stamp, len(m.data)); in.count != nil {
		in.point.logReceipt(m.stamp[0], in.count(record.RowsOf(m.data)))
	}
	return m
}

func (in *Inlet[T]) recycle(m *message[T]) {
	in.wiper.wipe(m.data)
	if invariants.Enabled {
		clear(m.stamp) // An operator that kept the stamp now sends too early, and fails.
	}
	if m.data = m.data[:0]; cap(m.data) <= 2*remoteMessageRecords {
		in.spare.put(m)
	}
}

// expect, arrive and read account for the life of a message to an inlet.
func (p *point) expect(stamp Stamp) {
	for _, t := range stamp {
		p.operator.dataflow.record(p.location, t, +1)
	}
}

func (p *point) arrive(stamp Stamp, records int) {
	if d := p.operator.dataflow; d.witness != nil && !d.dropped {
		for _, t := range stamp {
			d.witness.Queued(p.location, t)
		}
	}
	p.operator.queued += records
	p.operator.Activate()
}

func (p *point) read(stamp Stamp, records int) {
	for _, t := range stamp {
		p.operator.dataflow.record(p.location, t, -1)
		p.operator.entitle(p, t)
	}
	p.operator.queued -= records
}
