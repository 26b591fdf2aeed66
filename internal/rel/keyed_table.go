package rel

import (
	"math/bits"
	"math/rand/v2"

	"github.com/gyre-dataflow/gyre/internal/column"
)

// keyTable finds the entries of a [Keyed] operator by the hashes that route their keys, which are computed a column at a time.
// Unlike a Go map, it need not look at a key of one word at all. It uses linear probing, and is at most half full.
type keyTable struct {
	shape column.Shape
	slots []keySlot
	len   int
	// A hash's first slot is the high bits of its mix with the seed. That is random, so that no set of keys is always slow. The order
	// of the slots never reaches a result or a checkpoint.
	seed  uint64
	shift int

	code []byte // scratch
}

type keySlot struct {
	hash  uint64
	entry *keyEntry
}

const leastKeySlots = 8

func newKeyTable(shape column.Shape) *keyTable {
	t := &keyTable{shape: shape, seed: rand.Uint64()}
	t.resize(leastKeySlots)
	return t
}

func (t *keyTable) home(hash uint64) int { return int(column.Mix(t.seed, hash) >> (t.shift & 63)) }

func (t *keyTable) next(i int) int { return (i + 1) & (len(t.slots) - 1) }

// find returns the entry of key i of some columns, which has a hash, or nil.
func (t *keyTable) find(keys *column.Records, i int, hash uint64) *keyEntry {
	for at := t.home(hash); t.slots[at].entry != nil; at = t.next(at) {
		slot := &t.slots[at]
		if slot.hash != hash {
			continue
		}
		if t.shape.Narrow() { // The hash of one word is a bijection.
			return slot.entry
		}
		t.code = keys.AppendCode(t.code[:0], i)
		if slot.entry.key == column.Code(t.code) {
			return slot.entry
		}
	}
	return nil
}

// get returns the entry of a key, or nil.
func (t *keyTable) get(key column.Code) *keyEntry {
	hash := key.Hash(t.shape)
	for at := t.home(hash); t.slots[at].entry != nil; at = t.next(at) {
		if slot := &t.slots[at]; slot.hash == hash && slot.entry.key == key {
			return slot.entry
		}
	}
	return nil
}

// add adds an entry whose key is absent.
func (t *keyTable) add(e *keyEntry) {
	t.len++
	if 2*t.len > len(t.slots) {
		t.resize(2 * len(t.slots))
	}
	t.place(keySlot{e.key.Hash(t.shape), e})
}

func (t *keyTable) place(slot keySlot) {
	at := t.home(slot.hash)
	for t.slots[at].entry != nil {
		at = t.next(at)
	}
	t.slots[at] = slot
}

// remove removes an entry that is present. It moves later ones back into the gap, if their searches would otherwise stop there.
func (t *keyTable) remove(e *keyEntry) {
	gap, mask := t.home(e.key.Hash(t.shape)), len(t.slots)-1
	for t.slots[gap].entry != e {
		gap = t.next(gap)
	}
	for at := t.next(gap); t.slots[at].entry != nil; at = t.next(at) {
		if (at-t.home(t.slots[at].hash))&mask >= (at-gap)&mask {
			t.slots[gap] = t.slots[at]
			gap = at
		}
	}
	t.slots[gap] = keySlot{}
	t.len--
	if 32*t.len < len(t.slots) && len(t.slots) > leastKeySlots {
		t.resize(len(t.slots) / 2)
	}
}

func (t *keyTable) resize(slots int) {
	old := t.slots
	t.slots, t.shift = make([]keySlot, slots), 64-bits.TrailingZeros(uint(slots))
	for _, slot := range old {
		if slot.entry != nil {
			t.place(slot)
		}
	}
}

// keys yields every key, in no fixed order.
func (t *keyTable) keys(yield func(string) bool) {
	for _, slot := range t.slots {
		if slot.entry != nil && !yield(string(slot.entry.key)) {
			return
		}
	}
}
