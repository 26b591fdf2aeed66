package differential

import (
	"slices"

	"github.com/gyre-dataflow/gyre/arrange"
	"github.com/gyre-dataflow/gyre/internal/keep"
	"github.com/gyre-dataflow/gyre/timely"
)

// recall returns an arrangement that, in a run that starts from a checkpoint, first sends the batches that it has loaded. It
// serves a copy that is kept outside the dataflow, and must not be read as an index.
func (a *arrangement) recall() *arrangement {
	scope := a.batches.Scope()
	if !scope.Worker().Recovery().Durable {
		return a
	}
	op := timely.NewOperator(scope, "Recall")
	in, out := timely.NewInlet(op, a.batches), timely.NewOutlet[*arrange.RawBatch](op)
	hold := a.trace.Hold(func() (timely.Time, bool) {
		since, _ := meetOf(a.trace.Upper())
		since[0] = max(since[0], 1) - 1
		return since, true
	})
	op.OnEnd(hold.Close)
	var restored []*arrange.RawBatch
	keep.Of(op).Add(op, keep.State{Load: func([]keep.Stored) error {
		restored = slices.Clone(a.trace.Batches())
		return nil
	}})
	start := out.Retain(timely.Time{})
	op.OnRun(func() {
		if len(restored) > 0 {
			out.SendAt(timely.Time{}, restored...)
		}
		restored = nil
		start.Drop()
		for stamp, batches := range in.Messages() {
			out.Send(stamp, batches)
		}
	})
	recalled := *a
	recalled.batches = out.Stream()
	return &recalled
}
