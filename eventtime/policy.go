package eventtime

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/gyre-dataflow/gyre/internal/fault"
	"github.com/gyre-dataflow/gyre/timely"
)

// Clock tells processing time. Nil means [time.Now]. Each worker calls its own, at most a few times in an epoch.
type Clock func() time.Time

func (c Clock) now() time.Time {
	if c == nil {
		return time.Now()
	}
	return c()
}

// Policy says how a source's records become events, and how its watermark follows them. Only Time is required.
//
// Each partition has a watermark of its own, and the source's is the least of them.
type Policy[T any] struct {
	// Time returns a record's event time. One beyond ±2^62 is refused.
	Time func(T) int64
	// Disorder is how far the watermark trails the greatest time seen. With [End], events do not move it.
	Disorder int64
	// Slack is how many events may overtake another before it is late. That many of the greatest times do not count.
	Slack int
	// Punctuation recognises the records that are not events, but claim that no event before some time is still to come.
	Punctuation func(T) (watermark int64, ok bool)
	// NotAfter returns the latest time that could be true at a processing time. An event or punctuation after
	// it is refused, so that one wrong clock cannot make everything else late.
	NotAfter func(now time.Time) int64
	// Lateness is how far behind the watermark an event may be, and still revise results.
	Lateness int64
	// Domain names the scale of the times. Operators that compare two streams' times require the same.
	Domain string
}

func (p *Policy[T]) check(s *timely.Scope) {
	requireTopLevel(s)
	if p.Time == nil {
		fault.Raise(errors.New("the policy has no Time"))
	}
	requireNotNegative("the disorder", p.Disorder)
	requireNotNegative("the slack", p.Slack)
	requireNotNegative("the lateness", p.Lateness)
}

// settings is what must not change from one durable run to the next, since epochs would be replayed with other results.
func (p *Policy[T]) settings() string {
	return fmt.Sprint("disorder ", p.Disorder, ", slack ", p.Slack, ", lateness ", p.Lateness)
}

// gauge finds a partition's watermark. That does not depend on the order in which it is shown things.
type gauge struct {
	watermark int64
	// greatest has, in order, the greatest times seen: at most one more than the slack.
	greatest []int64
}

func (g *gauge) raise(watermark int64) { g.watermark = max(g.watermark, watermark) }

func (g *gauge) see(t int64, slack int, disorder int64) {
	if slack > 0 {
		if len(g.greatest) > slack {
			if t <= g.greatest[0] {
				return
			}
			g.greatest = g.greatest[1:]
		}
		i, _ := slices.BinarySearch(g.greatest, t+1)
		if g.greatest = slices.Insert(g.greatest, i, t); len(g.greatest) <= slack {
			return
		}
		t = g.greatest[0]
	}
	g.raise(before(t, disorder))
}

// intake applies a policy, and has a source's outlets on one worker.
type intake[T any] struct {
	policy  Policy[T]
	epoch   timely.Time
	latest  int64
	events  sender[change[T]]
	reports sender[report]
	refuser *refuser[T]
}

func newIntake[T any](op *timely.Operator, policy Policy[T]) *intake[T] {
	in := &intake[T]{policy: policy}
	in.events, in.reports, in.refuser = newSender[change[T]](op, &in.epoch), newSender[report](op, &in.epoch), newRefuser[T](op, &in.epoch)
	return in
}

func (in *intake[T]) capabilities() []*timely.CapabilitySet {
	return []*timely.CapabilitySet{in.events.out.NewCapabilitySet(), in.reports.out.NewCapabilitySet(), in.refuser.out.NewCapabilitySet()}
}

// streams returns what the intake sends.
func (in *intake[T]) streams(marks *timely.Stream[mark]) (*Stream[T], *Refusals[T]) {
	events, refused := in.events.out.Stream(), in.refuser.out.Stream()
	p := pace{marks, in.policy.Lateness, in.policy.Domain}
	return &Stream[T]{changes: events, pace: p}, &Refusals[T]{events.Concat(refused), refused}
}

func (in *intake[T]) begin(epoch uint64, now time.Time) {
	if in.epoch, in.latest = (timely.Time{epoch}), mostTime; in.policy.NotAfter != nil {
		in.latest = min(mostTime, in.policy.NotAfter(now))
	}
}

// take lets only additions move the watermark.
func (in *intake[T]) take(g *gauge, record *T, diff int64) {
	p := &in.policy
	if p.Punctuation != nil {
		if watermark, ok := p.Punctuation(*record); ok {
			if watermark > in.latest && watermark != End {
				in.refuser.refuse(change[T]{Event[T]{watermark, *record}, diff})
			} else if diff > 0 {
				g.raise(watermark)
			}
			return
		}
	}
	t := p.Time(*record)
	if t > in.latest || t < -mostTime {
		in.refuser.refuse(change[T]{Event[T]{t, *record}, diff})
		return
	}
	in.events.add(change[T]{Event[T]{t, *record}, diff})
	for copies := int64(0); copies < diff && copies <= int64(p.Slack); copies++ {
		g.see(t, p.Slack, p.Disorder)
	}
}

func (in *intake[T]) flush() {
	in.events.flush()
	in.reports.flush()
	in.refuser.flush()
}
