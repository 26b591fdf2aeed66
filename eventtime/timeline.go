package eventtime

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/internal/checkpoint/state"
	"github.com/gyre-dataflow/gyre/internal/fault"
	"github.com/gyre-dataflow/gyre/internal/temporal"
	"github.com/gyre-dataflow/gyre/timely"
)

// Timeline is a scope whose last coordinate is event time. A collection in it has contents for each epoch and each
// event time: what held then, as far as was known in that epoch. Every differential operator and loop works there, and so
// corrects just the past answers that a late event changes.
//
// Its indexes forget the differences between times before the horizon. But a collection that enters by itself applies to all of
// time, and keeps them from doing so for as long as it can change. One that leaves has the contents of the latest time.
type Timeline struct {
	scope *timely.Scope
	step  int64
	paces []pace
	// read says that Changes has relied on there being no further inputs.
	read bool
}

// NewTimeline returns a timeline whose collections change only at multiples of step; other times round up.
// For times of two domains, make one timeline in the scope of another.
func NewTimeline(s *timely.Scope, step int64) *Timeline {
	requireLength("a timeline's step", step)
	return &Timeline{scope: s.Nest("Timeline"), step: step}
}

// Scope returns the scope of the timeline's collections.
func (tl *Timeline) Scope() *timely.Scope { return tl.scope }

// At returns the event time of an update in the timeline, or in a scope inside it. That of a collection that
// entered by itself is [Beginning].
func (tl *Timeline) At(t timely.Time) int64 { return int64(t[tl.scope.Coordinates()-1]) + Beginning }

func (tl *Timeline) time(epoch uint64, at int64) timely.Time {
	t := timely.Time{epoch}
	t[tl.scope.Coordinates()-1] = uint64(at - Beginning)
	return t
}

func (tl *Timeline) roundUp(t int64) int64 { return temporal.RoundDown(t+tl.step-1, tl.step, 0) }

// Recent is [During] for the width of time that starts with each event. With [End], records never expire.
func Recent[T any](tl *Timeline, s *Stream[T], width int64) (*differential.Collection[T], *Refusals[T]) {
	requireNotNegative("the width", width)
	return During(tl, s, func(e Event[T]) Window { return Window{e.At, after(e.At, width)} })
}

// During is a temporal filter: it returns the collection that has each event's record throughout the window that valid gives it.
// That must not start before the event. Each change enters the timeline when the watermark has passed its time, so only late events revise
// results, and it is stored until then. Events before the horizon are refused.
func During[T any](tl *Timeline, s *Stream[T], valid func(Event[T]) Window) (*differential.Collection[T], *Refusals[T]) {
	f := filterTemporally(tl, s, func(c *change[T]) (*T, Window) { return &c.Record, valid(c.Event) })
	refused := f.refuser.out.Stream()
	for refused.Scope().Parent() != nil {
		refused = refused.Leave()
	}
	return f.changes, &Refusals[T]{s.changes, refused, &f.refuser.claimed}
}

// filterTemporally is [During] for a function that also picks the part of each record that the collection has.
func filterTemporally[T, U any](tl *Timeline, s *Stream[T], valid func(*change[T]) (*U, Window)) *temporalFilter[T, U] {
	changes, marks := s.changes.Enter(tl.scope), s.marks.Enter(tl.scope)
	op := timely.NewOperator(tl.scope, "During")
	if tl.read {
		op.Fail(errors.New("a timeline cannot take a further stream after Changes"))
	}
	tl.paces = append(tl.paces, s.pace)
	if s.domain != tl.paces[0].domain {
		op.Fail(fmt.Errorf("a timeline of the domain %q cannot take a stream of %q", tl.paces[0].domain, s.domain))
	}
	f := &temporalFilter[T, U]{Timeline: tl, valid: valid, lateness: s.lateness, in: newFollower(timely.NewInlet(op, changes), marks)}
	f.out, f.refuser = newSender[differential.Update[U]](op, &f.stamp), newRefuser[T](op, &f.in.now.epoch)
	// Events arrive at the start of the timeline. Only this operator's capability keeps the frontier from being there too.
	timely.Disconnect(f.in.changes, f.out.out)
	timely.Disconnect(f.in.marks, f.out.out)
	f.held = f.out.out.Retain(timely.Time{})
	f.in.holdFor(f.refuser.out.NewCapabilitySet())
	op.OnUsage(func(u *timely.Usage) { u.Records += f.in.size + f.future.Len() })
	state.Dated(op, nil, f.future.All, f.future.AddAll)
	state.AddSetting(op, fmt.Sprint("step ", tl.step, ", lateness ", s.lateness))
	op.OnRun(f.run)
	f.changes = differential.FromUpdates(f.out.out.Stream())
	return f
}

