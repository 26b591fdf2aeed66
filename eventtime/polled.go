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
	// merge is the pacer's view of the whole source, as of the last complete epoch.
	merge        *watermarkMerge
	acknowledger *acknowledger[T] // nil unless the source has Acknowledge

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
	watermarkGenerator
	// cause is what last moved the watermark, and place names the partition in it.
	cause, place string
	// emptySince is when the latest run of empty polls began, if the last poll was one.
	emptySince  time.Time
	beatAt      time.Time // the time of the last heartbeat
	empty, idle bool
	ended       bool
	// located is its position after the last poll of a durable run.
	located  []byte
	reported report
}

// advance raises the watermark for a reason other than a record.
func (p *partition[T]) advance(watermark int64, cause string) {
	if watermark > p.watermark {
		p.watermark, p.cause = watermark, cause
	}
}

func newPolled[T any](r *Reader, source Source[T]) *polled[T] {
	op := r.operator
	s := &polled[T]{Source: source, reader: r, intake: newIntake(op, source.Policy), saved: map[int]savedPartition{}}
	if source.Acknowledge != nil {
		s.acknowledger = newAcknowledger(r.scope, source.Acknowledge)
	}
	s.held = s.intake.capabilities()
	if source.DeadLetters != nil {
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
	s.openBefore(s.census.count)
	if time.Since(s.census.asked) >= interval {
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
			err = errors.Join(requireEnd(opened), opened.Close())
		}
		if err != nil {
			s.fail(s.known, err)
		} else if saved.Ended {
			continue
		}
		p := &partition[T]{Partition: opened, index: s.known, place: fmt.Sprintf(" in partition %d of %s", s.known, s.Name)}
		p.watermark = Beginning
		s.mine = append(s.mine, p)
		if found {
			p.watermarkGenerator = saved.Gauge
			delete(s.saved, s.known)
		}
	}
}

// requireEnd checks a partition that an earlier run read to its end. That completed every window, so further records could only be lost.
func requireEnd[T any](p Partition[T]) error {
	n, err := p.Read(make([]T, 1))
	if _, bad := errors.AsType[*BadRecord](err); n > 0 || bad {
		return fmt.Errorf("%w: it has grown since an earlier run read it to its end; such an input needs an origin that never ends, as GrowingFiles is", ErrChanged)
	}
	if errors.Is(err, io.EOF) || errors.Is(err, ErrPending) {
		return nil
	}
	return err
}

func (s *polled[T]) poll(r *round) {
	s.discover()
	s.intake.begin(r.epoch, r.now)
	limit := End
	if s.MaxLead > 0 {
		slowest, _ := domainWatermark(s.reader.pacer.merges, s.Domain)
		limit = after(slowest, s.MaxLead)
	}
	lead, cause := s.leadToFollow()
	for _, p := range s.mine {
		var note reading
		if p.watermark <= limit || p.idle {
			s.read(p, r, &note)
		} else {
			p.empty = false
		}
		if p.idle {
			p.advance(lead, cause)
		}
		r.took = r.took || note.Count > 0
		last, moved := &p.reported, s.locate(p, &note)
		if note.Count > 0 || moved || r.tick || p.ended || p.watermark != last.watermark || p.idle != last.idle || s.known != last.inputs {
			r.sent = true
			s.report(p, report{p.index, s.known, mark{p.watermark, r.now.UnixNano()}, p.idle})
			s.note(p, note)
		}
	}
	s.flush()
}

// leadToFollow returns the watermark of the domain if the source is wholly idle and behind that, and otherwise Beginning. The pacer keeps
// such a source level with those of its own reader, but cannot wait for the epochs of others, which may be made from this one's events.
func (s *polled[T]) leadToFollow() (watermark int64, cause string) {
	if s.IdleAfter == 0 {
		return Beginning, ""
	}
	own, _ := domainWatermark(s.reader.pacer.merges, s.Domain)
	watermark, cause = domainWatermark(s.reader.roster.merges, s.Domain)
	if _, asleep := s.merge.least(); !asleep || watermark <= max(own, s.merge.sent.watermark) {
		return Beginning, ""
	}
	return watermark, cause
}

func (s *polled[T]) report(p *partition[T], r report) {
	p.reported = r
	s.intake.reports.add(tracedReport{r, p.cause})
	if p.ended {
		s.intake.reports.add(endOf(p.index))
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
func (s *polled[T]) read(p *partition[T], r *round, note *reading) {
	var err error
	for bad := true; bad && note.Count < len(s.buffer); {
		bad, err = s.draw(p, p.Read, len(s.buffer)-note.Count, note)
	}
	pending := errors.Is(err, ErrPending)
	p.ended = errors.Is(err, io.EOF)
	if err != nil && !p.ended && !pending {
		s.fail(p.index, err)
	}
	if !p.empty || r.now.Before(p.emptySince) {
		p.emptySince = r.now
	}
	p.empty = note.Count == 0 && !pending
	p.idle = p.empty && s.IdleAfter > 0 && (p.idle || r.now.Sub(p.emptySince) >= s.IdleAfter)
	if p.empty && s.Heartbeat != nil && r.now.Sub(p.beatAt).Abs() >= r.pause {
		p.beatAt = r.now
		p.advance(s.Heartbeat(r.now), "a heartbeat"+p.place)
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
	for _, letter := range letters {
		s.letters.add(letter)
	}
	if len(records) == 0 {
		return
	}
	mover := -1
	for i := range records {
		old := p.watermark
		s.intake.take(&p.watermarkGenerator, &records[i], +1)
		if p.watermark > old {
			mover = i
		}
	}
	if mover >= 0 {
		p.cause = s.intake.causeOf(&records[mover]) + p.place
	}
	epoch := s.intake.epoch.Epoch()
	s.reader.valve.Sent(epoch, len(records))
	if s.acknowledger != nil {
		s.acknowledger.add(epoch, p.index, records[len(records)-1])
	}
}

func (s *polled[T]) holdAt(epoch uint64) (open bool) {
	var still timely.Frontier
	open = len(s.mine) > 0 || s.growing
	if open {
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
