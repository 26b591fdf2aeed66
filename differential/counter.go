package differential

import (
	"github.com/gyre-dataflow/gyre/arrange"
	"github.com/gyre-dataflow/gyre/internal/kernel"
	"github.com/gyre-dataflow/gyre/timely"
)

// recount makes op a reduction of an index of whole records. Where times are just epochs it uses a
// [kernel.Counter] with weigh, and elsewhere the general algorithm with logic, which must agree.
func recount(op *timely.Operator, input *arrangement, weigh kernel.Weigher, logic kernel.Logic) *arrangement {
	if input.batches.Scope().Coordinates() > 1 {
		return reduce(op, input, oneWord, withLogic(input, logic))
	}
	schema := input.trace.Schema()
	c := &countOperator{
		in: batchInlet{inlet: timely.NewInlet(op, input.batches)}, upper: input.upper,
		counter: kernel.NewCounter(schema, weigh), writer: newTraceWriter(op, schema),
	}
	c.input = input.readBy(op, func() (timely.Time, bool) { return meetOf(c.in.inlet.Frontier()) })
	c.in.inlet.Watch()
	op.OnUsage(func(u *timely.Usage) { u.Work += c.counter.Work() })
	op.OnRun(c.run)
	return c.writer.arrangement()
}

type countOperator struct {
	in      batchInlet
	upper   func() timely.Frontier
	input   *arrange.Reader
	counter *kernel.Counter
	writer  *traceWriter
}

func (c *countOperator) run() {
	fresh := c.in.drain(&c.writer.owed)
	for _, batch := range fresh {
		c.writer.write(c.counter.Count(batch, c.input.Batches()), c.upper(), c.writer.owed)
		c.input.Acknowledge()
	}
	clear(fresh)
	c.writer.write(nil, c.upper(), nil)
}
