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

// This file is how a source survives a crash.

// reading is what a partition gave in an epoch, as it is logged.
type reading struct {
	Report report
	Ended  bool
	// Count includes dead letters.
	Count int
	// A replayable partition has a position, and any other its records.
	Position []byte
	Records  []byte
	Letters  []BadRecord
}

type savedPartition struct {
	Index    int
	Gauge    watermarkGenerator
	Position []byte
	Ended    bool
}

func (s *polled[T]) keep() {
	op := s.reader.operator
	s.journal = timely.NewJournal[reading](op)
	state.List(op, func(p savedPartition) uint64 { return uint64(p.Index) }, func() []savedPartition {
		all := slices.Collect(maps.Values(s.saved))
		for _, p := range s.mine {
			all = append(all, savedPartition{Index: p.index, Gauge: p.watermarkGenerator, Position: p.position()})
		}
		return all
	}, func(p savedPartition) { s.saved[p.Index] = p })
	state.AddSetting(op, s.settings())
}

func (p *partition[T]) position() []byte {
	if r, ok := p.Partition.(Replayable[T]); ok {
		return r.Position()
	}
	return nil
}

// include adds some of an epoch's records to its reading.
func (s *polled[T]) include(note *reading, p *partition[T], records []T, letters []BadRecord) {
	note.Count += len(records) + len(letters)
	if _, replayable := p.Partition.(Replayable[T]); s.journal == nil || replayable {
		return
	}
	note.Letters = append(note.Letters, letters...)
	if len(records) > 0 {
		note.Records = state.Append(note.Records, records...)
	}
}

// locate gives a reading its position, and reports whether that has moved since the last poll. It can do so
// with no record, as over a topic's aborted ones, and a later run must not need what was passed.
func (s *polled[T]) locate(p *partition[T], note *reading) (moved bool) {
	if s.journal == nil {
		return false
	}
	note.Position = p.position()
	moved = p.located != nil && !bytes.Equal(note.Position, p.located)
	p.located = note.Position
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
		p.advance(note.Report.watermark, "a heartbeat or another source")
		p.idle, p.ended = note.Report.idle, note.Ended
		s.report(p, note.Report)
	}
	s.flush()
}

// repeat takes in the records of a reading again.
func (s *polled[T]) repeat(p *partition[T], note *reading) error {
	replayable, ok := p.Partition.(Replayable[T])
	if ok != (note.Position != nil) {
		return fmt.Errorf("%w: it is of another kind", ErrChanged)
	}
	if !ok {
		r := wire.NewReader(note.Records)
		for s.take(p, nil, note.Letters); r.Len() > 0; {
			s.take(p, state.Read[T](r), nil)
		}
		return r.Finish()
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
