package eventtime

import (
	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/timely"
)

// Refusals is the side output of an operator: the events of one input that it could not take. Whether or not
// it is used, [timely.Usage] counts them.
type Refusals[T any] struct {
	received, refused *timely.Stream[change[T]]
}

// Verdict is what an operator did with an event.
type Verdict uint8

// Every event that an operator receives has exactly one of these.
const (
	Accepted Verdict = iota
	Refused
)

func (v Verdict) String() string { return [...]string{"accepted", "refused"}[v] }

// Events returns the refused events, each in the epoch in which it came. A refused removal has a negative count.
func (r *Refusals[T]) Events() *differential.Collection[Event[T]] {
	return collect(fuse(r.refused, "Refusals", withTime[T]))
}

// Verdicts returns the counters, as a collection with a copy of a verdict for each event that was added or removed.
func (r *Refusals[T]) Verdicts() *differential.Collection[Verdict] {
	received, refused := countAs(r.received, Accepted, +1), countAs(r.refused, Refused, +1)
	return collect(received.Concat(countAs(r.refused, Accepted, -1), refused))
}

func countAs[T any](changes *timely.Stream[change[T]], v Verdict, sign int64) *timely.Stream[change[Verdict]] {
	total := []change[Verdict]{{Event: Event[Verdict]{Record: v}}}
	return timely.Fuse(changes, "Verdicts", func(_ timely.Stamp, in []change[T], emit func([]change[Verdict])) {
		total[0].diff = 0
		for i := range in {
			total[0].diff += sign * in[i].copies()
		}
		emit(total)
	})
}

func (c *change[T]) copies() int64 { return max(c.diff, -c.diff) }

// refuser is an operator's outlet for what it refuses.
type refuser[T any] struct {
	sender[change[T]]
	count int64
}

func newRefuser[T any](op *timely.Operator, time *timely.Time) *refuser[T] {
	r := &refuser[T]{sender: newSender[change[T]](op, time)}
	op.OnUsage(func(u *timely.Usage) { u.Refused += int(r.count) })
	return r
}

func (r *refuser[T]) refuse(c change[T]) {
	r.count += c.copies()
	r.add(c)
}
