package state

import (
	"iter"
	"maps"
	"reflect"
	"slices"

	"github.com/gyre-dataflow/gyre/internal/record"
	"github.com/gyre-dataflow/gyre/internal/wire"
)

// Chain keeps a map as a blob with all its entries, and then a blob of those that changed for each checkpoint. It starts again
// before the chain has twice as much as the map. A nil chain does nothing.
type Chain[E any] struct {
	node    *Node
	keys    *record.Format
	entries map[string]E
	save    func([]byte, E) []byte
	load    func(key string, r *wire.Reader)

	blobs []Blob
	// What the blobs hold: how many entries, and the bytes of the first blob and of the others.
	written, baseBytes, laterBytes int
	// changed is nil if so much has that all will be written.
	changed map[string]struct{}
}

// NewChain keeps a map whose keys are the ordered encodings of a type, each on the worker that owns its bin. Load must add an entry to it.
// The types are the key's, and then any others of the user's.
func NewChain[E any](op Owner, layout string, types []reflect.Type, entries map[string]E, save func([]byte, E) []byte, load func(string, *wire.Reader)) *Chain[E] {
	c := &Chain[E]{node: op.Node(), entries: entries, save: save, load: load}
	c.node.KeepHistory(&State{Kind: Keyed, Layout: layout, Schemas: record.DescribeAll(types...), Save: c.snapshot, Load: c.restore})
	if !c.node.Durable() {
		return nil
	}
	c.keys, _ = record.FormatOf(types[0], record.Key) // The keys have been encoded, so they have a format.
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

func (c *Chain[E]) snapshot() []Blob {
	const mostBlobs = 32
	if c.changed == nil || len(c.blobs) >= mostBlobs || c.laterBytes > c.baseBytes || c.written+len(c.changed) > 2*len(c.entries) {
		c.blobs, c.written, c.laterBytes = nil, 0, 0
		c.baseBytes = c.addBlob(maps.Keys(c.entries))
	} else {
		c.laterBytes += c.addBlob(maps.Keys(c.changed))
	}
	c.changed = map[string]struct{}{}
	blobs := slices.Clone(c.blobs)
	if n := len(blobs); n > 0 {
		c.blobs[n-1].Blocks = nil // From now on it is on disk.
	}
	return blobs
}

// addBlob returns its size. A key that is not in the map has an empty value.
func (c *Chain[E]) addBlob(keys iter.Seq[string]) (size int) {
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
		c.blobs = append(c.blobs, Blob{ID: c.node.NewID(), Blocks: slices.Values(blocks)})
	}
	return size
}

// restore reads the newest blobs first, and takes the first entry that it finds for each key.
func (c *Chain[E]) restore(stored []Stored) error {
	stored = slices.DeleteFunc(stored, func(b Stored) bool {
		some, _ := b.Share(&c.node.Bins)
		return !some
	})
	if !slices.ContainsFunc(stored, func(b Stored) bool { return *b.Bins != c.node.Bins }) { // The chain can go on as it is.
		for _, b := range stored {
			c.blobs = append(c.blobs, Blob{ID: b.ID})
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
		switch rescaled := c.changed == nil; {
		case known || removed[string(key)] || rescaled && !c.node.Bins.Has(c.keys.HashOrdered(key)):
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
