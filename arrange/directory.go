package arrange

import (
	"math"
	"math/bits"
	"slices"

	"github.com/gyre-dataflow/gyre/internal/column"
	"github.com/gyre-dataflow/gyre/internal/fastpath"
)

// directory is a page's filter and index in one.
//
// It cuts the range of the first key word that varies into slots, several for each key.
// One load then says whether any key lies in a slot, and how many lie before it.
//
// Keys that lie in clumps, as pairs of numbers do, would crowd into a few slots. Those are placed by their hashes.
type directory struct {
	// Each group covers 32 slots. Its low half has a bit for each that is occupied, and
	// its high half is the number of keys in earlier groups.
	groups []uint64
	word   int
	shift  uint // from a distance within the word's range to a slot
	// exact says that the keys differ in no other word, and that a slot holds only one value of it.
	exact bool
	// byHash, if the slots are those of hashes, lists the keys' positions by group.
	byHash []uint16
}

// matchAll serves every page with too few keys to need a directory. It has two slots, and lets all keys through.
var matchAll = []uint64{0b11}

const fewKeys, slotsPerKey = 4, 16

// drafter makes directories. It fills them in its own storage and returns copies, because a load from memory that is new to the
// process maps a shared page of zeros, and the store after it must then interrupt every other core to replace that page.
type drafter struct {
	groups []uint64
	byHash []uint16
	hasher hasher
}

func (r *drafter) directoryOf(p *Page, keys *column.Records) directory {
	if p.nkey <= fewKeys || !fastpath.Directory.Allowed() {
		return directory{groups: matchAll, shift: 63}
	}
	d := r.draft(p, keys)
	d.groups, d.byHash = slices.Clone(d.groups), slices.Clone(d.byHash)
	return d
}

func zeroed[T any](storage *[]T, n int) []T {
	*storage = append((*storage)[:0], make([]T, n)...)
	return *storage
}

func (r *drafter) draft(p *Page, keys *column.Records) directory {
	fastpath.Directory.Note()
	var d directory
	for d.word < len(keys.Words)-1 && p.words[d.word].Constant() {
		d.word++
	}
	span := p.words[d.word].Range
	d.shift = uint(max(0, span.Bits()-bits.Len(uint(slotsPerKey*p.nkey))))
	if clumped(&keys.Words[d.word], span.Min, d.shift) && p.nkey <= math.MaxUint16 && fastpath.HashDirectory.Allowed() {
		r.fillByHash(&d, r.hasher.hash(keys))
		return d
	}
	d.exact = d.shift == 0 && !p.keys.HasTails() &&
		!slices.ContainsFunc(p.keys.Words[d.word+1:], func(w column.Packed) bool { return !w.Constant() })
	d.groups = zeroed(&r.groups, int((span.Max-span.Min)>>d.shift/32+1))
	d.fill(&keys.Words[d.word], span.Min)
	return d
}

// clumped reports whether most of a sample of the words share a slot with the one before.
func clumped(words *column.Vector, least uint64, shift uint) bool {
	const samples = 32
	balance := 0
	for k, step := 1, words.Len()/samples|1; k < words.Len(); k += step {
		balance--
		if (words.At(k)-least)>>shift == (words.At(k-1)-least)>>shift {
			balance += 2
		}
	}
	return balance > 0
}

// fill marks the slot of each word's distance from least.
func (d *directory) fill(words *column.Vector, least uint64) {
	groups, shift := d.groups, d.shift&63
	for k := range words.Len() {
		slot := (words.At(k) - least) >> shift
		groups[slot/32] = groups[slot/32] + 1<<32 | 1<<(slot%32)
	}
	var before uint64
	for g, group := range groups {
		groups[g] = before<<32 | uint64(uint32(group))
		before += group >> 32
	}
}

// fillByHash gives each key the first free place from where [Page.filter] will point.
func (r *drafter) fillByHash(d *directory, hashes *column.Vector) {
	slotBits := max(5, bits.Len(uint(slotsPerKey/2*hashes.Len())))
	d.groups, d.shift = zeroed(&r.groups, 1<<slotBits/32+1), uint(64-slotBits)
	d.fill(hashes, 0)
	d.groups[len(d.groups)-1] = uint64(hashes.Len()) << 32
	d.byHash = zeroed(&r.byHash, hashes.Len())
	for k, hash := range hashes.Each() {
		slot := hash >> d.shift
		at := rank(d.groups[slot/32], slot)
		for d.byHash[at] != 0 {
			at++
		}
		d.byHash[at] = uint16(k + 1)
	}
}

// rank returns at most how many keys lie before a slot of a group, and exactly that if no slot has two.
func rank(group, slot uint64) int {
	return int(group>>32) + bits.OnesCount32(uint32(group)&(1<<(slot%32)-1))
}

// hasher keeps the storage of some keys' hashes.
type hasher struct{ hashes column.Vector }

func (h *hasher) hash(keys *column.Records) *column.Vector {
	h.hashes.Reset()
	hashes := keys.AppendHashes(h.hashes.Extend(keys.Len())[:0])
	for i, hash := range hashes {
		hashes[i] = hash << 16 // The highest bits have chosen the worker.
	}
	return &h.hashes
}

// decides reports whether the directory alone can tell which of the keys the page has.
func (p *Page) decides(keys *column.Records) bool {
	if !p.directory.exact || len(keys.Bytes) > 0 {
		return false
	}
	for w := range keys.Words {
		if words := &keys.Words[w]; w != p.directory.word && (len(words.Each()) > 0 || words.At(0) != p.words[w].Min) {
			return false
		}
	}
	return fastpath.ExactDirectory.Take()
}

// filter appends a hit for each of the keys from lo to hi that the page may have. It is given the word,
// or the hash, that its directory goes by. A hit's Lo is the rank of its slot.
func (p *Page) filter(hits []Hit, words *column.Vector, span column.Range, lo, hi int) []Hit {
	n := len(hits)
	hits = slices.Grow(hits, hi-lo)[:n+hi-lo]
	d := &p.directory
	groups, shift := d.groups, d.shift&63
	for k := lo; k < hi; k++ {
		distance := words.At(k) - span.Min
		if distance > span.Max-span.Min {
			continue
		}
		// Hits and misses come unpredictably, so the rest has no branch.
		slot := distance >> shift
		group := groups[slot/32]
		hits[n].Key, hits[n].Lo = k, rank(group, slot)
		n += int(group >> (slot % 32) & 1)
	}
	return hits[:n]
}
