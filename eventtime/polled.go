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
	reader     *Reader
	intake     *intake[T]
	letters    sender[BadRecord]
	held       []*timely.CapabilitySet
	buffer     []T
	provenance *timely.Provenance
	// merge is the pacer's view of the whole source, as of the last complete epoch.
	merge        *watermarkMerge
	acknowledger *acknowledger[T] // nil unless the source has Acknowledge

	// mine is this worker's open partitions. Those with an index below known have been opened, by whichever worker owns them.
	mine  []*partition[T]
	known int
	// growing says that the origin may gain partitions, or has yet to be asked.
	growing   bool
	discovery discovery

	journal *timely.Journal[reading]
	// saved has the partitions that have ended, and those of a checkpoint until they are opened.
	saved map[int]savedPartition
	// tallies has those of this worker's partitions, even if they have ended. Resume has been called for the first resumed.
	tallies map[int]*tally[T]
	resumed int
}

// discovery is the number of partitions that the origin last reported. The task writes count, so the worker may read it only while that is not busy.
type discovery struct {
	task  *timely.Errand
	asked time.Time
	count int
}

type partition[T any] struct {
	Partition[T]
	index int
	watermarkGenerator
	*tally[T]
	// name is that of the partition, and prefix that of its records' places unless it is [Located].
	name, prefix string
	// cause is what last moved the watermark.
	cause string
	// logged is the watermark in the last reading that has been replayed, or else in the checkpoint.
	logged int64
	// emptySince is when the latest run of empty polls began, if the last poll was one.
	emptySince  time.Time
	beatAt      time.Time // the time of the last heartbeat
	empty, idle bool
	ended       bool
	// lastPosition is its position after the last poll of a durable run.
	lastPosition []byte
	reported     report
}

// advance raises the watermark for a reason other than a record.
func (p *partition[T]) advance(watermark int64, cause string) {
	if watermark > p.watermark {
		p.watermark, p.cause = watermark, cause
	}
}

func newPolled[T any](r *Reader, source Source[T]) *polled[T] {
	op := r.operator
	s := &polled[T]{Source: source, reader: r, intake: newIntake(op, source.Policy), saved: map[int]savedPartition{}, tallies: map[int]*tally[T]{}}
	s.provenance = r.scope.Dataflow().Provenance()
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
	s.discovery.task, s.growing = op.NewErrand(), true
	s.keep()
	s.holdAt(r.epoch)
	return s
}

func (s *polled[T]) fail(p int, err error) {
	s.reader.operator.Fail(fmt.Errorf("%s: %w", s.nameOf(p), err))
}

func (s *polled[T]) nameOf(p int) string { return fmt.Sprintf("partition %d of %s", p, s.Name) }

func (s *polled[T]) start() {
	op := s.reader.operator
	var err error
	s.discovery.count, s.growing, err = s.From.Partitions(op.Context())
	if err != nil {
		op.Fail(fmt.Errorf("%s: %w", s.Name, err))
	}
	if s.discovery.count < 1 && !s.growing {
		op.Fail(fmt.Errorf("%s has no partitions", s.Name))
	}
	s.buffer, s.discovery.asked = make([]T, cmp.Or(s.Batch, 4096)), time.Now()
	s.repeatAcknowledgements()
	s.openBefore(s.discovery.count)
	for i, p := range s.saved {
		if !p.Ended {
			s.fail(i, fmt.Errorf("%w: the partition is gone", ErrChanged))
		}
	}
}

// discover opens the partitions that the origin has gained, and every few seconds asks it for their number again.
func (s *polled[T]) discover() {
	const interval = 2 * time.Second
	if !s.growing || s.discovery.task.Busy() {
		return
	}
	s.openBefore(s.discovery.count)
	if time.Since(s.discovery.asked) >= interval {
		s.discovery.asked = time.Now()
		s.discovery.task.Start(func(ctx context.Context) error {
			count, _, err := s.From.Partitions(ctx)
			if err == nil {
				s.discovery.count = count
			}
			return nil // If the outage lasts, the open partitions will report it.
		})
	}
}

// openBefore opens this worker's partitions whose indexes are below count, each at its position in the checkpoint.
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
		p := &partition[T]{Partition: opened, index: s.known, tally: s.tallyOf(s.known), name: s.nameOf(s.known)}
		p.prefix, p.watermark = p.name+", index ", Beginning
		if slice, ok := opened.(*slicePartition[T]); ok { // A checkpoint of format 1 has its position, and no tally.
			p.count = int64(slice.next)
		}
		s.mine = append(s.mine, p)
		if found {
			p.watermarkGenerator = saved.Generator
			delete(s.saved, s.known)
		}
		p.logged = p.watermark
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
	s.resume()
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
		last, moved := &p.reported, s.addPosition(p, &note)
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

// flush sends what the epoch has gathered, and closes the partitions that have ended.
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

// read polls a partition until it has filled the epoch's batch or has no more, and then decides whether it is idle.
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
		p.advance(s.Heartbeat(r.now), "a heartbeat in "+p.name)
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
		s.resume() // A replay may have ended every partition, so that there is no poll.
	}
	for _, held := range s.held {
		held.Replace(still)
	}
	return open
}
