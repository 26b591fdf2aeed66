package column

import (
	"encoding/binary"
	"math/bits"

	"github.com/gyre-dataflow/gyre/internal/fastpath"
)

// Packed is an immutable sequence of words, each stored as its distance from the
// least in as few bytes as the greatest needs. Equal words take no bytes at all.
//
// To make one, call Plan and then Fill with the same vector. The two steps let
// many columns share one allocation.
type Packed struct {
	data  []byte // runs on past the last word, so that any word is one load
	width int
	mask  uint64
	Range
}

// noRoom is what constant columns read from, and nothing writes to.
var noRoom [8]byte

// Room returns space in which to fill columns whose plans add up to size.
func Room(size int) []byte {
	if size == 0 {
		return nil
	}
	return make([]byte, size+len(noRoom))
}

// Plan chooses the encoding of v, and returns its size in bytes.
func (p *Packed) Plan(v *Vector, order Order) int {
	p.Range = v.Bounds(order)
	p.chooseWidth()
	return p.width * v.Len()
}

func (p *Packed) chooseWidth() {
	p.width = (p.Bits() + 7) / 8
	p.mask = 1<<(8*p.width) - 1
}

// Fill encodes v at the start of room, and returns the rest of room.
func (p *Packed) Fill(v *Vector, room []byte) []byte {
	width, base, at := p.width, p.Min, 0
	if width == 0 {
		p.data = noRoom[:] // Always in cache.
		return room
	}
	p.data = room
	for _, x := range v.each {
		binary.LittleEndian.PutUint64(room[at:at+8:at+8], x-base)
		at += width
	}
	return room[at:]
}

// At returns word i.
func (p *Packed) At(i int) uint64 {
	at := i * p.width
	return p.Min + binary.LittleEndian.Uint64(p.data[at:at+8:at+8])&p.mask
}

// Constant reports whether all words are equal.
func (p *Packed) Constant() bool { return p.width == 0 }

// AppendTo adds words lo to hi, exclusive, to v.
func (p *Packed) AppendTo(v *Vector, lo, hi int) {
	if p.width == 0 {
		v.Repeat(p.Min, hi-lo)
		return
	}
	words := v.Extend(hi - lo)
	data, width, base, mask, at := p.data, p.width, p.Min, p.mask, lo*p.width
	for i := range words {
		words[i] = base + binary.LittleEndian.Uint64(data[at:at+8:at+8])&mask
		at += width
	}
}

// GatherTo adds the words at the given positions to v.
func (p *Packed) GatherTo(v *Vector, positions []int) {
	if p.width == 0 {
		v.Repeat(p.Min, len(positions))
		return
	}
	words := v.Extend(len(positions))[:len(positions)]
	data, width, base, mask := p.data, p.width, p.Min, p.mask
	for i, position := range positions {
		at := position * width
		words[i] = base + binary.LittleEndian.Uint64(data[at:at+8:at+8])&mask
	}
}

// Search returns the first position from lo to hi whose word is at least x, or
// hi. Those words must be sorted.
//
// It guesses the position from x's place in the range and gallops from there.
// For evenly spread words that costs about one cache miss, and for any others at
// most twice a binary search.
func (p *Packed) Search(lo, hi int, x uint64) int {
	if lo == hi || x > p.Max {
		return hi
	}
	first := p.Min
	if lo > 0 {
		first = p.At(lo)
	}
	if x <= first {
		return lo
	}
	if fastpath.Interpolation.Take() {
		upper, lower := bits.Mul64(x-first, uint64(hi-1-lo))
		ahead, _ := bits.Div64(upper, lower, p.Max-first)
		lo, hi = p.bracket(lo, hi, lo+int(ahead), x)
	}
	for lo < hi {
		if mid := int(uint(lo+hi) >> 1); p.At(mid) < x {
			lo = mid + 1
		} else {
			hi = mid
		}
	}
	return lo
}

// bracket narrows the bounds of a search by doubling steps away from guess.
func (p *Packed) bracket(lo, hi, guess int, x uint64) (int, int) {
	if p.At(guess) < x {
		for step := 1; guess+step < hi; step *= 2 {
			if p.At(guess+step) >= x {
				return guess + 1, guess + step
			}
			guess += step
		}
		return guess + 1, hi
	}
	for step := 1; guess-step >= lo; step *= 2 {
		if p.At(guess-step) < x {
			return guess - step + 1, guess
		}
		guess -= step
	}
	return lo, guess
}
