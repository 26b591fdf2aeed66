package eventtime

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/gyre-dataflow/gyre/timely"
)

// polled is one worker's share of a source.
type polled[T any] struct {
	Source[T]
	reader  *Reader
	intake  *intake[T]
	letters sender[BadRecord]
	held    []*timely.CapabilitySet
	buffer  []T

	// mine is this worker's partitions among the first known, less those that have ended.
	mine  []*partition[T]
	known int
	// growing says that more may come, or that the origin has yet to be asked.
	growing bool
	census  census

	journal *timely.Journal[reading]
	// saved has the partitions that have ended, and those of a checkpoint until they are opened.
	saved map[int]savedPartition
}

// census is the origin's last word on its partitions. The errand writes it.
type census struct {
	errand *timely.Errand
	asked  time.Time
	count  int
}

type partition[T any] struct {
	Partition[T]
	index int
	gauge
	// emptySince is when the latest run of empty polls began, if the last poll was one.
	emptySince  time.Time
	empty, idle bool
	ended       bool
	reported    report
}

func newPolled[T any](r *Reader, source Source[T]) *polled[T] {
	op := r.operator
	s := &polled[T]{Source: source, reader: r, intake: newIntake(op, source.Policy), saved: map[int]savedPartition{}}
	if s.held = s.intake.capabilities(); source.DeadLetters != nil {
		s.letters = newSender[BadRecord](op, &s.intake.epoch)
		s.held = append(s.held, s.letters.out.NewCapabilitySet())
	}
	op.OnRelease(func() {
		for _, p := range s.mine {
			_ = p.Close() // The run has failed or been dropped.
		}
	})
	s.census.errand, s.growing = op.NewErrand(), true
	s.keep()
	s.holdAt(r.epoch)
	return s
}

func (s *polled[T]) fail(p int, err error) {
	if _, placed := errors.AsType[*BadRecord](err); !placed {
		err = fmt.Errorf("partition %d of %s: %w", p, s.Name, err)
	}
	s.reader.operator.Fail(err)
}

func (s *polled[T]) start() {
	op := s.reader.operator
	var err error
	if s.census.count, s.growing, err = s.From.Partitions(op.Context()); err != nil {
		op.Fail(fmt.Errorf("%s: %w", s.Name, err))
	}
	if s.census.count < 1 && !s.growing {
		op.Fail(fmt.Errorf("%s has no partitions", s.Name))
	}
	s.buffer, s.census.asked = make([]T, cmp.Or(s.Batch, 4096)), time.Now()
	s.openBefore(s.census.count)
	for i, p := range s.saved {
		if !p.Ended {
			s.fail(i, fmt.Errorf("%w: the partition is gone", ErrChanged))
		}
	}
}

// discover opens the partitions that have come since it last looked.
func (s *polled[T]) discover() {
	const interval = 2 * time.Second
	if !s.growing || s.census.errand.Busy() {
		return
	}
	if s.openBefore(s.census.count); time.Since(s.census.asked) >= interval {
		s.census.asked = time.Now()
		s.census.errand.Start(func(ctx context.Context) error {
			if count, _, err := s.From.Partitions(ctx); err == nil {
				s.census.count = count
			}
			return nil // An outage that lasts is for the open partitions to report.
		})
	}
}

func (s *polled[T]) openBefore(count int) {
	for w := s.reader.scope.Worker(); s.known < count; s.known++ {
		saved, found := s.saved[s.known]
		if s.known%w.Peers() != w.Index() || saved.Ended && saved.Position == nil {
			continue
		}
		opened, err := s.From.Open(w.Context(), s.known, saved.Position)
		if err == nil && saved.Ended { // It was opened only to be checked.
			err = opened.Close()
		}
		if err != nil {
			s.fail(s.known, err)
		} else if saved.Ended {
			continue
		}
		p := &partition[T]{Partition: opened, index: s.known, gauge: gauge{watermark: Beginning}, reported: report{mark: unknown}}
		if s.mine = append(s.mine, p); found {
			p.gauge = saved.Gauge
			delete(s.saved, s.known)
		}
	}
}

