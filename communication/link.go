package communication

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gyre-dataflow/gyre/internal/wire"
)

// partingTime is how long a failed run tries to tell a peer why.
const partingTime = time.Second

// A link is the connection to one peer. Each direction ends with a goodbye or an abort.
type link struct {
	node      *node
	process   int
	conn      connection
	outbox    *outbox
	sender    *sender
	heard     atomic.Bool // bytes have arrived since the last tick
	bytesRead atomic.Uint64

	// untaken has an element for each note that the peer has yet to take, and finished is closed by its goodbye.
	untaken, finished chan struct{}

	reading, writing sync.WaitGroup

	// Guarded by the node's lock.
	received uint64 // messages
	ledger   ledger // the peer's latest
	missed   int    // ticks in a row without a byte
	loss     error
}

func newLink(n *node, process int, conn connection) *link {
	o := newOutbox(n.congest)
	const mostNotes = 4
	return &link{
		node: n, process: process, conn: conn, outbox: o, sender: newSender(o, conn, n.Compress),
		untaken: make(chan struct{}, mostNotes), finished: make(chan struct{}),
	}
}

// congest counts the congested links, and wakes the workers when there are none.
func (n *node) congest(change int32) {
	if n.congested.Add(change) == 0 {
		for _, member := range n.local.members {
			member.Wake()
		}
	}
}

func (l *link) start() {
	n := l.node
	keep := context.AfterFunc(n.ctx, l.part)
	l.writing.Go(l.sender.run)
	l.reading.Go(func() {
		if err := l.read(); err != nil {
			l.awaitBetterReason()
			n.lose(l, err)
			l.outbox.abort(nil) // This only ends the writer, since the connection is closed.
			keep()
		}
	})
}

// awaitBetterReason gives the others a moment to say why a peer left without a word. It may have heard of
// a third's failure while it was still greeting us, when it had no link on which to pass that on.
func (l *link) awaitBetterReason() {
	n := l.node
	n.mu.Lock()
	formed := n.formed
	n.mu.Unlock()
	if formed && len(n.Hosts) > 2 && l.bytesRead.Load() == 0 {
		sleep(n.ctx, partingTime)
	}
}

// part tells the peer why the run has failed. But a process that is stopped before the cluster has
// formed just leaves, so that it may be started again.
func (l *link) part() {
	n, cause := l.node, context.Cause(l.node.ctx)
	n.mu.Lock()
	defer n.mu.Unlock()
	if _, blamed := errors.AsType[*PeerError](cause); !blamed && !n.formed {
		l.conn.close()
	}
	_ = l.conn.SetDeadline(time.Now().Add(partingTime)) // It fails only if the connection is closed.
	l.outbox.abort(n.encodeFailure(cause))
}

// await returns once both directions have ended. This one's last block must be queued, or on its way.
func (l *link) await() {
	l.reading.Wait()
	// The peer has finished, and is no longer watched. If it has stopped reading too, it loses nothing.
	timeout := time.AfterFunc(l.node.PeerTimeout, l.conn.close)
	defer timeout.Stop()
	l.writing.Wait()
	l.conn.close()
}

// send queues a message for one of the peer's workers.
//
// Where the sender's goroutine has no core of its own, it would run only once a worker rests. So the worker
// writes for itself when it has a full block, or has addressed the peer's last worker, which ends a broadcast.
func (l *link) send(worker int, channel Channel, e *Encoded) {
	l.outbox.add(worker, channel, e)
	due := e.Len() >= blockSize/2 || e.Urgent && worker == l.node.workers()-1
	if !l.node.local.crowded || !due || !l.sender.hurry() {
		ring(l.outbox.ready)
	}
}

// Read notes every sign of life, also within a long block.
func (l *link) Read(p []byte) (int, error) {
	n, err := l.conn.Read(p)
	l.heard.Store(true)
	l.bytesRead.Add(uint64(n))
	return n, err
}

// read returns nil after the peer's last block. It never waits for a worker, so heartbeats and progress
// always get through. Credit is what bounds the messages that it leaves for them.
func (l *link) read() error {
	r := blockReader{in: bufio.NewReaderSize(l, blockSize/8), limit: maxBlock} // Most of a full block bypasses the buffer.
	for {
		held := newLease()
		b, err := r.read(held.storage)
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return errors.New("it closed the connection before the run had finished")
		}
		held.storage = b.body
		if err == nil {
			err = l.handle(b, held)
		}
		held.release()
		if err != nil || b.isLast() {
			return err
		}
	}
}

func (l *link) handle(b block, held *lease) error {
	r := wire.NewReader(b.body)
	switch b.kind {
	case urgentBlock, bulkBlock:
		l.deliver(r, held, b.kind == urgentBlock)
	case creditBlock:
		l.outbox.grant(r.Below(math.MaxInt32))
	case heartbeatBlock, goodbyeBlock:
		return l.hearLedger(b)
	case noteBlock:
		l.receiveNote(bytes.Clone(r.Take(r.Len())))
	case abortBlock:
		if process, reason := r.Below(len(l.node.Hosts)), r.Bytes(); r.Err() == nil {
			l.node.abort(l.node.blame(process, errors.New(string(reason))))
		}
	default:
		return fmt.Errorf("a frame has the unknown kind %d", b.kind)
	}
	return r.Finish()
}

func (l *link) deliver(r *wire.Reader, held *lease, urgent bool) {
	n := l.node
	n.mu.Lock()
	defer n.mu.Unlock()
	for r.Len() > 0 {
		before := r.Len()
		worker, channel := r.Below(n.workers()), Channel{r.Below(math.MaxInt), r.Below(math.MaxInt)}
		d := &delivery{Encoded: Encoded{r.Bytes(), urgent}, outbox: l.outbox, lease: held}
		if !urgent {
			d.cost = before - r.Len()
		}
		l.received++
		if r.Err() != nil || n.closed[worker] {
			l.outbox.owe(d.cost)
		} else {
			held.holders.Add(1)
			n.local.members[worker].deliver(Message{channel, d})
		}
	}
}

func (l *link) hearLedger(b block) (err error) {
	l.node.mu.Lock()
	defer l.node.mu.Unlock()
	l.ledger, err = decodeLedger(b.body, len(l.node.Hosts))
	l.ledger.final = b.kind == goodbyeBlock
	if l.ledger.final {
		l.outbox.discard()
		close(l.finished)
	}
	return err
}

// encodeFailure passes on the blame for a failure, so that every process names the same one.
func (n *node) encodeFailure(err error) []byte {
	const longest = 16 << 10
	process, reason := n.Process, err.Error()
	if peer, ok := errors.AsType[*PeerError](err); ok && peer.Process >= 0 && peer.Process < len(n.Hosts) {
		process, reason = peer.Process, peer.Err.Error()
	}
	return wire.AppendBytes(wire.AppendInt(nil, process), reason[:min(len(reason), longest)])
}
