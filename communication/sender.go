package communication

import (
	"bytes"
	"sync"
	"sync/atomic"
)

// A sender writes an outbox's blocks to a connection. It ignores failures: the reader will have one too,
// and may first learn the reason.
type sender struct {
	outbox *outbox
	conn   connection
	// tryWrite writes what the connection takes without blocking, and returns how much. It is nil if there is no such way.
	tryWrite func([]byte) int
	written  atomic.Uint64 // bytes of frames

	mu     sync.Mutex // held by whoever is writing
	blocks blockWriter
	frames bytes.Buffer // taken from the outbox, and not yet written
	ended  bool         // the last block has been taken
}

func newSender(o *outbox, conn connection, compress bool) *sender {
	s := &sender{outbox: o, conn: conn, tryWrite: nonBlockingWriter(conn.Conn)}
	s.blocks = blockWriter{out: &s.frames, compress: compress}
	return s
}

// run returns once the last block has been written.
func (s *sender) run() {
	for s.drain() {
		<-s.outbox.ready
	}
}

// drain writes all that may leave, and reports whether more can follow.
func (s *sender) drain() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.fill(); s.frames.Len() > 0; s.fill() {
		_, _ = s.frames.WriteTo(s.conn)
		if s.frames.Reset(); s.frames.Cap() > 8*blockSize {
			s.frames = bytes.Buffer{}
		}
	}
	return !s.ended
}

// hurry writes what it can on the caller's goroutine, without blocking. It reports whether that left nothing for run.
func (s *sender) hurry() bool {
	if s.tryWrite == nil || !s.mu.TryLock() {
		return false
	}
	defer s.mu.Unlock()
	all := s.fill()
	s.frames.Next(s.tryWrite(s.frames.Bytes()))
	return all && s.frames.Len() == 0
}

// fill takes enough blocks for one write. It reports whether it stopped because the outbox had no more yet.
func (s *sender) fill() (all bool) {
	for !s.ended && s.frames.Len() < 2*blockSize {
		b := s.outbox.next()
		if b.kind == 0 {
			return true
		}
		before := s.frames.Len()
		_ = s.blocks.write(b) // A buffer takes everything.
		s.written.Add(uint64(s.frames.Len() - before))
		s.outbox.recycle(b)
		s.ended = b.isLast()
	}
	return false
}