func (s *polled[T]) poll(epoch uint64, now time.Time, tick bool) (sent bool) {
	s.discover()
	s.intake.begin(epoch, now)
	limit := End
	if s.MaxLead > 0 {
		limit = after(s.reader.pacer.watermarkOf(s.Domain), s.MaxLead)
	}
	for _, p := range s.mine {
		var note reading
		if p.watermark <= limit || p.idle {
			s.read(p, now, &note)
		} else {
			p.empty = false
		}
		if note.Count > 0 || tick || p.ended || p.watermark != p.reported.watermark || p.idle != p.reported.idle {
			sent = true
			s.report(p, report{p.index, s.known, mark{p.watermark, now.UnixNano()}, p.idle})
			s.note(p, note)
		}
	}
	s.flush()
	return sent
}

func (s *polled[T]) report(p *partition[T], r report) {
	p.reported = r
	if s.intake.reports.add(r); p.ended {
		s.intake.reports.add(report{input: p.index, mark: mark{End, Beginning}})
	}
}

func (s *polled[T]) flush() {
	s.intake.flush()
	s.letters.flush()
	for i := len(s.mine) - 1; i >= 0; i-- {
		if p := s.mine[i]; p.ended {
			s.mine, s.saved[p.index] = slices.Delete(s.mine, i, i+1), savedPartition{Index: p.index, Position: p.position(), Ended: true}
			if err := p.Close(); err != nil {
				s.fail(p.index, err)
			}
		}
	}
}

// read polls a partition.
func (s *polled[T]) read(p *partition[T], now time.Time, note *reading) {
	var err error
	for bad := true; bad && note.Count < len(s.buffer); {
		bad, err = s.draw(p, p.Read, len(s.buffer)-note.Count, note)
	}
	pending := errors.Is(err, ErrPending)
	if p.ended = errors.Is(err, io.EOF); err != nil && !p.ended && !pending {
		s.fail(p.index, err)
	}
	if !p.empty {
		p.emptySince = now
	}
	p.empty = note.Count == 0 && !pending
	if p.idle = p.empty && s.IdleAfter > 0 && now.Sub(p.emptySince) >= s.IdleAfter; p.empty && s.Heartbeat != nil {
		p.raise(s.Heartbeat(now))
	}
}

// draw takes in the records of one call of read. It reports whether they ended with a dead letter.
func (s *polled[T]) draw(p *partition[T], read func([]T) (int, error), most int, note *reading) (bad bool, err error) {
	n, err := read(s.buffer[:most])
	if n < 0 || n > most {
		return false, fmt.Errorf("it claims %d records, with room for %d", n, most)
	}
	var letters []BadRecord
	if letter, ok := errors.AsType[*BadRecord](err); ok && s.DeadLetters != nil {
		letters, err = append(letters, *letter), nil
	}
	s.take(p, s.buffer[:n], letters)
	s.include(note, p, s.buffer[:n], letters)
	clear(s.buffer[:n])
	return len(letters) > 0, err
}

func (s *polled[T]) take(p *partition[T], records []T, letters []BadRecord) {
	for i := range records {
		s.intake.take(&p.gauge, &records[i], +1)
	}
	for _, letter := range letters {
		s.letters.add(letter)
	}
	s.reader.valve.Sent(s.intake.epoch.Epoch(), len(records))
}

func (s *polled[T]) holdAt(epoch uint64) (open bool) {
	var still timely.Frontier
	if open = len(s.mine) > 0 || s.growing; open {
		still = timely.Frontier{{epoch}}
		s.journal.AdvanceTo(epoch)
	} else {
		s.journal.Close()
	}
	for _, held := range s.held {
		held.Replace(still)
	}
	return open
}
