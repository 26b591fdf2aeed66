package record

import (
	"time"
	"unsafe"

	"github.com/gyre-dataflow/gyre/internal/column"
)

// A number's code is an unsigned integer of its own size, with its own order.

type bitPattern interface {
	uint8 | uint16 | uint32 | uint64
}

func (f field) signBit() uint64 { return 1 << (8*f.size - 1) }

// flip returns the bits that turn an integer into its code, and back.
func (f field) flip() uint64 {
	if f.kind == signed {
		return f.signBit()
	}
	return 0
}

// infinity returns the bits of a float's positive infinity.
func (f field) infinity() uint64 {
	if f.size == 4 {
		return 0x7f80_0000
	}
	return 0x7ff0_0000_0000_0000
}

// code returns the code of the number at p.
func (f field) code(p unsafe.Pointer) uint64 {
	var raw uint64
	switch {
	case f.kind == seconds:
		return Int64((*time.Time)(p).Unix())
	case f.kind == nanoseconds:
		return uint64((*time.Time)(p).Nanosecond())
	case f.size == 1:
		raw = uint64(*(*uint8)(p))
	case f.size == 2:
		raw = uint64(*(*uint16)(p))
	case f.size == 4:
		raw = uint64(*(*uint32)(p))
	default:
		raw = *(*uint64)(p)
	}
	if f.kind != float {
		return raw ^ f.flip()
	}
	// Floats are coded by distance from the middle, where both zeros meet.
	middle := f.signBit()
	switch magnitude := raw &^ middle; {
	case magnitude > f.infinity():
		return 0 // NaN
	case raw == magnitude:
		return middle + magnitude
	default:
		return middle - magnitude
	}
}

// set stores at p the number whose code is in the low bits of code.
func (f field) set(p unsafe.Pointer, code uint64) {
	raw := code ^ f.flip()
	switch f.kind {
	case seconds:
		t := (*time.Time)(p)
		*t = time.Unix(int64(code^1<<63), int64(t.Nanosecond())).UTC()
		return
	case nanoseconds:
		t := (*time.Time)(p)
		*t = time.Unix(t.Unix(), int64(uint32(code))).UTC()
		return
	case float:
		middle := f.signBit()
		code &= middle<<1 - 1
		switch {
		case code == 0:
			raw = middle - 1 // NaN
		case code >= middle:
			raw = code - middle
		default:
			raw = middle | (middle - code)
		}
	}
	switch f.size {
	case 1:
		*(*uint8)(p) = uint8(raw)
	case 2:
		*(*uint16)(p) = uint16(raw)
	case 4:
		*(*uint32)(p) = uint32(raw)
	default:
		*(*uint64)(p) = raw
	}
}

// load adds this number of each row to the corresponding word.
func (p placed) load(words []uint64, all Rows) {
	all = all.field(p.field)
	switch {
	case !p.isInteger():
		for i := range words {
			words[i] |= p.code(all.at(i)) << p.shift
		}
	case p.size == 1:
		loadIntegers[uint8](words, all, p.flip(), p.shift)
	case p.size == 2:
		loadIntegers[uint16](words, all, p.flip(), p.shift)
	case p.size == 4:
		loadIntegers[uint32](words, all, p.flip(), p.shift)
	default:
		loadIntegers[uint64](words, all, p.flip(), p.shift)
	}
}

// store sets this number of each row from the corresponding word.
func (p placed) store(all Rows, words *column.Vector) {
	all = all.field(p.field)
	switch {
	case !p.isInteger():
		for i := range all.n {
			p.set(all.at(i), words.At(i)>>p.shift)
		}
	case p.size == 1:
		storeIntegers[uint8](all, words, p.flip(), p.shift)
	case p.size == 2:
		storeIntegers[uint16](all, words, p.flip(), p.shift)
	case p.size == 4:
		storeIntegers[uint32](all, words, p.flip(), p.shift)
	default:
		storeIntegers[uint64](all, words, p.flip(), p.shift)
	}
}

func loadIntegers[B bitPattern](words []uint64, all Rows, flip uint64, shift uint) {
	for i := range words {
		words[i] |= (uint64(*(*B)(all.at(i))) ^ flip) << (shift & 63)
	}
}

func storeIntegers[B bitPattern](all Rows, words *column.Vector, flip uint64, shift uint) {
	each := words.Each()
	for i, word := range each {
		*(*B)(all.at(i)) = B(word>>(shift&63) ^ flip)
	}
	same := B(words.At(0)>>shift ^ flip)
	for i := len(each); i < all.n; i++ {
		*(*B)(all.at(i)) = same
	}
}

// Int64 returns the word that encodes an int64.
func Int64(n int64) uint64 { return uint64(n) ^ 1<<63 }
