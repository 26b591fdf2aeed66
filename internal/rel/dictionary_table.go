package rel

import (
	"math/bits"
	"slices"

	"github.com/gyre-dataflow/gyre/internal/partition"
	"github.com/gyre-dataflow/gyre/internal/record"
)

// nameTable is a hash table of names, which holds no pointers for the collector to follow. Names are only appended.
type nameTable struct {
	// slots is probed linearly, and is at most three quarters full.
	slots []nameSlot
	// text has the names end to end, by position, and ends says where each stops.
	text []byte
	ends []int
}

// nameSlot has all that a look-up needs, so a short name costs one cache miss.
type nameSlot struct {
	outline
	// place is the name's position plus one, and zero in an empty slot.
	place uint32
	// The number is split, to fill the room that is left.
	numberLow  uint32
	numberHigh uint16
	pinned     bool
	size       uint8 // the name's, up to 255
	tag        uint32
}

// outline is the first and the last bytes of a name. With its size they tell apart all names of up to shortName bytes.
type outline struct{ first, last uint64 }

const shortName = 16

func outlineOf(name string) (o outline) {
	if len(name) >= 8 {
		return outline{wordAt(name), wordAt(name[len(name)-8:])}
	}
	for i := range len(name) {
		o.first = o.first<<8 | uint64(name[i])
	}
	return o
}

func wordAt(s string) uint64 {
	_ = s[7]
	return uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24 | uint64(s[4])<<32 | uint64(s[5])<<40 | uint64(s[6])<<48 | uint64(s[7])<<56
}

// tagOf returns the part of a name's hash that chooses its slot.
func tagOf(name string) uint32 { return uint32(record.KeyWord(name)) }

func (s *nameSlot) position() int  { return int(s.place) - 1 }
func (s *nameSlot) number() uint64 { return uint64(s.numberHigh)<<32 | uint64(s.numberLow) }

func (t *nameTable) len() int { return len(t.ends) }

func (t *nameTable) name(position int) []byte {
	if position == 0 {
		return t.text[:t.ends[0]]
	}
	return t.text[t.ends[position-1]:t.ends[position]]
}

func (t *nameTable) bytes() int {
	const slotBytes = 32
	return slotBytes*len(t.slots) + 8*cap(t.ends) + cap(t.text)
}

// all yields the slots that are in use.
func (t *nameTable) all(yield func(*nameSlot) bool) {
	for i := range t.slots {
		if t.slots[i].place != 0 && !yield(&t.slots[i]) {
			return
		}
	}
}

// find returns the slot of a name, which is borrowed until another is added, or nil.
func (t *nameTable) find(tag uint32, name string) *nameSlot {
	if len(t.slots) == 0 {
		return nil
	}
	o, size, mask := outlineOf(name), uint8(min(len(name), 255)), len(t.slots)-1
	for i := int(tag) & mask; t.slots[i].place != 0; i = (i + 1) & mask {
		if s := &t.slots[i]; s.tag == tag && s.outline == o && s.size == size && (size <= shortName || string(t.name(s.position())) == name) {
			return s
		}
	}
	return nil
}

// add appends a name that is not there, and returns its slot as find does.
func (t *nameTable) add(name string, number uint64) *nameSlot {
	t.reserve(t.len() + 1)
	if len(t.text)+len(name) > cap(t.text) {
		t.text = slices.Grow(t.text, len(t.text)+len(name)) // Append would grow by only a quarter.
	}
	t.text = append(t.text, name...)
	t.ends = append(t.ends, len(t.text))
	return t.put(nameSlot{
		outline: outlineOf(name), place: uint32(t.len()), numberLow: uint32(number), numberHigh: uint16(number >> 32), size: uint8(min(len(name), 255)), tag: tagOf(name),
	})
}

// reserve makes room for so many names in all.
func (t *nameTable) reserve(names int) {
	if 4*names <= 3*len(t.slots) {
		return
	}
	old := *t
	t.slots = make([]nameSlot, 1<<bits.Len(uint(4*names/3)))
	clear(t.slots) // New memory is written before it is read.
	t.ends = slices.Grow(t.ends, 3*len(t.slots)/4-t.len())
	for s := range old.all {
		t.put(*s)
	}
}

func (t *nameTable) put(s nameSlot) *nameSlot {
	mask := len(t.slots) - 1
	i := int(s.tag) & mask
	for t.slots[i].place != 0 {
		i = (i + 1) & mask
	}
	t.slots[i] = s
	return &t.slots[i]
}

// only returns a table of the names in some slots, with positions in that order.
func (t *nameTable) only(slots []*nameSlot) (kept nameTable) {
	kept.reserve(len(slots))
	for _, s := range slots {
		kept.text = append(kept.text, t.name(s.position())...)
		kept.ends = append(kept.ends, len(kept.text))
		kept.put(*s).place = uint32(kept.len())
	}
	return kept
}

// warmRows is how many names are looked up together.
const warmRows = 128

// warm reads the slots where find will start for some tags. In a loop as plain as this their cache misses
// overlap. The result only keeps the loads from being optimised away.
//
//go:noinline
func (t *nameTable) warm(tags []uint32) (sum uint32) {
	if slots := t.slots; len(slots) > 0 {
		for _, tag := range tags {
			sum += slots[int(tag)&(len(slots)-1)].place + slots[int(tag+1)&(len(slots)-1)].place
		}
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

// numberingOf returns the numbering in which just the numbers of a table are in use.
func numberingOf(t *nameTable) *numbering {
	used := make([]uint64, 0, t.len())
	for s := range t.all {
		used = append(used, s.number())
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
