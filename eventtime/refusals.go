package eventtime

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/timely"
)

// ErrRefused is the cause of a failure if an operator refuses an event, and the program has made no use of its [Refusals].
var ErrRefused = errors.New("an event was refused")

// Refusals is the side output of an operator: the events of one input that it could not take. Unless the program calls one of
// its methods, the first such event fails the run with [ErrRefused]. Otherwise [timely.Usage] counts them too.
type Refusals[T any] struct {
	received, refused *timely.Stream[change[T]]
	// claimed is shared with the operator, and says that the program has provided for refusals.
	claimed *bool
}

// Drop lets the run go on without the refused events.
func (r *Refusals[T]) Drop() { *r.claimed = true }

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
	*r.claimed = true
	return collect(fuse(r.refused, "Refusals", withTime[T]))
}

// Verdicts returns the counters, as a collection with a copy of a verdict for each event that was added or removed.
func (r *Refusals[T]) Verdicts() *differential.Collection[Verdict] {
	*r.claimed = true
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
	count   int64
	claimed bool
}

func newRefuser[T any](op *timely.Operator, time *timely.Time) *refuser[T] {
	r := &refuser[T]{sender: newSender[change[T]](op, time)}
	op.OnUsage(func(u *timely.Usage) { u.Refused += int(r.count) })
	return r
}

// refuse fails the run unless the refusals are claimed. It calls explain only then.
func (r *refuser[T]) refuse(c change[T], explain func() string) {
	if !r.claimed {
		r.out.Operator().Fail(refusalError(describe(new(c.Record), c.At), c.diff, explain()))
	}
	r.divert(c)
}

// divert sends a change to the side output, claimed or not.
func (r *refuser[T]) divert(c change[T]) {
	r.count += c.copies()
	r.add(c)
}

func refusalError(what string, diff int64, reason string) error {
	if diff < 0 {
		what = "the removal of " + what
	}
	return fmt.Errorf("%w: %s %s; to go on without such events, call Events or Drop on the operator's refusals", ErrRefused, what, reason)
}

// tooLate explains a refusal by a watermark.
func tooLate(watermark, lateness int64, cause string) string {
	if watermark == End {
		return "came after " + cmp.Or(cause, "the end of the input") + " had ended the stream"
	}
	cause = cmp.Or(cause, "an earlier event, which is no longer known,")
	return fmt.Sprintf("is too late for a lateness of %d, since %s moved the watermark to %d", lateness, cause, watermark)
}
