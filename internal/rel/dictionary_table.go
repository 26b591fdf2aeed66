package rel

import (
	"bytes"
	"math/bits"
	"slices"

	"github.com/gyre-dataflow/gyre/internal/column"
	"github.com/gyre-dataflow/gyre/internal/partition"
)

// nameTable is a hash table of names, which holds no pointers for the collector to follow. Names are only appended.
type nameTable struct {
	// slots is probed linearly, and is at most half full. A slot has the high half of a name's hash word, and then its position in entries plus one.
	slots   []uint64
	entries []nameEntry
	text    []byte // the names, end to end
}

type nameEntry struct {
	number uint64
	start  int
	size   uint32
	pinned bool
}

const positionMask = 1<<32 - 1

func positionIn(slot uint64) int { return int(slot&positionMask) - 1 }

func (t *nameTable) name(position int) []byte {
	e := &t.entries[position]
	return t.text[e.start:][:e.size]
}

func (t *nameTable) bytes() int {
	const entryBytes = 24
	return 8*len(t.slots) + entryBytes*cap(t.entries) + cap(t.text)
}

// home returns the first slot in which a name can be, by its hash word or by its slot.
func (t *nameTable) home(word uint64) int {
	slot, _ := bits.Mul64(word&^positionMask, uint64(len(t.slots)))
	return int(slot)
}

// find returns the position of a name, or -1.
func (t *nameTable) find(word uint64, name []byte) int {
	if len(t.slots) == 0 {
		return -1
	}
	for i := t.home(word); t.slots[i] != 0; i = (i + 1) & (len(t.slots) - 1) {
		if position := positionIn(t.slots[i]); t.slots[i]^word <= positionMask && bytes.Equal(t.name(position), name) {
			return position
		}
	}
	return -1
}

// add appends a name that is not there, and returns its position.
func (t *nameTable) add(word uint64, name []byte, number uint64) int {
	if 2*len(t.entries) >= len(t.slots) {
		old := t.slots
		t.slots = make([]uint64, max(16, 2*len(old)))
		for _, slot := range old {
			if slot != 0 {
				t.place(slot)
			}
		}
	}
	t.entries, t.text = append(t.entries, nameEntry{number: number, start: len(t.text), size: uint32(len(name))}), append(t.text, name...)
	t.place(word&^positionMask | uint64(len(t.entries)))
	return len(t.entries) - 1
}

// only returns a table of the names in some slots, in that order.
func (t *nameTable) only(slots []uint64) nameTable {
	kept := nameTable{slots: make([]uint64, 2<<bits.Len(uint(len(slots))))}
	for i, slot := range slots {
		e := t.entries[positionIn(slot)]
		kept.add(slot, t.name(positionIn(slot)), e.number)
		kept.entries[i].pinned = e.pinned
	}
	return kept
}

func (t *nameTable) place(slot uint64) {
	i := t.home(slot)
	for t.slots[i] != 0 {
		i = (i + 1) & (len(t.slots) - 1)
	}
	t.slots[i] = slot
}

// warmRows is how many names are looked up together.
const warmRows = 128

// warm reads what find will for up to warmRows names. Each look-up is three cache misses in a row, but in loops as plain
// as these, those of different names overlap. The result only keeps the loads from being optimised away.
//
//go:noinline
func (t *nameTable) warm(words *column.Vector, from, to int) (sum byte) {
	if len(t.text) == 0 {
		return 0
	}
	var room [warmRows]int
	found := room[:to-from]
	for i := range found {
		found[i] = int(t.slots[t.home(words.At(from+i))] & positionMask)
	}
	for i, position := range found {
		found[i] = t.entries[max(position, 1)-1].start
	}
	for _, start := range found {
		sum += t.text[min(start, len(t.text)-1)]
	}
	return sum
}

// numbering gives out numbers whose low bits are their name's bin. So workers need not agree on anything, however the bins move between
// them. Bins fill at about one rate and the least free numbers are used first, so the numbers are nearly dense.
type numbering struct {
	// For each bin, next counts the numbers that have ever been in use, and free lists those that are not, the greatest first.
	next [partition.Bins]uint64
	free [partition.Bins][]uint64
}

func (n *numbering) take(bin uint64) uint64 {
	if free := n.free[bin]; len(free) > 0 {
		n.free[bin] = free[:len(free)-1]
		return free[len(free)-1]
	}
	n.next[bin]++
	return (n.next[bin]-1)*partition.Bins + bin
}

// numberingOf returns the numbering in which just the numbers of some entries are in use.
func numberingOf(entries []nameEntry) *numbering {
	used := make([]uint64, len(entries))
	for i := range entries {
		used[i] = entries[i].number
	}
	slices.Sort(used)
	n := new(numbering)
	for _, number := range used {
		bin := number % partition.Bins
		for unused := n.next[bin]*partition.Bins + bin; unused < number; unused += partition.Bins {
			n.free[bin] = append(n.free[bin], unused)
		}
		n.next[bin] = number/partition.Bins + 1
	}
	for _, free := range n.free {
		slices.Reverse(free)
	}
	return n
}
