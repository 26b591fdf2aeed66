package timely

import (
	"errors"
	"math"
	"slices"

	"github.com/gyre-dataflow/gyre/internal/record"
)

// NewExchangeInlet lets op read the records of a stream, from every worker, for
// which route modulo the number of workers is this worker's index.
func NewExchangeInlet[T any](op *Operator, s *Stream[T], route func(T) uint64) *Inlet[T] {
	if route == nil {
		op.Fail(errors.New("the route is nil"))
	}
	return newSharedInlet(op, s, route)
}

// newSharedInlet gives each record to the worker that route picks, or to all if route is nil.
func newSharedInlet[T any](op *Operator, s *Stream[T], route func(T) uint64) *Inlet[T] {
	d := op.dataflow
	if d.worker.Peers() == 1 {
		return NewInlet(op, s)
	}
	in := newInlet[T](op, s.core)
	op.Describe(record.Signature(s.core.record))
	var c codec[*message[T]]
	cutAt := math.MaxInt
	if d.worker.Distributed() {
		c, cutAt = messageCodec(in), 1
	}
	x := &exchanger[T]{inlet: in, route: route, cutAt: cutAt, channel: openChannel(d, c, in.enqueue), open: make([]*message[T], d.worker.Peers())}
	for w := range uint(len(x.open)) {
		x.next = append(x.next, w*handSize)
	}
	x.channel.bulk, x.flush = true, x.sendAll
	s.core.feed(&in.point, x.deal)
	return in
}

// Exchange moves each record to the worker whose index is route of it, modulo
// the number of workers; [ByKey] makes a route from a key. Each sender's order is
// kept. It costs one copy of each record, and a queue.
//
// To pass between processes, records must be of the types that [ByKey] allows, or else implement
// [encoding.BinaryAppender] and [encoding.BinaryUnmarshaler] without embedding a field.
func Exchange[T any](s *Stream[T], route func(T) uint64) *Stream[T] {
	op := NewOperator(s.Scope(), "Exchange")
	return forward(op, NewExchangeInlet(op, s, route))
}

// Broadcast gives every worker the records of all workers. It costs one copy of
// each record for each worker.
func Broadcast[T any](s *Stream[T]) *Stream[T] {
	op := NewOperator(s.Scope(), "Broadcast")
	return forward(op, newSharedInlet(op, s, nil))
}

// forward completes an operator that passes its messages on unchanged.
func forward[T any](op *Operator, in *Inlet[T]) *Stream[T] {
	out := NewOutlet[T](op)
	op.OnRun(func() {
		for stamp, data := range in.Messages() {
			out.Send(stamp, data)
		}
	})
	return out.Stream()
}

// A message to another process is long enough to be worth a system call, and yet a small part of the network's credit.
const remoteMessageBytes, remoteMessageRecords = 64 << 10, 8 * batchSize

// Records are dealt a round at a time. A hand is emptied before it could lack room for a whole round.
const roundSize, handSize = 256, 2*roundSize + 8

// exchanger deals records to the same inlet on all workers.
type exchanger[T any] struct {
	inlet   *Inlet[T]
	route   func(T) uint64 // nil to broadcast
	channel channel[*message[T]]
	open    []*message[T] // by worker; nil or still being filled
	flush   func()        // sendAll, bound once so that scheduling it does not allocate
	// cutAt is how many records fill a message to another process, to judge by the last.
	cutAt   int
	pending bool // flush is scheduled
	// hands has room for handSize records on their way to each worker. Worker w's next goes at next[w].
	hands  []T
	next   []uint
	routes [roundSize]uint64 // scratch
}

func (x *exchanger[T]) deal(stamp Stamp, data record.Rows) {
	op := x.inlet.point.operator
	d := op.dataflow
	for to, m := range x.open {
		// A message to another process is limited by its bytes instead.
		if m != nil && !m.accepts(stamp) && (x.channel.isLocal(to) || !slices.Equal(m.stamp, stamp)) {
			x.send(to)
		}
	}
	caller := d.worker.running
	d.worker.running = op
	x.distribute(stamp, record.SliceOf[T](data))
	d.worker.running = caller
	if !x.pending {
		x.pending = true
		d.unsent = append(d.unsent, x.flush)
	}
}

func (x *exchanger[T]) distribute(stamp Stamp, data []T) {
	if x.route == nil {
		for to := range x.open {
			x.add(to, stamp, data)
		}
		return
	}
	if x.hands == nil {
		x.hands = make([]T, len(x.next)*handSize)
	}
	for round := range slices.Chunk(data, roundSize) {
		for to, next := range x.next {
			if next-uint(to)*handSize > handSize-roundSize {
				x.empty(to, stamp)
			}
		}
		routeAll(&x.routes, round, x.route)
		fillHands(x.hands, x.next, round, &x.routes)
	}
	for to := range x.next {
		x.empty(to, stamp)
	}
}

// routeAll makes four calls a turn, since nothing stays in a register across them.
func routeAll[T any](routes *[roundSize]uint64, data []T, route func(T) uint64) {
	i := 0
	for ; i+4 <= len(data); i += 4 {
		from, to := (*[4]T)(data[i:]), (*[4]uint64)(routes[i:])
		to[0] = route(from[0])
		to[1] = route(from[1])
		to[2] = route(from[2])
		to[3] = route(from[3])
	}
	for ; i < len(data); i++ {
		routes[i] = route(data[i])
	}
}

func fillHands[T any](hands []T, next []uint, data []T, routes *[roundSize]uint64) {
	workers := uint64(len(next))
	mask := workers - 1 // A division would take longer than all the rest.
	if workers&mask != 0 {
		for i := range data {
			routes[i] %= workers
		}
		mask = math.MaxUint64
	}
	for i, to := range routes[:len(data)] {
		at := &next[to&mask]
		hands[*at] = data[i]
		*at++
	}
}

func (x *exchanger[T]) empty(to int, stamp Stamp) {
	start := uint(to) * handSize
	hand := x.hands[start:x.next[to]]
	x.next[to] = start
	x.add(to, stamp, hand)
	x.inlet.wiper.wipe(hand)
}

func (x *exchanger[T]) add(to int, stamp Stamp, data []T) {
	for len(data) > 0 {
		m, room := x.messageFor(to, stamp), math.MaxInt
		if !x.channel.isLocal(to) {
			room = max(1, x.cutAt-len(m.data))
		}
		n := min(len(data), room)
		if m.data, data = append(m.data, data[:n]...), data[n:]; n == room {
			x.send(to)
		}
	}
}

func (x *exchanger[T]) messageFor(to int, stamp Stamp) *message[T] {
	if x.open[to] == nil {
		x.open[to] = x.inlet.newMessage(stamp)
	}
	return x.open[to]
}

func (x *exchanger[T]) sendAll() {
	for to := range x.open {
		x.send(to)
	}
	x.pending = false
}

func (x *exchanger[T]) send(to int) {
	m, d := x.open[to], x.inlet.point.operator.dataflow
	x.open[to] = nil
	switch {
	case m == nil:
	case to == d.worker.Index():
		x.inlet.enqueue(m)
	case x.channel.isLocal(to):
		x.channel.send(to, m)
	default:
		records := len(m.data)
		x.channel.send(to, m)
		x.cutAt = max(1, min(remoteMessageRecords, records*remoteMessageBytes/d.worker.encoded.Len()))
	}
}
