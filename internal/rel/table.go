package rel

import (
	"errors"
	"math"

	"github.com/gyre-dataflow/gyre/arrange"
	"github.com/gyre-dataflow/gyre/internal/checkpoint/recode"
	"github.com/gyre-dataflow/gyre/internal/checkpoint/state"
	"github.com/gyre-dataflow/gyre/internal/kernel"
	"github.com/gyre-dataflow/gyre/internal/record"
	"github.com/gyre-dataflow/gyre/timely"
)

// Table applies some writes, whose keys are records of a type and whose values are the steps of a [kernel.Remover], and
// returns the table that they make. Checkpoints have it whole, by its name.
func Table(writes *Collection, operator, name string, of Type) *Collection {
	x := newIndexer(writes.Updates(), writes.of, ByKey, operator, nil)
	x.operator.Node().History.Added = true
	trace := x.writer.trace
	remover, log := kernel.NewRemover(trace.Schema()), newTableLog(x.operator, x.writer, state.Table, name, of)
	x.adjust = func(writes *arrange.RawBatch) *arrange.RawBatch {
		remover.Signed = x.writer.state.Partial
		return remover.Apply(writes, trace.Batches())
	}
	x.operator.OnRun(func() {
		if log.catchUp() {
			x.sealTo(log.afterLog(x.in.Frontier()))
		}
	})
	a := x.writer.arrangement()
	a.unasked = true
	return a.Collection(BySelf, of)
}

// Upsert applies commands that set or delete a key, and returns the pairs that they leave. The commands are an index in a nested
// scope, whose iterations are their [kernel.Order]. With a name, the result is a table, which checkpoints have whole.
func Upsert(commands *Arrangement, of Type, table *string) *Collection {
	left := *commands
	left.batches = commands.batches.Leave()
	op, schema := timely.NewOperator(left.Scope(), "Upsert"), commands.Input().Schema
	schema.Coordinates--
	if schema.Coordinates != 1 {
		op.Fail(errors.New("upserts need times that are just epochs"))
	}
	upserter, writer := kernel.NewUpserter(schema), newTraceWriter(op, schema)
	in := newBatchInput(op, &left)
	op.OnEnd(writer.trace.Hold(func() (timely.Time, bool) { return meetOf(in.inlet.Frontier(), writer.pending) }).Close)
	log := &tableLog{caughtUp: true}
	if table != nil {
		log = newTableLog(op, writer, state.KeyedTable, *table, of)
	}
	op.OnRun(func() {
		if !log.catchUp() {
			return
		}
		var batch *arrange.RawBatch
		if fresh := in.drain(&writer.pending); len(fresh) > 0 {
			batch = upserter.Apply(fresh, writer.trace.Batches())
			clear(fresh)
		}
		writer.write(batch, log.afterLog(in.upper()), nil)
	})
	a := writer.arrangement()
	a.unsigned = true
	a.history().Key, a.history().Val = commands.history().Key, commands.history().Val
	return a.Collection(ByKey, of)
}

// tableLog makes an arrangement the truth from which other state can be rebuilt. It logs each batch, and at the start of a run
// writes what earlier runs left: the contents at the checkpoint, if they have to be sent, and then the epochs of the log.
type tableLog struct {
	writer  *traceWriter
	node    *state.Node
	scope   *timely.Scope
	journal *timely.Journal[[]byte]
	// contents and replay wait to be written, and may be nil.
	contents, replay   *arrange.RawBatch
	recalled, caughtUp bool
	// start is the frontier after the log.
	start timely.Frontier
}

func newTableLog(op *timely.Operator, w *traceWriter, kind state.Kind, name string, of Type) *tableLog {
	l := &tableLog{writer: w, node: op.Node(), scope: w.out.Stream().Scope(), caughtUp: !op.Node().Durable()}
	w.state.Kind, w.state.Name, w.state.Schemas, w.state.Load = kind, name, []record.Schema{of.Schema()}, l.load
	l.node.History.Record = GoType(of)
	// A rebuild sends the contents in the epoch before the checkpoint's, so no time may be compacted beyond that.
	op.OnEnd(w.trace.Hold(func() (timely.Time, bool) { return lastComplete(w.trace.Upper()) }).Close)
	l.journal = timely.JournalOf[[]byte](op, w.state)
	if l.journal != nil {
		w.written = l.note
	}
	return l
}

func (l *tableLog) load(stored []state.Stored) error {
	w, n := l.writer, l.node
	l.start = timely.Frontier{{n.Logged}}
	w.hold(timely.Frontier{{}})
	batches, err := w.keeper.Read(stored)
	if err != nil {
		return err
	}
	var earlier *arrange.RawBatch
	if n.Saved > 0 {
		if earlier, err = l.recall(n.Saved - 1); err != nil {
			return err
		}
	}
	if l.replay, err = l.recall(math.MaxUint64); err != nil {
		return err
	}
	if earlier != nil {
		batches = append(batches, earlier)
	}
	if n.Kept() {
		w.trace.Restore(batches)
	} else if len(batches) > 0 {
		l.contents = arrange.Merge(w.trace.Schema(), batches, timely.Time{n.Saved - 1})
		w.keeper.Equate(l.contents, batches)
	}
	return nil
}

// recall returns this worker's share of what the log has up to an epoch.
func (l *tableLog) recall(epoch uint64) (*arrange.RawBatch, error) {
	var pages []*arrange.Page
	err := arrange.ReadPages(recode.Lend(l.journal.Recall(epoch)), func(page *arrange.Page) { pages = append(pages, page) })
	batcher := arrange.NewBatcher(l.writer.trace.Schema())
	batcher.Restore(pages, &l.node.Bins)
	return batcher.Seal(nil), err
}

// catchUp reports whether all that earlier runs left has been written, so that the operator may go on to its input.
func (l *tableLog) catchUp() bool {
	if l.caughtUp {
		return true
	}
	w, saved := l.writer, timely.Frontier{{l.node.Saved}}
	if !l.recalled {
		w.hold(timely.Frontier{{max(l.node.Saved, 1) - 1}})
		w.write(l.contents, saved, saved)
		l.contents, l.recalled = nil, true
	}
	if l.scope.Dataflow().Hooks().Rebuilding() {
		return false
	}
	w.write(l.replay, l.start, nil)
	l.replay, l.caughtUp = nil, true
	return true
}

// afterLog returns an upper frontier of the input, or that of the log if it is further on.
func (l *tableLog) afterLog(upper timely.Frontier) timely.Frontier {
	if len(l.start) > 0 && upper.LessEqual(l.start[0]) {
		return l.start
	}
	return upper
}

func (l *tableLog) note(batch *arrange.RawBatch) {
	if l.caughtUp {
		for epoch, pages := range arrange.ByEpoch(l.writer.trace.Schema(), batch) {
			l.journal.Note(epoch, recode.Note(pages)...)
		}
	}
	if upper, open := meetOf(l.writer.trace.Upper()); open {
		l.journal.AdvanceTo(upper.Epoch())
	} else {
		l.journal.Close()
	}
}
