package differential

import (
	"slices"

	"github.com/gyre-dataflow/gyre/arrange"
	"github.com/gyre-dataflow/gyre/timely"
)

// pagesPerRun is how much a flatten operator sends before it yields.
const pagesPerRun = 16

// flatten returns the updates of a stream of batches, a page at a time. Between processes it yields within
// a large batch, so that congestion can hold it back. Otherwise it is fused, which saves a queue.
func flatten(batches *timely.Stream[*arrange.RawBatch], decode func(*arrange.Page) []chunk) *timely.Stream[chunk] {
	if batches.Scope().Worker().Distributed() {
		return flattenInSteps(batches, decode)
	}
	return timely.Fuse(batches, "Flatten", func(_ timely.Stamp, batches []*arrange.RawBatch, emit func([]chunk)) {
		for _, batch := range batches {
			for _, page := range batch.Pages() {
				emit(decode(page))
			}
		}
	})
}

func flattenInSteps(batches *timely.Stream[*arrange.RawBatch], decode func(*arrange.Page) []chunk) *timely.Stream[chunk] {
	op := timely.NewOperator(batches.Scope(), "Flatten")
	in, out := timely.NewInlet(op, batches), timely.NewOutlet[chunk](op)
	held := out.NewCapabilitySet()
	// The pages are what is left of one message, which had that stamp.
	var stamp timely.Stamp
	var pages []*arrange.Page
	refill := func() bool {
		for s, batches := range in.Messages() {
			stamp = append(stamp[:0], s...)
			for _, batch := range batches {
				pages = slices.Concat(pages, batch.Pages())
			}
			return true
		}
		return false
	}
	op.OnRun(func() {
		for range pagesPerRun {
			if len(pages) == 0 && !refill() {
				held.Replace(nil)
				return
			}
			out.Send(stamp, decode(pages[0]))
			pages[0], pages = nil, pages[1:]
		}
		held.Replace(timely.Frontier(stamp))
		op.Activate()
	})
	return out.Stream()
}
