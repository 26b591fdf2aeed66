package store

import (
	"context"
	"fmt"
	"iter"

	"github.com/klauspost/compress/zstd"

	"github.com/gyre-dataflow/gyre/internal/disk"
)

// Piece is some of a state, to be saved.
type Piece struct {
	State int
	// ID, unless 0, names contents that never change. A piece that was in the worker's last checkpoint is not written again.
	ID uint64
	// Blocks lends the contents, on another goroutine. It may be nil if the piece was in the last checkpoint.
	Blocks iter.Seq[[]byte]
}

// Member is one worker's access to a folder.
type Member struct {
	folder
	ticket  Ticket
	worker  int
	decoder *zstd.Decoder
	encoder *zstd.Encoder
	saved   map[uint64]Extent // the pieces of the last checkpoint, by ID
}

// Join returns a worker's access to the run that a ticket describes. The piece at Extents[i] has the ID i+1.
func Join(s *Store, t Ticket, worker int) *Member {
	m := &Member{folder{s.options}, t, worker, newDecoder(), newEncoder(), map[uint64]Extent{}}
	for i, e := range t.Extents {
		m.saved[uint64(i+1)] = e
	}
	return m
}

// CheckShared fails unless this process sees the folder that the leader has claimed.
func (m *Member) CheckShared() error {
	if found, err := readDocument[job](m.folder, jobName); err != nil || found.ID != m.ticket.Job {
		return fmt.Errorf("%s is not the folder that process 0 has; all processes must share one", m.Dir)
	}
	return nil
}

// Read lends each block of a piece to use.
func (m *Member) Read(e Extent, use func([]byte) error) error { return m.readBlocks(e, m.decoder, use) }

// Past returns the entries that were logged after the checkpoint, in order of epoch.
func (m *Member) Past() (entries []Entry, _ error) {
	for _, segment := range m.ticket.Segments {
		s, err := m.scan(m.ticket.Job, segment.Number, segment.Size)
		if err != nil {
			return nil, err
		}
		if s.Size != segment.Size {
			return nil, m.damaged(segmentName(s.Number), "%d of its %d bytes are sound", s.Size, segment.Size)
		}
		for _, frame := range s.frames {
			if entries, err = appendEntries(entries, frame, m.decoder); err != nil {
				return nil, m.damaged(segmentName(s.Number), "%v", err)
			}
		}
	}
	return entries, nil
}

// Write makes the worker's part of a checkpoint last, and returns its places in order. It may run beside the other methods.
func (m *Member) Write(ctx context.Context, pieces []Piece) (extents []Extent, err error) {
	sparse := m.sparsePacks(pieces)
	pack, saved := &packWriter{folder: m.folder}, map[uint64]Extent{}
	for _, p := range pieces {
		e, found := m.saved[p.ID]
		if old := e; !found || sparse[e.File] {
			e, err = pack.add(func() error {
				if p.Blocks == nil {
					return m.copyExtent(pack, old)
				}
				return pack.compress(ctx, m.encoder, p.Blocks)
			})
		}
		if err != nil {
			break
		}
		if e.State, e.Worker = p.State, m.worker; p.ID != 0 {
			saved[p.ID] = e
		}
		extents = append(extents, e)
	}
	m.saved = saved
	return extents, pack.finish(err)
}

// sparsePacks returns those of which less than half is still needed. Moving that out bounds the folder's size.
func (m *Member) sparsePacks(pieces []Piece) map[string]bool {
	needed, sparse := map[string]int64{}, map[string]bool{}
	for _, p := range pieces {
		if e, found := m.saved[p.ID]; found {
			needed[e.File] += e.Size
		}
	}
	for name := range needed {
		sparse[name] = true // Also if it is lost.
		if file, err := m.openPack(name); err == nil {
			size, err := file.Size()
			sparse[name] = err != nil || size > 2*needed[name]
			disk.Discard(file)
		}
	}
	return sparse
}
