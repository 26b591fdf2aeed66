package differential

import (
	"github.com/gyre-dataflow/gyre/arrange"
	"github.com/gyre-dataflow/gyre/timely"
)

// traceWriter is the output of an operator that owns an arrangement.
type traceWriter struct {
	trace *arrange.Spine
	out   *timely.Outlet[*arrange.RawBatch]
	held  *timely.CapabilitySet
	// owed is the least times at which the operator may have updates to write.
	owed      timely.Frontier
	importers []*importer
	log       *timely.ArrangementLog

	stamp timely.Stamp
	batch [1]*arrange.RawBatch
}

func newTraceWriter(op *timely.Operator, schema arrange.Schema) *traceWriter {
	out := timely.NewOutlet[*arrange.RawBatch](op)
	w := &traceWriter{trace: arrange.NewSpine(schema), out: out, held: out.NewCapabilitySet(), log: op.NewArrangementLog()}
	if w.log != nil {
		w.trace.OnMerge(w.log.Merged)
	}
	op.OnIdle(w.trace.MergeIdle)
	keepTrace(op, w.trace)
	op.OnUsage(func(u *timely.Usage) {
		u.Records, u.Bytes, u.Work = u.Records+w.trace.Len(), u.Bytes+w.trace.Bytes(), u.Work+w.trace.Work()
	})
	return w
}

func (w *traceWriter) arrangement() *arrangement {
	return &arrangement{batches: w.out.Stream(), trace: w.trace, importers: &w.importers, upper: w.trace.Upper}
}

// write publishes the updates, if any, that upper completes, and keeps capabilities
// for those still owed.
func (w *traceWriter) write(batch *arrange.RawBatch, upper, stillOwed timely.Frontier) {
	w.trace.Insert(batch, upper)
	for _, im := range w.importers {
		im.offer(batch)
	}
	if batch != nil {
		w.log.Batched(batch.Len())
		w.stamp = w.stamp[:0]
		for _, t := range w.owed {
			if !upper.LessEqual(t) {
				w.stamp = append(w.stamp, t)
			}
		}
		w.batch[0] = batch
		w.out.Send(w.stamp, w.batch[:])
		w.batch[0] = nil
	}
	w.owe(stillOwed)
}

func (w *traceWriter) owe(times timely.Frontier) {
	w.owed = append(w.owed[:0], times...)
	w.held.Replace(w.owed)
}
