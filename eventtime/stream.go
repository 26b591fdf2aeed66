package eventtime

import (
	"errors"
	"fmt"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/internal/fault"
	"github.com/gyre-dataflow/gyre/timely"
)

// Event is a record and its time.
type Event[T any] struct {
	At     int64
	Record T
}

// change adds copies of an event, or removes them. Its epoch is that of its message.
type change[T any] struct {
	Event[T]
	diff int64
}

// Stream is a flow of events, with a watermark and a lateness. Like a collection it belongs to one worker,
// and is used only while its dataflow is being built.
type Stream[T any] struct {
	changes *timely.Stream[change[T]]
	pace
	// onlyAdds says that no event is ever removed, so an operator need not keep what it would take to undo one.
	onlyAdds bool
}

// pace is what a stream promises about the times of its events.
type pace struct {
	// marks is the same on every worker, and has at most one mark in an epoch.
	marks    *timely.Stream[tracedMark]
	lateness int64
	domain   string
}

// trailing returns the pace of results that bear times up to d before those of their causes.
func (p pace) trailing(d int64) pace {
	if d > 0 {
		p.marks = timely.Map(p.marks, func(m tracedMark) tracedMark {
			m.watermark = before(m.watermark, d)
			return m
		})
	}
	return p
}

// slowest returns the pace of several streams together.
func slowest(name string, all ...pace) pace {
	joint := all[0]
	var reports *timely.Stream[tracedReport]
	for i, p := range all {
		if p.domain != joint.domain {
			fault.Raise(fmt.Errorf("%s cannot compare times of the domains %q and %q", name, joint.domain, p.domain))
		}
		numbered := timely.Map(p.marks, func(m tracedMark) tracedReport { return tracedReport{report{input: i, mark: m.mark}, m.cause} })
		if i > 0 {
			numbered = numbered.Concat(reports)
		}
		reports, joint.lateness = numbered, max(joint.lateness, p.lateness)
	}
	joint.marks = newMerger(name, joint.domain, reports, len(all)).out.Stream()
	return joint
}

// requireTopLevel checks that a scope's times are just epochs.
func requireTopLevel(s *timely.Scope) {
	if s.Coordinates() > 1 {
		fault.Raise(errors.New("a stream of events needs a scope whose times are just epochs; bring it into others with a Timeline"))
	}
}

// WithLateness returns the same events, for operators that are to allow another lateness.
func (s *Stream[T]) WithLateness(lateness int64) *Stream[T] {
	requireNotNegative("the lateness", lateness)
	other := *s
	other.lateness = lateness
	return &other
}

// Watermarks returns each new watermark, on every worker, in the epoch at whose end it takes effect.
func (s *Stream[T]) Watermarks() *timely.Stream[int64] { return watermarksOf(s.marks) }

func watermarksOf(marks *timely.Stream[tracedMark]) *timely.Stream[int64] {
	return timely.Unary(marks, nil, "Watermarks", func(in *timely.Inlet[tracedMark], out *timely.Outlet[int64]) func() {
		last := Beginning
		timely.Keep(in.Operator(), &last)
		return func() {
			for stamp, marks := range in.Messages() {
				if marks[0].watermark > last {
					last = marks[0].watermark
					out.SendAt(stamp.Time(), last)
				}
			}
		}
	})
}

// Concat returns the events of streams of one domain. Its watermark is the least of theirs, and
// its lateness the greatest. It copies nothing.
func (s *Stream[T]) Concat(others ...*Stream[T]) *Stream[T] {
	changes, paces, onlyAdds := s.changes, []pace{s.pace}, s.onlyAdds
	for _, other := range others {
		changes, paces, onlyAdds = changes.Concat(other.changes), append(paces, other.pace), onlyAdds && other.onlyAdds
	}
	return &Stream[T]{changes, slowest("Concat", paces...), onlyAdds}
}

// ToCollection returns the collection of all the records that a stream has brought, less those that it has removed.
// [FromCollection] is the way back. It stores nothing.
func ToCollection[T any](s *Stream[T]) *differential.Collection[T] { return collect(s.changes) }

func collect[T any](changes *timely.Stream[change[T]]) *differential.Collection[T] {
	var updates []differential.Update[T]
	return differential.FromUpdates(timely.Fuse(changes, "ToCollection", func(stamp timely.Stamp, in []change[T], emit func([]differential.Update[T])) {
		epoch := stamp.Time()
		updates = updates[:0]
		for i := range in {
			updates = append(updates, differential.Update[T]{Record: in[i].Record, Time: epoch, Diff: in[i].diff})
		}
		emit(updates)
	}))
}
