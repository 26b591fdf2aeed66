package communication

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/gyre-dataflow/gyre/internal/wire"
)

const (
	// window is how many bytes of bulk messages may be on their way to a process's workers. A block
	// leaves whenever any credit is left, so that none is too large.
	window = 4 << 20
	// Credit is returned once this much is owed.
	creditStep = window / 8
	// A link is congested from when it has this much queued, until half of that has left.
	mostQueued = 2 << 20
	// A block takes further messages until it is this large.
	blockSize = 64 << 10
)

// An outbox decides what a link sends next. It never blocks, and is safe for concurrent use.
type outbox struct {
	ready chan struct{} // rings when next may have something
	// congest is told when congestion starts (+1) and ends (-1), with the lock held.
	congest func(change int32)
	sent    atomic.Uint64 // messages

	mu           sync.Mutex
	urgent, bulk [][]byte // blocks of whole messages
	spare, notes [][]byte
	queued       int // bytes in those blocks
	congested    bool
	credit, owed int
	heartbeat    []byte // nil unless one is due
	last         block  // to follow all messages, once it has a kind
	discarding   bool
}

func newOutbox(congest func(int32)) *outbox {
	return &outbox{ready: make(chan struct{}, 1), congest: congest, credit: window}
}

// change calls f with the lock held, and then rouses the writer.
func (o *outbox) change(f func()) {
	o.mu.Lock()
	f()
	o.checkCongestion()
	o.mu.Unlock()
	ring(o.ready)
}

func (o *outbox) checkCongestion() {
	if !o.congested && o.queued > mostQueued {
		o.congested = true
		o.congest(+1)
	} else if o.congested && o.queued <= mostQueued/2 {
		o.congested = false
		o.congest(-1)
	}
}

// add queues a message for the peer's given worker. The caller must see that it leaves.
func (o *outbox) add(worker int, channel Channel, e *Encoded) {
	o.sent.Add(1)
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.discarding {
		return
	}
	lane := &o.bulk
	if e.Urgent {
		lane = &o.urgent
	}
	if n := len(*lane); n == 0 || len((*lane)[n-1]) >= blockSize {
		*lane = append(*lane, pop(&o.spare))
	}
	open := &(*lane)[len(*lane)-1]
	before := len(*open)
	*open = wire.AppendBytes(wire.AppendInt(wire.AppendInt(wire.AppendInt(*open, worker), channel.Dataflow), channel.Index), e.Bytes)
	o.queued += len(*open) - before
	o.checkCongestion()
}

// grant adds the credit that the peer has returned.
func (o *outbox) grant(bytes int) { o.change(func() { o.credit += bytes }) }

// owe notes that workers have taken some of the peer's bulk messages.
func (o *outbox) owe(bytes int) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.owed += bytes; o.owed >= creditStep {
		ring(o.ready)
	}
}

func (o *outbox) beat(body []byte) { o.change(func() { o.heartbeat = body }) }

// end says goodbye, after all messages.
func (o *outbox) end(goodbye []byte) {
	o.change(func() {
		if o.last.kind == 0 {
			o.last = block{goodbyeBlock, goodbye}
		}
	})
}

// abort drops all messages, to say at once why.
func (o *outbox) abort(reason []byte) {
	o.discard()
	o.change(func() { o.last = block{abortBlock, reason} })
}

// discard drops all messages, now and later.
func (o *outbox) discard() {
	o.change(func() { o.urgent, o.bulk, o.queued, o.discarding = nil, nil, 0, true })
}

// recycle takes back the storage of a block that has been sent.
func (o *outbox) recycle(done block) {
	o.mu.Lock()
	defer o.mu.Unlock()
	const mostSpare = 8
	if size := cap(done.body); (done.kind == bulkBlock || done.kind == urgentBlock) && size <= 4*blockSize && len(o.spare) < mostSpare {
		o.spare = append(o.spare, done.body[:0])
	}
}

// next returns a block, or one without a kind if there is none to send.
func (o *outbox) next() block {
	o.mu.Lock()
	defer o.mu.Unlock()
	var b block
	switch {
	case o.owed >= creditStep:
		b, o.owed = block{creditBlock, wire.AppendInt(nil, o.owed)}, 0
	case o.heartbeat != nil:
		b, o.heartbeat = block{heartbeatBlock, o.heartbeat}, nil
	case len(o.urgent) > 0:
		b = block{urgentBlock, pop(&o.urgent)}
		o.queued -= len(b.body)
	case len(o.notes) > 0 && o.last.kind != abortBlock:
		b = block{noteBlock, pop(&o.notes)}
	case len(o.bulk) > 0 && o.credit > 0:
		b = block{bulkBlock, pop(&o.bulk)}
		o.queued, o.credit = o.queued-len(b.body), o.credit-len(b.body)
	case len(o.bulk) == 0:
		b = o.last
	}
	o.checkCongestion()
	return b
}

// pop removes the first element, or returns nil.
func pop(queue *[][]byte) (first []byte) {
	if len(*queue) > 0 {
		first = (*queue)[0]
		*queue = slices.Delete(*queue, 0, 1)
	}
	return first
}
