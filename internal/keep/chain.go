package keep

import (
	"iter"
	"maps"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/gyre-dataflow/gyre/internal/wire"
)

// Bins is the number of classes into which keys hash, whatever the number of workers.
const Bins = 4096

// Chain keeps a map as a piece with all its entries, and then a piece of those that changed for each checkpoint. It starts again
// before the chain has twice as much as the map. A nil chain does nothing.
type Chain[E any] struct {
	shelf   *Shelf
	entries map[string]E
	save    func([]byte, E) []byte
	load    func(key string, r *wire.Reader)

	pieces []Piece
	// What the pieces hold: how many entries, and the bytes of the first piece and of the others.
	written, baseBytes, laterBytes int
	// changed is nil if so much has that all will be written.
	changed map[string]struct{}
}

// NewChain keeps a map whose keys are ordered encodings, each on the worker to which its bin is routed. Load must add an entry to it.
func NewChain[E any](op Owner, layout string, entries map[string]E, save func([]byte, E) []byte, load func(string, *wire.Reader)) *Chain[E] {
	s := Of(op)
	if s == nil {
		return nil
	}
	c := &Chain[E]{shelf: s, entries: entries, save: save, load: load}
	s.Add(op, State{layout, c.snapshot, c.restore})
	return c
}

// Touch notes that a key's entry may have been added, changed or removed.
func (c *Chain[E]) Touch(key string) {
	if c == nil || c.changed == nil {
		return
	}
	if c.changed[key] = struct{}{}; len(c.changed) > len(c.entries)/2 {
		c.changed = nil
	}
}

func (c *Chain[E]) snapshot() []Piece {
	const mostPieces = 32
	if c.changed == nil || len(c.pieces) >= mostPieces || c.laterBytes > c.baseBytes || c.written+len(c.changed) > 2*len(c.entries) {
		c.pieces, c.written, c.laterBytes = nil, 0, 0
		c.baseBytes = c.addPiece(maps.Keys(c.entries))
	} else {
		c.laterBytes += c.addPiece(maps.Keys(c.changed))
	}
	c.changed = map[string]struct{}{}
	pieces := slices.Clone(c.pieces)
	if n := len(pieces); n > 0 {
		c.pieces[n-1].Blocks = nil // From now on it is on disk.
	}
	return pieces
}

// addPiece returns its size. A key that is not in the map has an empty value.
func (c *Chain[E]) addPiece(keys iter.Seq[string]) (size int) {
	var blocks blockWriter
	var value []byte
	for key := range keys {
		value = value[:0]
		if e, present := c.entries[key]; present {
			value = c.save(value, e)
		}
		last := blocks.open()
		*last = wire.AppendBytes(wire.AppendBytes(*last, key), value)
		c.written, size = c.written+1, size+len(key)+len(value)
	}
	if len(blocks) > 0 {
		c.pieces = append(c.pieces, Piece{ID: c.shelf.NewID(), Blocks: slices.Values(blocks)})
	}
	return size
}

// restore reads the newest pieces first, and takes the first entry that it finds for each key.
func (c *Chain[E]) restore(stored []Stored) error {
	s := c.shelf
	if !s.Rescaled() {
		stored = slices.DeleteFunc(stored, func(p Stored) bool { return p.Worker != s.Worker })
		for _, p := range stored {
			c.pieces = append(c.pieces, Piece{ID: p.ID})
		}
		c.changed = map[string]struct{}{}
	}
	removed := map[string]bool{}
	for _, p := range slices.Backward(stored) {
		c.laterBytes, c.baseBytes = c.laterBytes+c.baseBytes, 0
		if err := p.Read(func(block []byte) error { return c.restoreBlock(block, removed) }); err != nil {
			return err
		}
	}
	return nil
}

func (c *Chain[E]) restoreBlock(block []byte, removed map[string]bool) error {
	r := wire.NewReader(block)
	for r.Len() > 0 {
		key, value := r.Bytes(), r.Bytes()
		c.written, c.baseBytes = c.written+1, c.baseBytes+len(key)+len(value)
		_, known := c.entries[string(key)]
		switch mine := int(xxh3.Hash(key)%Bins)%c.shelf.Peers == c.shelf.Worker; {
		case known || removed[string(key)] || !mine && c.shelf.Rescaled():
		case len(value) == 0:
			removed[string(key)] = true
		default:
			entry := wire.NewReader(value)
			c.load(string(key), entry)
			r.Fail(entry.Finish())
		}
	}
	return r.Finish()
}
