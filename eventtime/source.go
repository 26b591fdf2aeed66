package eventtime

import (
	"cmp"
	"fmt"
	"time"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/timely"
)

// Source is an origin, and how to read it.
type Source[T any] struct {
	Policy[T]
	// Name appears in errors, and in the places of records that have no file or topic.
	Name string
	// From is required.
	From Origin[T]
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
	// Acknowledge, if not nil, tells a producer what it need not send again: a partition's records up to last will survive a crash. It is
	// called in order, on the partition's worker, once they are in the log, and should not block. A run that resumes repeats the last call,
	// unless the partition is [Replayable]. In a run that is not durable, records are acknowledged as they are read.
	Acknowledge func(partition int, last T)
	// Resume, if not nil, tells a producer where to go on: the job has that many of a partition's records, bad ones included. It is called once
	// in each run, on the partition's worker, after any repeated acknowledgements and before the partition is read. It should not block.
	Resume func(partition int, safe int64)
	// DeadLetters, if not nil, is given the bad records, while the dataflow is being built. Otherwise the first fails the run, unless it has been set aside.
	DeadLetters func(*differential.Collection[BadRecord])
}

// Read returns the events of a source, and the records whose times cannot be true. A partition is read only as
// fast as the dataflow takes its events.
func Read[T any](r *Reader, source Source[T]) (*Stream[T], *Refusals[T]) {
	source.check(r.scope)
	requireNotNegative("the batch", source.Batch)
	requireNotNegative("IdleAfter", source.IdleAfter)
	requireNotNegative("MaxLead", source.MaxLead)
	source.Name = r.roster.uniqueName(cmp.Or(source.Name, "a source"))
	if source.From == nil {
		r.operator.Fail(fmt.Errorf("%s has no origin: set From", source.Name))
	}
	s := newPolled(r, source)
	merge, marks := r.pacer.addSource(timely.Broadcast(s.intake.reports.out.Stream()), source.Domain)
	s.merge, r.roster.merges = merge, append(r.roster.merges, merge)
	events, refusals := s.intake.streams(marks)
	events.onlyAdds = true
	r.add(s, source.MaxLead > 0)
	if source.DeadLetters != nil {
		source.DeadLetters(differential.FromStream(s.letters.out.Stream()))
	}
	return events, refusals
}
