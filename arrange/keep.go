package arrange

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"weak"

	"github.com/gyre-dataflow/gyre/internal/checkpoint/state"
	"github.com/gyre-dataflow/gyre/internal/partition"
	"github.com/gyre-dataflow/gyre/internal/record"
)

// This file puts arrangements into checkpoints. Updates are saved with their whole times, since a loop
// that was given only its last result would keep alive the facts that support each other.

// Keeper saves each batch of a spine once, as a blob with a block for each page.
type Keeper struct {
	node  *state.Node
	spine *Spine
	// Bins are those of the keys that this worker is to have. Nil means its usual ones.
	Bins *partition.Set
	// blobs has, for each batch of the last checkpoint, the blobs that add up to it. It does not keep them in memory.
	blobs map[weak.Pointer[RawBatch]][]uint64
}

// NewKeeper returns the keeper of an operator's spine. The operator must declare a state that calls it.
func NewKeeper(op state.Owner, spine *Spine) *Keeper {
	return &Keeper{node: op.Node(), spine: spine, blobs: map[weak.Pointer[RawBatch]][]uint64{}}
}

// TraceLayout returns the layout of the state that a keeper saves.
func TraceLayout(s Schema) string { return fmt.Sprint("index in ", s.Coordinates, " coordinates") }

// Save returns the blobs of the spine as it is.
func (k *Keeper) Save() (blobs []state.Blob) {
	saved := map[weak.Pointer[RawBatch]][]uint64{}
	for _, batch := range k.spine.Batches() {
		ids := k.blobs[weak.Make(batch)]
		if ids == nil {
			ids = []uint64{k.node.NewID()}
		}
		saved[weak.Make(batch)] = ids
		for _, id := range ids {
			blob := state.Blob{ID: id, AnyBin: k.Bins != nil}
			if len(ids) == 1 {
				blob.Blocks = Blocks(batch.Pages())
			}
			blobs = append(blobs, blob)
		}
	}
	k.blobs = saved
	return blobs
}

// Load gives the spine this worker's share of some blobs.
func (k *Keeper) Load(stored []state.Stored) error {
	batches, err := k.Read(stored)
	k.spine.Restore(batches)
	return err
}

// Read returns this worker's share of some blobs, and leaves the spine as it is.
func (k *Keeper) Read(stored []state.Stored) (batches []*RawBatch, _ error) {
	bins := cmp.Or(k.Bins, &k.node.Bins)
	var builder Builder
	builder.Reset(k.spine.Schema())
	moved := false
	for blob, share := range shares(stored, bins) {
		if err := ReadPages(blob.Read, func(page *Page) { builder.restore(page, share) }); err != nil {
			return nil, err
		}
		moved = moved || *blob.Bins != *bins
		batch := builder.Batch()
		if batch == nil {
			continue
		}
		batches = append(batches, batch)
		if share == nil {
			k.blobs[weak.Make(batch)] = []uint64{blob.ID}
		}
	}
	if moved { // A spine merges well when its batches fall in size.
		slices.SortStableFunc(batches, func(a, b *RawBatch) int { return b.Len() - a.Len() })
	}
	return batches, nil
}

// Equate notes that a batch is the sum of some that were read. Their blobs then stand for it, unless they have grown much larger than it.
func (k *Keeper) Equate(sum *RawBatch, parts []*RawBatch) {
	const mostBlobs = 32
	var ids []uint64
	rows := 0
	for _, part := range parts {
		if k.blobs[weak.Make(part)] == nil {
			return
		}
		ids, rows = append(ids, k.blobs[weak.Make(part)]...), rows+part.Len()
	}
	if sum != nil && len(ids) <= mostBlobs && rows <= 2*sum.Len() {
		k.blobs[weak.Make(sum)] = ids
	}
}

// KeepPending declares a state of updates that are dated in later epochs. The bins are as for a [Keeper]. Restore may be called more than once, as [Batcher.Restore] is.
func KeepPending(op state.Owner, layout string, schemas []record.Schema, bins *partition.Set, pages func() []*Page, restore func([]*Page, *partition.Set)) {
	node := op.Node()
	save := func() []state.Blob {
		if pending := pages(); len(pending) > 0 {
			return []state.Blob{{AnyBin: bins != nil, Blocks: Blocks(pending)}}
		}
		return nil
	}
	load := func(stored []state.Stored) error {
		for blob, share := range shares(stored, cmp.Or(bins, &node.Bins)) {
			var pending []*Page
			if err := ReadPages(blob.Read, func(page *Page) { pending = append(pending, page) }); err != nil {
				return err
			}
			restore(pending, share)
		}
		return nil
	}
	node.Add(&state.State{Kind: state.Pending, Layout: layout, Schemas: schemas, Save: save, Load: load})
}

// shares yields the blobs that can have keys of some bins. Each comes with those bins, or with nil if it has no other keys.
func shares(stored []state.Stored, bins *partition.Set) iter.Seq2[state.Stored, *partition.Set] {
	return func(yield func(state.Stored, *partition.Set) bool) {
		for _, blob := range stored {
			share := bins
			some, all := blob.Share(bins)
			if all {
				share = nil
			}
			if some && !yield(blob, share) {
				return
			}
		}
	}
}

// Blocks lends the encoding of each page.
func Blocks(pages []*Page) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		var block []byte
		for _, page := range pages {
			block, _ = page.AppendBinary(block[:0]) // It never fails.
			if !yield(block) {
				return
			}
		}
	}
}

// ReadPages decodes each block that read lends.
func ReadPages(read func(func([]byte) error) error, use func(*Page)) error {
	return read(func(block []byte) error {
		page := new(Page)
		err := page.UnmarshalBinary(block)
		if err == nil {
			use(page)
		}
		return err
	})
}
