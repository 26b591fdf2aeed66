package eventtime

import (
	"slices"

	"github.com/gyre-dataflow/gyre/internal/keep"
	"github.com/gyre-dataflow/gyre/timely"
)

// mark is a stream's progress in an epoch. Neither its watermark nor its clock ever goes back.
type mark struct {
	// watermark holds from the end of the epoch, and clock, in nanoseconds, from its start.
	watermark, clock int64
}

var unknown = mark{Beginning, Beginning}

// report is the progress of one of several partitions or streams. Of several for one input, the greatest counts.
type report struct {
	// input is one of at least so many.
	input, inputs int
	mark
	// idle says that the partition's watermark should hold no other back.
	idle bool
}

// confluence is the progress of several inputs together.
type confluence struct {
	inputs []report
	// reached is the greatest watermark, short of End, that any input has had.
	reached int64
	clock   int64
	sent    mark
}

func newConfluence(inputs int) confluence {
	return confluence{slices.Repeat([]report{{mark: unknown}}, inputs), Beginning, Beginning, unknown}
}

func (c *confluence) hear(r report) {
	for len(c.inputs) < r.inputs {
		c.inputs = append(c.inputs, report{mark: unknown})
	}
	in := &c.inputs[r.input]
	in.watermark, in.idle = max(in.watermark, r.watermark), r.idle
	if c.clock = max(c.clock, r.clock); r.watermark != End {
		c.reached = max(c.reached, r.watermark)
	}
}

// least returns the watermark of the inputs that are not idle. Asleep says that all have ended or are idle, and some idle.
func (c *confluence) least() (watermark int64, asleep bool) {
	watermark = End
	for _, in := range c.inputs {
		if in.idle && in.watermark != End {
			asleep = true
		} else {
			watermark = min(watermark, in.watermark)
		}
	}
	return max(watermark, c.sent.watermark), asleep && watermark == End
}

// send sends a mark, unless it would say nothing new.
func (c *confluence) send(out *timely.Outlet[mark], epoch uint64, watermark int64) {
	if m := (mark{max(watermark, c.sent.watermark), c.clock}); m != c.sent {
		c.sent = m
		out.SendAt(timely.Time{epoch}, m)
	}
}

// combine turns reports, which must be the same on every worker and never idle, into marks. The end of the reports is the end of
// time, so some report must come in the last epoch that their frontier reaches.
func combine(name string, reports *timely.Stream[report], inputs int) *timely.Stream[mark] {
	op := timely.NewOperator(reports.Scope(), name)
	in, out := timely.NewInlet(op, reports), timely.NewOutlet[mark](op)
	var q sequencer[report]
	watch(&q, in)
	q.holdFor(out.NewCapabilitySet())
	c := newConfluence(inputs)
	keep.Value(op, &c)
	keep.SharedDated(op, q.all, q.add)
	op.OnRun(func() {
		q.stash(in)
		for epoch, heard := range q.complete() {
			for _, r := range heard {
				c.hear(r)
			}
			watermark, _ := c.least()
			if q.ended() {
				watermark = End
			}
			c.send(out, epoch, watermark)
		}
	})
	return out.Stream()
}
