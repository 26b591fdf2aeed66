package differential

import (
	"fmt"
	"iter"
	"slices"
	"weak"

	"github.com/gyre-dataflow/gyre/arrange"
	"github.com/gyre-dataflow/gyre/internal/keep"
	"github.com/gyre-dataflow/gyre/timely"
)

// This file puts indexes into checkpoints. Updates are saved with their whole times, since a loop
// that was given only its last result would keep alive the facts that support each other.

// traceKeeper saves each batch of a trace once, as a piece with a block for each page.
type traceKeeper struct {
	shelf *keep.Shelf
	trace *arrange.Spine
	// ids has the batches of the last checkpoint, and does not keep them in memory.
	ids map[weak.Pointer[arrange.RawBatch]]uint64
}

func keepTrace(op *timely.Operator, trace *arrange.Spine) {
	if shelf := keep.Of(op); shelf != nil {
		k := &traceKeeper{shelf, trace, map[weak.Pointer[arrange.RawBatch]]uint64{}}
		shelf.Add(op, keep.State{Layout: fmt.Sprint("index in ", trace.Schema().Coordinates, " coordinates"), Save: k.save, Load: k.load})
	}
}

func (k *traceKeeper) save() (pieces []keep.Piece) {
	ids := map[weak.Pointer[arrange.RawBatch]]uint64{}
	for _, batch := range k.trace.Batches() {
		id, saved := k.ids[weak.Make(batch)]
		if !saved {
			id = k.shelf.NewID()
		}
		ids[weak.Make(batch)], pieces = id, append(pieces, keep.Piece{ID: id, Blocks: blocksOf(batch.Pages())})
	}
	k.ids = ids
	return pieces
}

func (k *traceKeeper) load(stored []keep.Stored) error {
	var batches []*arrange.RawBatch
	var builder arrange.Builder
	builder.Reset(k.trace.Schema())
	for piece, share := range shares(k.shelf, stored) {
		if err := readPages(piece, func(page *arrange.Page) { builder.Restore(page, share) }); err != nil {
			return err
		}
		if batch := builder.Batch(); batch != nil {
			if batches = append(batches, batch); !k.shelf.Rescaled() {
				k.ids[weak.Make(batch)] = piece.ID
			}
		}
	}
	if k.shelf.Rescaled() { // A trace merges well when its batches fall in size.
		slices.SortStableFunc(batches, func(a, b *arrange.RawBatch) int { return b.Len() - a.Len() })
	}
	k.trace.Restore(batches)
	return nil
}

// keepWaiting saves updates that are dated in later epochs. Restore may be called more than once.
func keepWaiting(op *timely.Operator, layout string, pages func() []*arrange.Page, restore func([]*arrange.Page, arrange.Share)) {
	shelf := keep.Of(op)
	save := func() []keep.Piece {
		if waiting := pages(); len(waiting) > 0 {
			return []keep.Piece{{Blocks: blocksOf(waiting)}}
		}
		return nil
	}
	shelf.Add(op, keep.State{Layout: layout, Save: save, Load: func(stored []keep.Stored) error {
		for piece, share := range shares(shelf, stored) {
			var waiting []*arrange.Page
			if err := readPages(piece, func(page *arrange.Page) { waiting = append(waiting, page) }); err != nil {
				return err
			}
			restore(waiting, share)
		}
		return nil
	}})
}

// shares yields the pieces that can have keys of this worker, with the share that is its own.
func shares(shelf *keep.Shelf, stored []keep.Stored) iter.Seq2[keep.Stored, arrange.Share] {
	return func(yield func(keep.Stored, arrange.Share) bool) {
		mine := func(hash uint64) bool { return ownerOf(hash, uint64(shelf.Peers)) == uint64(shelf.Worker) }
		for _, piece := range stored {
			first, last := binsOf(piece.Worker, shelf.Workers)
			var share arrange.Share
			if !mine(first) || !mine(last) {
				share = mine
			}
			from, to := binsOf(shelf.Worker, shelf.Peers)
			if first <= to && from <= last && !yield(piece, share) {
				return
			}
		}
	}
}

func blocksOf(pages []*arrange.Page) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		var block []byte
		for _, page := range pages {
			if block, _ = page.AppendBinary(block[:0]); !yield(block) { // It never fails.
				return
			}
		}
	}
}

func readPages(piece keep.Stored, use func(*arrange.Page)) error {
	return piece.Read(func(block []byte) error {
		page := new(arrange.Page)
		err := page.UnmarshalBinary(block)
		if err == nil {
			use(page)
		}
		return err
	})
}
