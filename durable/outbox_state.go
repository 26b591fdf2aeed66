package durable

import (
	"cmp"
	"slices"

	"github.com/gyre-dataflow/gyre/arrange"
	"github.com/gyre-dataflow/gyre/internal/checkpoint/recode"
	"github.com/gyre-dataflow/gyre/internal/checkpoint/state"
	"github.com/gyre-dataflow/gyre/internal/partition"
	"github.com/gyre-dataflow/gyre/internal/wire"
	"github.com/gyre-dataflow/gyre/timely"
)

// This file saves and loads an outbox.

// save is called when every epoch before the checkpoint's has been committed. Later ones may be complete, if they were dated ahead.
func (o *outbox) save() []state.Blob {
	position, waiting := o.position, o.incoming.Pages()
	position.Unlogged, position.MayBeAhead = 0, position.MayBeAhead && o.reached > position.Next
	for _, d := range o.queue {
		waiting = append(waiting, d.pages...)
	}
	blobs := []state.Blob{{Blocks: slices.Values(append([][]byte{state.Append(nil, position)}, recode.Note(waiting)...))}}
	if o.given != nil {
		blobs = append(blobs, o.keeper.Save()...)
	}
	return blobs
}

// load takes up what earlier runs left, and opens the sink, so that one which refuses does so before the run begins.
func (o *outbox) load(stored []state.Stored) error {
	node := o.operator.Node()
	o.start, o.difference, o.given = node.Start, arrange.NewBatcher(o.schema), arrange.NewSpine(o.schema)
	o.given.Hold(func() (timely.Time, bool) { return timely.Time{}, true })
	o.keeper = arrange.NewKeeper(o.operator, o.given)
	o.keeper.Bins = new(partition.All())
	if len(stored) > 0 {
		if err := cmp.Or(o.loadPosition(stored[0]), o.keeper.Load(stored[1:])); err != nil {
			return err
		}
	}
	for _, batch := range o.given.Batches() {
		o.weight += arrange.Weight(batch.Pages())
		if !node.Kept() {
			o.subtract(batch.Pages())
		}
	}
	if node.FromEvents {
		o.given = nil
	}
	if err := o.recall(); err != nil {
		return err
	}
	return o.open(len(stored)+len(o.queue) == 0 && o.position.Shift == 0)
}

func (o *outbox) loadPosition(blob state.Stored) error {
	first := true
	return blob.Read(func(block []byte) error {
		if !first {
			return arrange.ReadPages(recode.Lend([][]byte{block}), o.incoming.Add)
		}
		r := wire.NewReader(block)
		o.position, first = state.ReadOne[state.SinkPosition](r), false
		return r.Finish()
	})
}

// recall queues what the log says that the sink was to be given.
func (o *outbox) recall() error {
	for epoch := o.journal.Next(); epoch < o.start.Logged; epoch = o.journal.Next() {
		for _, note := range o.journal.Recall(epoch) {
			d := delivery{epoch: epoch, shift: note.Shift}
			if err := arrange.ReadPages(recode.Lend(note.Pages), func(page *arrange.Page) { d.pages = append(d.pages, page) }); err != nil {
				return err
			}
			o.queue = slices.DeleteFunc(o.queue, func(earlier delivery) bool { return note.Folds && earlier.sinkEpoch() >= note.From })
			o.position.Shift = note.Shift
			if len(d.pages) > 0 {
				o.queue = append(o.queue, d)
			}
		}
	}
	for _, d := range o.queue {
		o.weight += arrange.Weight(d.pages)
		o.subtract(d.pages)
	}
	return nil
}

func (o *outbox) subtract(pages []*arrange.Page) {
	for _, page := range pages {
		o.difference.Add(page.Negated().At(0))
	}
}
