package eventtime

import (
	"fmt"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/internal/fault"
	"github.com/gyre-dataflow/gyre/internal/record"
	"github.com/gyre-dataflow/gyre/timely"
)

// Effect is what a record of a [Sequence] does to a collection: the count of Record is greater by Diff from time At, which must not be before the
// record's own. That lasts for Length, or for ever if it is 0.
type Effect[U any] struct {
	Record           U
	Diff, At, Length int64
}

// effectSpan is an effect's record, and its ticks.
type effectSpan[U any] struct {
	record U
	ticks  Window
}

// Scope returns the scope of the sequence's collections, which is a [Timeline]'s. It counts the steps in its own way, so its last coordinate is
// best left to [Sequence.Counter] and [Revisions].
func (q *Sequence[T]) Scope() *timely.Scope {
	if q.timeline == nil {
		q.timeline = NewTimeline(q.scope, 1)
	}
	return q.timeline.scope
}

// Counter returns what [differential.Collection.EnterAt] needs to bring a record into the sequence's scope at a time after −2^62.
func (q *Sequence[T]) Counter(time int64) uint64 { return uint64(q.scale.tick(time) - Beginning) }

// Effects returns the collection, in the sequence's scope, that has the effect of each record. The slices in an effect are copied. It costs what [During] does.
func Effects[T, U any](q *Sequence[T], effect func(*T) Effect[U]) *differential.Collection[U] {
	marks := timely.Unary(q.cuts, nil, "Sequence", watermarksOfCuts)
	// A revision that has been completed can be taken up again, one tick behind the watermark.
	events := &Stream[T]{changes: q.events.out.Stream(), pace: pace{marks: marks, lateness: after(q.scale.ticksIn(q.feed.Lateness), 1)}}
	detacher := detacherOf[change[effectSpan[U]]]()
	spans := derive(events, "Effects", func(out []change[effectSpan[U]], c *change[T]) []change[effectSpan[U]] {
		e := effect(&c.Record)
		if e.Diff == 0 {
			return out
		}
		out = append(out, change[effectSpan[U]]{Event[effectSpan[U]]{c.At, effectSpan[U]{e.Record, q.ticksOf(e.At, e.Length, c.At)}}, e.Diff})
		record.DetachLast(detacher, out)
		return out
	})
	q.Scope()
	return filterTemporally(q.timeline, spans, func(c *change[effectSpan[U]]) (*U, Window) { return &c.Record.record, c.Record.ticks }).changes
}

// ticksOf returns those of an effect whose record has a tick, and tells the pace when it next changes a collection.
func (q *Sequence[T]) ticksOf(at, length, own int64) Window {
	if length < 0 || at <= -mostTime || q.scale.tick(at) < own {
		fault.Raise(fmt.Errorf("an effect cannot start at %d and last for %d: that is before its record, or less than nothing", at, length))
	}
	w := Window{q.scale.tick(at), End}
	next := w.Start
	if length > 0 {
		w.End = q.scale.tickAfter(at, length)
		next = w.End
	}
	if n := len(q.expiries); q.pace != nil && next > own && next != End && (n == 0 || next > q.expiries[n-1]) {
		q.expiries = append(q.expiries, next)
	}
	return w
}

// watermarksOfCuts gives a mark for each cut that is further on than all before it.
func watermarksOfCuts(in *timely.Inlet[cut], out *timely.Outlet[tracedMark]) func() {
	last := Beginning
	timely.Keep(in.Operator(), &last)
	return func() {
		for stamp, cuts := range in.Messages() {
			if cuts[0].until > last {
				last = cuts[0].until
				out.SendAt(stamp.Time(), tracedMark{mark: mark{last, Beginning}})
			}
		}
	}
}
