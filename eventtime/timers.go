package eventtime

import (
	"time"

	"github.com/gyre-dataflow/gyre/internal/rel"
	"github.com/gyre-dataflow/gyre/timely"
)

// A processing-time timer fires in an epoch, and a reader with nothing to read begins none. So an operator with timers tells the
// readers of all workers when its next is due, and they then begin an epoch that brings only the clock.

// timerOwner identifies an operator's share on one worker. The operators are numbered by the readers' roster.
type timerOwner struct{ operator, worker int }

// timerNotice asks for an epoch when the clock is no longer in the span. At its end a timer is due. Before its start the clock has been
// corrected, and the timers must be brought forward.
type timerNotice struct {
	owner timerOwner
	span  Window
}

var always = Window{Beginning, End}

// timerFeed is an operator's outlet for notices.
type timerFeed struct {
	out   *timely.Outlet[timerNotice]
	owner timerOwner
	// announced is the deadline in the last notice.
	announced rel.Timer
}

// announceTimers makes an operator tell the dataflow's readers of its clock timers, if there are any readers.
func announceTimers(k *rel.Keyed, s *timely.Scope) {
	roster := rosterOf(s)
	if len(roster.readers) == 0 {
		return
	}
	roster.timed++
	f := &timerFeed{out: timely.NewOutlet[timerNotice](k.Operator()), owner: timerOwner{roster.timed, s.Worker().Index()}}
	k.Hold(f.out.NewCapabilitySet())
	k.OnCaughtUp = f.announce
	notices := timely.Broadcast(f.out.Stream())
	listener := timely.NewOperator(s, "Timers")
	in := timely.NewInlet(listener, notices)
	listener.OnRun(func() {
		for _, notices := range in.Messages() {
			for _, reader := range roster.readers {
				reader.hear(notices)
			}
		}
	})
}

// announce sends a notice if the next deadline has changed, or the clock has gone back.
func (f *timerFeed) announce(epoch uint64, next rel.Timer, clock int64, rewound bool) {
	if next == f.announced && !rewound {
		return
	}
	span := always
	if next.Set {
		span = Window{before(clock, clockJitter), next.At}
	}
	f.announced = next
	f.out.SendAt(timely.Time{epoch}, timerNotice{f.owner, span})
}

// timerSpans is what a reader has been asked for, and has yet to do.
type timerSpans map[timerOwner]Window

// takeDue reports whether any operator needs to be told the time. It does so once for each bound of a span, since the operator may go
// by a clock that is not the reader's.
func (spans timerSpans) takeDue(now time.Time) (due bool) {
	for owner, span := range spans {
		switch clock := now.UnixNano(); {
		case clock >= span.End:
			spans[owner], due = always, true
		case clock < span.Start:
			spans[owner], due = Window{Beginning, span.End}, true
		}
	}
	return due
}

// untilDue returns how long it is until a timer is due, or longest if that is less.
func (spans timerSpans) untilDue(now time.Time, longest time.Duration) time.Duration {
	for _, span := range spans {
		longest = min(longest, time.Unix(0, span.End).Sub(now))
	}
	return longest
}
