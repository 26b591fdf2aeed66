package rel

import (
	"iter"
	"slices"

	"github.com/gyre-dataflow/gyre/arrange"
	"github.com/gyre-dataflow/gyre/internal/fastpath"
	"github.com/gyre-dataflow/gyre/timely"
)

// pagesPerRun is how much a flatten operator sends before it yields.
const pagesPerRun = 16

// flatten returns the updates of an arrangement, a page at a time. Between processes it yields within
// a large batch, so that congestion can hold it back. Otherwise it is fused, which saves a queue.
func flatten[T any](a *Arrangement, decode func(*arrange.Page) []T) *timely.Stream[T] {
	if a.Scope().Worker().Distributed() || !fastpath.FusedFlatten.Take() {
		return asPlumbing(flattenInSteps(a, decode))
	}
	return asPlumbing(timely.Fuse(a.batches, "Flatten", func(_ timely.Stamp, batches []*arrange.RawBatch, emit func([]T)) {
		for page := range a.pagesOf(batches) {
			emit(decode(page))
		}
	}))
}

// pagesOf yields the pages of some of the arrangement's batches, with their times as they are to be read.
func (a *Arrangement) pagesOf(batches []*arrange.RawBatch) iter.Seq[*arrange.Page] {
	return func(yield func(*arrange.Page) bool) {
		if sum, rest := a.sumHistory(batches); sum != nil {
			batches = append([]*arrange.RawBatch{sum}, rest...)
		} else {
			batches = rest
		}
		for _, batch := range batches {
			for _, page := range batch.Pages() {
				if !yield(page) {
					return
				}
			}
		}
	}
}

func flattenInSteps[T any](a *Arrangement, decode func(*arrange.Page) []T) *timely.Stream[T] {
	op := timely.NewOperator(a.Scope(), "Flatten")
	in, out := timely.NewInlet(op, a.batches), timely.NewOutlet[T](op)
	held := out.NewCapabilitySet()
	// The pages are what is left of one message, which had that stamp.
	var stamp timely.Stamp
	var pages []*arrange.Page
	refill := func() bool {
		for s, batches := range in.Messages() {
			stamp = append(stamp[:0], s...)
			pages = slices.AppendSeq(pages, a.pagesOf(batches))
			if len(pages) > 0 {
				return true
			}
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
