package differential

import (
	"github.com/gyre-dataflow/gyre/arrange"
	"github.com/gyre-dataflow/gyre/internal/record"
	"github.com/gyre-dataflow/gyre/timely"
)

// newIndex builds the operator that arranges a collection.
func newIndex(c *untyped, by keying, name string, of recordType) *arrangement {
	updates := c.updates()
	op := timely.NewOperator(c.scope, name)
	codec, err := newSplitCodec(of, by)
	if err != nil {
		op.Fail(err)
	}
	schema := codec.schema(c.scope)
	x := &indexer{
		in:      parcelInlet(op, parcelsOf(updates, name, codec), codec),
		batcher: arrange.NewBatcher(schema),
		writer:  newTraceWriter(op, schema),
	}
	x.in.Watch()
	keepWaiting(op, record.Layout(codec.record), x.batcher.Pages, func(pages []*arrange.Page, share arrange.Share) {
		x.batcher.Restore(pages, share)
		x.writer.owe(x.batcher.Waiting())
	})
	op.OnUsage(usageOf(x.batcher))
	op.OnRun(x.run)
	return x.writer.arrangement()
}

func usageOf(b *arrange.Batcher) func(*timely.Usage) {
	return func(u *timely.Usage) {
		updates, bytes := b.Size()
		u.Records, u.Bytes = u.Records+updates, u.Bytes+bytes
	}
}

// indexer collects updates, and makes a batch of them as their times complete.
type indexer struct {
	in      *timely.Inlet[parcel]
	batcher *arrange.Batcher
	writer  *traceWriter
}

func (x *indexer) run() {
	for stamp, parcels := range x.in.Messages() {
		for _, p := range parcels {
			x.batcher.Add(p.page)
			p.addTimes(&x.writer.owed, stamp)
		}
	}
	upper := x.in.Frontier()
	if upper.Covers(x.writer.owed) {
		x.writer.write(nil, upper, x.writer.owed)
		return
	}
	batch := x.batcher.Seal(upper)
	x.writer.write(batch, upper, x.batcher.Waiting())
}
