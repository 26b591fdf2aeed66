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
	// Time returns a record's event time. One beyond ±2^62 is refused. If it or Punctuation panics, the record is a [BadRecord].
	Time func(T) int64
	// Disorder is how far the watermark trails the greatest time seen. With [End], events do not move it.
	Disorder int64
	// Slack is how many events may overtake another before it is late. That many of the greatest times do not count.
	Slack int
	// Punctuation recognises the records that are not events, but claim that no event before some time is still to come.
	Punctuation func(T) (watermark int64, ok bool)
	// NotAfter returns the latest time that could be true at a processing time. An event or punctuation after
	// it is refused, so that one wrong clock cannot make everything else late. So is the removal of such an event, whenever it comes.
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

// watermarkGenerator computes a partition's watermark. The result does not depend on the order in which it sees the times.
type watermarkGenerator struct {
	watermark int64
	// greatest has, in order, the greatest times seen: at most one more than the slack.
	greatest []int64
}

func (g *watermarkGenerator) raise(watermark int64) { g.watermark = max(g.watermark, watermark) }

func (g *watermarkGenerator) see(t int64, slack int, disorder int64) {
	if slack > 0 {
		if len(g.greatest) > slack {
			if t <= g.greatest[0] {
				return
			}
			g.greatest = g.greatest[1:]
		}
		i, _ := slices.BinarySearch(g.greatest, t+1)
		g.greatest = slices.Insert(g.greatest, i, t)
		if len(g.greatest) <= slack {
			return
		}
		t = g.greatest[0]
	}
	g.raise(before(t, disorder))
}

// intake turns records into events by a policy, and has a source's outlets on one worker.
type intake[T any] struct {
	operator *timely.Operator
	policy   Policy[T]
	epoch    timely.Time
	latest   int64
	events   sender[change[T]]
	reports  sender[tracedReport]
	refuser  *refuser[T]
	// premature is nil unless events can be removed, and NotAfter can refuse them.
	premature *premature[T]
	// calling is the function of the user's that is being shown a record, if any is.
	calling callback
}

// A callback is a function that sees each record. It is a number and not a name, since it is set for each record.
type callback uint8

const (
	noCallback callback = iota
	timeCallback
	punctuationCallback
	partitionCallback
)

func (c callback) String() string {
	return [...]string{"", "Policy.Time", "Policy.Punctuation", "Partition"}[c]
}

func newIntake[T any](op *timely.Operator, policy Policy[T]) *intake[T] {
	in := &intake[T]{operator: op, policy: policy}
	in.events, in.reports, in.refuser = newSender[change[T]](op, &in.epoch), newSender[tracedReport](op, &in.epoch), newRefuser[T](op, &in.epoch)
	return in
}

func (in *intake[T]) capabilities() []*timely.CapabilitySet {
	return []*timely.CapabilitySet{in.events.out.NewCapabilitySet(), in.reports.out.NewCapabilitySet(), in.refuser.out.NewCapabilitySet()}
}

// streams returns what the intake sends.
func (in *intake[T]) streams(marks *timely.Stream[tracedMark]) (*Stream[T], *Refusals[T]) {
	events, refused := in.events.out.Stream(), in.refuser.out.Stream()
	p := pace{marks, in.policy.Lateness, in.policy.Domain}
	return &Stream[T]{changes: events, pace: p}, &Refusals[T]{events.Concat(refused), refused, &in.refuser.claimed}
}

func (in *intake[T]) begin(epoch uint64, now time.Time) {
	in.operator.WorkOn(epoch)
	in.epoch, in.latest = timely.Time{epoch}, mostTime
	if in.policy.NotAfter != nil {
		in.latest = min(mostTime, in.policy.NotAfter(now))
	}
}

// catch must be deferred around calls of take. It recovers from a panic of a function that was shown a record, which has then had no
// effect. A panic of an operator that is fused downstream goes on.
func (in *intake[T]) catch(err *error) {
	if in.calling == noCallback {
		return
	}
	*err = fault.OfPanic(in.calling.String(), recover())
	in.calling = noCallback
}

// timeOf returns the time of an event, or the watermark of a punctuation. It does not catch a panic.
func (in *intake[T]) timeOf(record *T) (t int64, isPunctuation bool) {
	if in.policy.Punctuation != nil {
		if watermark, ok := in.policy.Punctuation(*record); ok {
			return watermark, true
		}
	}
	return in.policy.Time(*record), false
}

// take sends a record as an event, or refuses it. Only an addition moves the watermark.
func (in *intake[T]) take(g *watermarkGenerator, record *T, diff int64) {
	p := &in.policy
	if p.Punctuation != nil && in.takePunctuation(g, record, diff) {
		return
	}
	in.calling = timeCallback
	t := p.Time(*record)
	in.calling = noCallback
	if in.premature != nil && -mostTime <= t && t <= mostTime {
		diff = in.screen(change[T]{Event[T]{t, *record}, diff})
	} else if t > in.latest || t < -mostTime {
		in.refuse(change[T]{Event[T]{t, *record}, diff})
		return
	}
	if diff == 0 {
		return
	}
	in.events.add(change[T]{Event[T]{t, *record}, diff})
	for copies := int64(0); copies < diff && copies <= int64(p.Slack); copies++ {
		g.see(t, p.Slack, p.Disorder)
	}
}

// takePunctuation reports whether a record is one.
func (in *intake[T]) takePunctuation(g *watermarkGenerator, record *T, diff int64) bool {
	in.calling = punctuationCallback
	watermark, ok := in.policy.Punctuation(*record)
	in.calling = noCallback
	switch {
	case !ok:
	case watermark > in.latest && watermark != End:
		in.refuse(change[T]{Event[T]{watermark, *record}, diff})
	case diff > 0:
		g.raise(watermark)
	}
	return ok
}

// screen refuses a change that is premature, and as much of any other as undoes a refused one. It returns the diff that is left.
func (in *intake[T]) screen(c change[T]) (accepted int64) {
	if c.At <= in.latest {
		accepted = c.diff - in.premature.undoneBy(&c)
		c.diff -= accepted
	}
	if c.diff != 0 {
		in.premature.add(&c)
		in.refuse(c)
	}
	return accepted
}

func (in *intake[T]) refuse(c change[T]) {
	in.refuser.refuse(c, func() string {
		switch {
		case c.At < -mostTime || c.At > mostTime:
			return "has a time beyond ±2^62"
		case c.At > in.latest:
			return fmt.Sprintf("is after %d, the latest time that NotAfter allows", in.latest)
		}
		return "undoes a change that NotAfter refused"
	})
}

// causeOf describes a record that has moved a watermark.
func (in *intake[T]) causeOf(record *T) string {
	t, isPunctuation := in.timeOf(record)
	if isPunctuation {
		return "the punctuation " + describe(record, t)
	}
	return describe(record, t)
}

func (in *intake[T]) flush() {
	in.events.flush()
	in.reports.flush()
	in.refuser.flush()
}
