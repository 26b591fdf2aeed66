package eventtime

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/gyre-dataflow/gyre/timely"
)

// Source is some partitions, and how to read them.
type Source[T any] struct {
	Policy[T]
	// Name appears in errors.
	Name string
	// Partitions has the same length on every worker. Partition i is called only on worker i modulo their number.
	Partitions []Partition[T]
	// Batch is the most records that a partition gives in an epoch; 0 means 4,096.
	Batch int
	// IdleAfter, unless 0, is how long a partition may be found empty before its watermark stops holding others back.
	// One that is not being read, because the dataflow is behind or it is paused, does not become idle.
	IdleAfter time.Duration
	// Heartbeat, if not nil, returns the watermark of a partition that is found empty at a processing time.
	Heartbeat func(now time.Time) int64
	// MaxLead, unless 0, pauses a partition while its watermark is more than this far ahead of the least in its reader
	// and domain. That bounds the state that waits for the slowest.
	MaxLead int64
}

// Read returns the events of a source, and the records whose times cannot be true. A partition is read only as
// fast as the dataflow takes its events.
func Read[T any](r *Reader, source Source[T]) (*Stream[T], *Refusals[T]) {
	source.check(r.scope)
	requireNotNegative("the batch", source.Batch)
	requireNotNegative("IdleAfter", source.IdleAfter)
	requireNotNegative("MaxLead", source.MaxLead)
	source.Name = cmp.Or(source.Name, "a source")
	if len(source.Partitions) == 0 {
		r.operator.Fail(fmt.Errorf("%s has no partitions", source.Name))
	}
	s := &polled[T]{Source: source, reader: r, intake: newIntake(r.operator, source.Policy)}
	s.held = s.intake.capabilities()
	for w, i := r.scope.Worker(), r.scope.Worker().Index(); i < len(source.Partitions); i += w.Peers() {
		if source.Partitions[i] == nil {
			r.operator.Fail(fmt.Errorf("partition %d of %s is nil", i, source.Name))
		}
		s.mine = append(s.mine, &partition{index: i, gauge: gauge{watermark: Beginning}, reported: report{mark: unknown}})
	}
	s.holdAt(0)
	events, refusals := s.intake.streams(r.pacer.add(timely.Broadcast(s.intake.reports.out.Stream()), len(source.Partitions), source.Domain))
	events.onlyAdds = true
	r.add(s, source.MaxLead > 0)
	return events, refusals
}

// polled is one worker's share of a source.
type polled[T any] struct {
	Source[T]
	reader *Reader
	intake *intake[T]
	held   []*timely.CapabilitySet
	mine   []*partition // those that have not ended
	buffer []T
}

type partition struct {
	index int
	gauge
	// emptySince is when the latest run of empty polls began, if the last poll was one.
	emptySince  time.Time
	empty, idle bool
	ended       bool
	reported    report
}

func (s *polled[T]) poll(epoch uint64, now time.Time, tick bool) (sent bool) {
	s.intake.begin(epoch, now)
	limit := End
	if s.MaxLead > 0 {
		limit = after(s.reader.pacer.watermarkOf(s.Domain), s.MaxLead)
	}
	for _, p := range s.mine {
		n := 0
		if p.watermark <= limit || p.idle {
			n = s.read(p, now)
		} else {
			p.empty = false
		}
		if n > 0 || tick || p.ended || p.watermark != p.reported.watermark || p.idle != p.reported.idle {
			sent, p.reported = true, report{p.index, mark{p.watermark, now.UnixNano()}, p.idle}
			if s.intake.reports.add(p.reported); p.ended {
				s.intake.reports.add(report{input: p.index, mark: mark{End, Beginning}})
			}
		}
	}
	s.intake.flush()
	s.mine = slices.DeleteFunc(s.mine, func(p *partition) bool { return p.ended })
	return sent
}

// read polls a partition, and returns how many records it had.
func (s *polled[T]) read(p *partition, now time.Time) int {
	if s.buffer == nil {
		s.buffer = make([]T, cmp.Or(s.Batch, 4096))
	}
	n, err := s.Partitions[p.index](s.buffer)
	if n < 0 || n > len(s.buffer) {
		err = fmt.Errorf("it claims %d records, with room for %d", n, len(s.buffer))
	}
	if p.ended = errors.Is(err, io.EOF); err != nil && !p.ended {
		s.reader.operator.Fail(fmt.Errorf("partition %d of %s: %w", p.index, s.Name, err))
	}
	for i := range n {
		s.intake.take(&p.gauge, &s.buffer[i], +1)
	}
	clear(s.buffer[:n])
	if !p.empty {
		p.emptySince = now
	}
	p.empty = n == 0
	if p.idle = p.empty && s.IdleAfter > 0 && now.Sub(p.emptySince) >= s.IdleAfter; p.empty && s.Heartbeat != nil {
		p.raise(s.Heartbeat(now))
	}
	s.reader.valve.Sent(s.intake.epoch.Epoch(), n)
	return n
}

func (s *polled[T]) holdAt(epoch uint64) (open bool) {
	var still timely.Frontier
	if len(s.mine) > 0 {
		still = timely.Frontier{{epoch}}
	}
	for _, held := range s.held {
		held.Replace(still)
	}
	return len(s.mine) > 0
}
