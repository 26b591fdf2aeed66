package timely

import (
	"iter"
	"reflect"
	"slices"

	"github.com/gyre-dataflow/gyre/internal/record"
)

// batchSize is the number of records at which a message stops taking more.
const batchSize = 1024

// message owns a copy of what was lent to an inlet.
type message struct {
	record reflect.Type
	stamp  Stamp
	data   record.Buffer
}

func (m *message) Len() int { return m.data.Len() }

// accepts reports whether records at stamp can be added to m, which may be nil.
func (m *message) accepts(stamp Stamp) bool {
	return m != nil && m.Len() < batchSize && slices.Equal(m.stamp, stamp)
}

// Inlet is an operator's queue of messages from one stream.
type Inlet[T any] struct {
	_    [0]func(T)
	core *inlet
}

// inlet is an [Inlet] without its type, for the reasons of [stream].
type inlet struct {
	point     point
	record    reflect.Type
	queue     []*message // unread from head on
	head      int
	spare     pool[message]
	allocator *record.Allocator
	wipes     bool
	count     func(record.Rows) int // nil unless the run has listeners
}

// NewInlet lets op read this worker's part of a stream.
func NewInlet[T any](op *Operator, s *Stream[T]) *Inlet[T] {
	return &Inlet[T]{core: newLocalInlet(op, s.core, record.AllocatorFor[T]())}
}

//go:noinline
func newLocalInlet(op *Operator, from *stream, allocator *record.Allocator) *inlet {
	in := newInlet(op, from, allocator)
	from.feed(&in.point, in.accept)
	return in
}

// newInlet returns an inlet that nothing feeds yet.
func newInlet(op *Operator, from *stream, allocator *record.Allocator) *inlet {
	op.requireScope(from.scope, op.scope)
	in := &inlet{point: point{operator: op, isInlet: true}, record: from.record, allocator: allocator, wipes: op.dataflow.worker.needsWiping(from.record)}
	op.scope.track(&in.point)
	if op.log != nil {
		in.count = counterOf(from.record)
	}
	op.inlets = append(op.inlets, &in.point)
	op.OnEnd(func() { in.queue, in.head, in.spare = nil, 0, pool[message]{} })
	return in
}

// Operator returns the operator that reads the inlet.
func (in *Inlet[T]) Operator() *Operator { return in.core.point.operator }

// Watch makes the operator run whenever the inlet's frontier moves.
func (in *Inlet[T]) Watch() { in.core.point.watched = true }

// Frontier returns the least times that may still be read here, on any worker.
// It does not move during a run of the operator, so it covers the messages read
// in that run. The slice is borrowed until the run ends.
func (in *Inlet[T]) Frontier() Frontier { return in.core.point.frontier() }

func (p *point) frontier() Frontier {
	d := p.operator.dataflow
	if d.building() {
		return Frontier{{}}
	}
	return d.view.Frontier(p.location)
}

// Messages removes and yields the waiting messages, those from one worker in the
// order sent. Both slices are borrowed for one iteration of the loop, and the data may
// be changed. Until its run ends, the operator may send or retain a capability at
// or after any time that it has read.
func (in *Inlet[T]) Messages() iter.Seq2[Stamp, []T] {
	return func(yield func(Stamp, []T) bool) {
		for range len(in.core.queue) - in.core.head {
			m := in.core.pop()
			more := yield(m.stamp, record.SliceOf[T](m.data.Rows()))
			in.core.recycle(m)
			if !more {
				return
			}
		}
	}
}

// accept queues a copy of a message from this worker.
func (in *inlet) accept(stamp Stamp, data record.Rows) {
	if n := len(in.queue); n == in.head || !in.queue[n-1].accepts(stamp) {
		in.enqueue(in.newMessage(stamp))
	}
	in.queue[len(in.queue)-1].data.Append(in.allocator, data)
	in.point.operator.queued += data.Len()
}

func (in *inlet) blankMessage() *message {
	m := in.spare.get()
	m.record, m.stamp = in.record, m.stamp[:0]
	return m
}

// newMessage returns an empty message that counts as sent to the inlet.
func (in *inlet) newMessage(stamp Stamp) *message {
	m := in.blankMessage()
	m.stamp = append(m.stamp, stamp...)
	for _, t := range stamp {
		in.point.operator.dataflow.record(in.point.location, t, +1)
	}
	return m
}

func (in *inlet) enqueue(m *message) {
	if in.head > len(in.queue)/2 {
		in.queue, in.head = slices.Delete(in.queue, 0, in.head), 0
	}
	in.queue = append(in.queue, m)
	op := in.point.operator
	if d := op.dataflow; d.witness != nil && !d.dropped {
		for _, t := range m.stamp {
			d.witness.Queued(in.point.location, t)
		}
	}
	op.queued += m.Len()
	op.Activate()
}

// pop returns the first message, which then counts as read.
func (in *inlet) pop() *message {
	m, op := in.queue[in.head], in.point.operator
	in.queue[in.head] = nil
	in.head++
	for _, t := range m.stamp {
		op.dataflow.record(in.point.location, t, -1)
		op.entitle(&in.point, t)
	}
	op.queued -= m.Len()
	op.reading = m
	if in.count != nil {
		in.point.logReceipt(m.stamp[0], in.count(m.data.Rows()))
	}
	return m
}

func (in *inlet) recycle(m *message) {
	in.point.operator.reading = nil
	in.wipe(m.data.Rows())
	if in.point.operator.dataflow.worker.spoils {
		clear(m.stamp) // An operator that kept the stamp now sends too early, and fails.
	}
	m.data.Resize(in.allocator, 0)
	if m.data.Cap() <= 2*remoteMessageRecords {
		in.spare.put(m)
	}
}

func (in *inlet) wipe(passed record.Rows) {
	if in.wipes {
		in.allocator.Clear(passed)
	}
}
