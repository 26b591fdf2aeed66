package eventtime

import (
	"slices"

	"github.com/gyre-dataflow/gyre/timely"
)

// mark is a stream's progress in an epoch. Neither its watermark nor its clock ever goes back.
type mark struct {
	// watermark holds from the end of the epoch, and clock, in nanoseconds, from its start.
	watermark, clock int64
	// idle says that the watermark should hold no other back.
	idle bool
}

var unknown = mark{watermark: Beginning, clock: Beginning}

// report is the progress of one of several partitions or streams. Of several for one input, the greatest counts.
type report struct {
	input int
	mark
}

// confluence finds the progress of several inputs together.
type confluence struct {
	inputs []mark
	// reached is the greatest watermark, short of End, that any input has had.
	reached int64
	joint   mark
}

func (c *confluence) hear(r report) {
	in := &c.inputs[r.input]
	in.watermark, in.idle = max(in.watermark, r.watermark), r.idle
	if c.joint.clock = max(c.joint.clock, r.clock); r.watermark != End {
		c.reached = max(c.reached, r.watermark)
	}
}

// settle takes the least watermark of the inputs that are not idle. If all are idle or have ended it takes the
// greatest, so that the order in which they fell silent does not matter.
func (c *confluence) settle() {
	least, anyIdle := End, false
	for _, in := range c.inputs {
		if in.idle && in.watermark != End {
			anyIdle = true
		} else {
			least = min(least, in.watermark)
		}
	}
	if c.joint.idle = anyIdle && least == End; c.joint.idle {
		least = c.reached
	}
	c.joint.watermark = max(c.joint.watermark, least)
}

// combine turns reports, which must be the same on every worker, into marks. The end of the reports is the end of time, so some
// report must come in the last epoch that their frontier reaches.
func combine(name string, reports *timely.Stream[report], inputs int) *timely.Stream[mark] {
	op := timely.NewOperator(reports.Scope(), name)
	in, out := timely.NewInlet(op, reports), timely.NewOutlet[mark](op)
	var q sequencer[report]
	watch(&q, in)
	q.holdFor(out.NewCapabilitySet())
	c := confluence{inputs: slices.Repeat([]mark{unknown}, inputs), reached: Beginning, joint: unknown}
	op.OnRun(func() {
		q.stash(in)
		for epoch, heard := range q.complete() {
			last := c.joint
			for _, r := range heard {
				c.hear(r)
			}
			if c.settle(); q.ended() {
				c.joint.watermark, c.joint.idle = End, false
			}
			if c.joint != last {
				out.SendAt(timely.Time{epoch}, c.joint)
			}
		}
	})
	return out.Stream()
}
