package eventtime

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/gyre-dataflow/gyre/internal/checkpoint/state"
	"github.com/gyre-dataflow/gyre/internal/wire"
	"github.com/gyre-dataflow/gyre/timely"
)

// This file has what a source logs and saves, and how it repeats the logged epochs after a crash.

// reading is what a partition gave in an epoch, as it is logged.
type reading struct {
	Report report
	Ended  bool
	// Count includes bad records.
	Count int
	// A replayable partition has a position, and any other its records: a list for each batch, which the letter of the same index follows.
	Position []byte
	Records  []byte
	Letters  []BadRecord
}

type savedPartition struct {
	Index     int
	Generator watermarkGenerator
	Position  []byte
	Ended     bool
}

func (s *polled[T]) keep() {
	op := s.reader.operator
	s.journal = timely.NewJournal[reading](op)
	state.List(op, func(p savedPartition) uint64 { return uint64(p.Index) }, func() []savedPartition {
		all := slices.Collect(maps.Values(s.saved))
		for _, p := range s.mine {
			all = append(all, savedPartition{Index: p.index, Generator: p.watermarkGenerator, Position: p.position()})
		}
		return all
	}, func(p savedPartition) { s.saved[p.Index] = p })
	state.AddSetting(op, s.settings())
	s.keepTallies()
}

func (p *partition[T]) position() []byte {
	if r, ok := p.Partition.(Replayable[T]); ok {
		return r.Position()
	}
	return nil
}

// include adds a batch to an epoch's reading. The log has each record as its partition gave it, so that a replay judges it afresh.
func (s *polled[T]) include(note *reading, p *partition[T], b batch[T]) {
	note.Count += b.len()
	if s.journal == nil || p.isReplayable() || b.len() == 0 {
		return
	}
	note.Records = state.Append(note.Records, b.records...)
	if b.bad != nil {
		note.Letters = append(note.Letters, *b.bad)
	}
}

func (p *partition[T]) isReplayable() bool {
	_, ok := p.Partition.(Replayable[T])
	return ok
}

// addPosition gives a reading its position, and reports whether that has moved since the last poll. It can do so
// with no record, as over a topic's aborted ones, and a later run must not need what was passed.
func (s *polled[T]) addPosition(p *partition[T], note *reading) (moved bool) {
	if s.journal == nil {
		return false
	}
	note.Position = p.position()
	moved = p.lastPosition != nil && !bytes.Equal(note.Position, p.lastPosition)
	p.lastPosition = note.Position
	return moved
}

// note logs a reading that has just been reported.
func (s *polled[T]) note(p *partition[T], note reading) {
	if s.journal != nil {
		note.Report, note.Ended = p.reported, p.ended
		s.journal.Note(s.intake.epoch.Epoch(), note)
	}
}

func (s *polled[T]) nextLogged() uint64 { return s.journal.Next() }

func (s *polled[T]) replay(epoch uint64) {
	w := s.reader.scope.Worker()
	for _, note := range s.journal.Recall(epoch) {
		index := note.Report.input
		if index%w.Peers() != w.Index() {
			continue
		}
		i := slices.IndexFunc(s.mine, func(p *partition[T]) bool { return p.index == index })
		if i < 0 {
			s.fail(index, fmt.Errorf("%w: the partition is gone", ErrChanged))
		}
		p := s.mine[i]
		s.intake.begin(epoch, time.Unix(0, note.Report.clock))
		if err := s.repeat(p, &note); err != nil {
			s.fail(index, err)
		}
		if note.Ended && note.Position != nil {
			if err := requireEnd(p.Partition); err != nil {
				s.fail(index, err)
			}
		}
		p.idle, p.ended = note.Report.idle, note.Ended
		note.Report.watermark = p.repeatWatermark(&note)
		s.report(p, note.Report)
	}
	s.flush()
}

// repeatWatermark returns the watermark after a reading whose records have been taken in again. What records did to it is computed
// afresh, since one may have been set aside or the policy mended. Only the log knows what moved it in a poll that found none.
func (p *partition[T]) repeatWatermark(note *reading) int64 {
	if note.Count == 0 && note.Report.watermark != p.logged {
		p.advance(note.Report.watermark, "a heartbeat or another source")
	}
	p.logged = note.Report.watermark
	return p.watermark
}

// repeatLogged takes in the records that a reading holds.
func (s *polled[T]) repeatLogged(p *partition[T], note *reading) error {
	r := wire.NewReader(note.Records)
	for i := 0; r.Len() > 0 || i < len(note.Letters); i++ {
		var b batch[T]
		if r.Len() > 0 {
			b.records = state.Read[T](r)
		}
		if r.Err() != nil {
			break
		}
		if i < len(note.Letters) {
			b.bad = &note.Letters[i]
		}
		s.take(p, b)
	}
	return r.Finish()
}

// repeat takes in the records of a reading again.
func (s *polled[T]) repeat(p *partition[T], note *reading) error {
	replayable, ok := p.Partition.(Replayable[T])
	if ok != (note.Position != nil) {
		return fmt.Errorf("%w: it is of another kind", ErrChanged)
	}
	if !ok {
		return s.repeatLogged(p, note)
	}
	reread := func(dst []T) (int, error) { return replayable.Reread(s.reader.operator.Context(), dst, note.Position) }
	var again reading
	var err error
	for err == nil {
		_, err = s.draw(p, reread, len(s.buffer), &again)
	}
	switch {
	case !errors.Is(err, io.EOF):
		return err
	case again.Count != note.Count:
		return fmt.Errorf("%w: %d records stand where there were %d", ErrChanged, again.Count, note.Count)
	}
	return nil
}