type temporalFilter[T, U any] struct {
	*Timeline
	valid    func(*change[T]) (*U, Window)
	lateness int64
	in       *follower[T]
	// future has the changes at or after the watermark, each under the first watermark that is past it.
	future backlog[U]

	changes *differential.Collection[U]
	out     sender[differential.Update[U]]
	stamp   timely.Time
	held    *timely.Capability
	refuser *refuser[T]
}

func (f *temporalFilter[T, U]) run() {
	for now, changes := range f.in.moments() {
		horizon := before(now.from, f.lateness)
		f.stamp = f.time(now.epoch.Epoch(), horizon)
		f.future.consolidate()
		for i := range changes {
			if c := &changes[i]; c.At < horizon {
				f.refuser.refuse(*c, func() string { return tooLate(now.from, f.lateness, f.in.cause) })
			} else {
				f.take(c)
			}
		}
		for past, c := range f.future.Drain(now.to) {
			f.send(past-1, &c.Val, c.Count)
		}
		f.out.flush()
		f.refuser.flush()
	}
	if epoch, open := f.in.frontier(); open {
		f.held.Downgrade(f.time(epoch, before(f.in.now.to, f.lateness)))
	} else {
		f.held.Drop()
	}
}

func (f *temporalFilter[T, U]) take(c *change[T]) {
	switch record, w := f.valid(c); {
	case w.Start >= w.End || w.Start > mostTime:
	case w.Start < c.At:
		fault.Raise(fmt.Errorf("an event at %d cannot be valid earlier, during %v", c.At, w))
	case w.End > mostTime:
		f.send(f.roundUp(w.Start), record, c.diff)
	case f.roundUp(w.Start) < f.roundUp(w.End):
		f.send(f.roundUp(w.Start), record, c.diff)
		f.send(f.roundUp(w.End), record, -c.diff)
	}
}

// send waits until the watermark has passed the time.
func (f *temporalFilter[T, U]) send(at int64, record *U, diff int64) {
	if now := &f.in.now; at < now.to {
		f.out.add(differential.Update[U]{Record: *record, Time: f.time(now.epoch.Epoch(), at), Diff: diff})
	} else {
		f.future.Add(at+1, differential.Counted[U]{Val: *record, Count: diff})
	}
}

// Changes returns how a collection of a timeline changes with event time: an event adds a record at the time
// from which it is present, or removes it at the time from which it is not. Revisions are further such events, in later epochs. So the
// events up to any time add up to the contents then, and [Recent] for ever is the way back. It costs a [differential.Collection.Consolidate].
//
// The timeline must be at the top level, and have all its streams.
func Changes[T any](tl *Timeline, c *differential.Collection[T]) *Stream[T] {
	tl.read = true
	if c.Scope() != tl.scope || tl.scope.Coordinates() != 2 || len(tl.paces) == 0 {
		fault.Raise(errors.New("the collection must be in the timeline, and that at the top level with at least one stream"))
	}
	updates := differential.Updates(c.Consolidate()).Leave()
	op := timely.NewOperator(updates.Scope(), "Changes")
	var epoch timely.Time
	in, out := timely.NewInlet(op, updates), newSender[change[T]](op, &epoch)
	op.OnRun(func() {
		for _, updates := range in.Messages() {
			slices.SortFunc(updates, func(a, b differential.Update[T]) int { return cmp.Compare(a.Time.Epoch(), b.Time.Epoch()) })
			for i := range updates {
				u := &updates[i]
				if u.Time.Epoch() != epoch.Epoch() {
					out.flush()
					epoch = timely.Time{u.Time.Epoch()}
				}
				out.add(change[T]{Event[T]{max(tl.At(u.Time), -mostTime), u.Record}, u.Diff})
			}
		}
		out.flush()
	})
	return &Stream[T]{changes: out.out.Stream(), pace: slowest("Changes", tl.paces...)}
}
