package record

import (
	"bytes"
	"encoding/binary"
	"math"
	"reflect"
	"slices"
	"strings"
	"unsafe"

	"github.com/zeebo/xxh3"

	"github.com/gyre-dataflow/gyre/internal/column"
)

// This file moves records between columns and their ordered encodings, which [Codec.AppendOrdered] describes. It
// needs no Go type, so it also serves records whose program is gone.

// usualWords is how many words of a record are kept on the stack. A wider one takes an allocation.
const usualWords = 16

// AppendOrderedAt appends the ordered encoding of record i of src.
func (c *Format) AppendOrderedAt(dst []byte, src *column.Records, i int) []byte {
	tail := src.Tail(i)
	if len(tail) == 0 {
		tail = []byte(c.blank)
	}
	parts := make([][]byte, 0, 16) // the encoding of each field, in the order in which they are stored
	for w, word := range c.words {
		for _, p := range word {
			parts = append(parts, p.appendCode(nil, src.Words[w].At(i)>>p.shift))
		}
	}
	for j, f := range c.tail {
		if f.kind == text && j == len(c.tail)-1 {
			parts = append(parts, appendText(nil, string(tail)))
			break
		}
		n := f.length(tail)
		parts, tail = append(parts, tail[:n]), tail[n:]
	}
	for _, place := range c.places {
		dst = append(dst, parts[place]...)
	}
	return dst
}

// EncodeOrdered adds to dst, which has the format's shape, the record with an ordered encoding.
func (c *Format) EncodeOrdered(dst *column.Records, code []byte) {
	var room [usualWords]uint64
	row := c.rowOf(room[:0], code)
	dst.Repeat(&row, 1)
}

// HashOrdered returns the hash that [column.Records.AppendHashes] gives the key with an ordered encoding.
func (c *Format) HashOrdered(code []byte) (hash uint64) {
	var room [usualWords]uint64
	for _, word := range c.rowOf(room[:0], code).Words {
		hash = column.Mix(hash, word)
	}
	return hash
}

// rowOf returns the record with an ordered encoding, in the storage of words.
func (c *Format) rowOf(words []uint64, code []byte) column.Row {
	parts := slices.Grow(make([][]byte, 0, 16), len(c.fields))[:len(c.fields)]
	for j, f := range c.fields {
		n := f.length(code)
		parts[c.places[j]], code = code[:n], code[n:]
	}
	for _, word := range c.words {
		var x uint64
		for _, p := range word {
			x |= codeOf(parts[0]) << p.shift
			parts = parts[1:]
		}
		words = append(words, x)
	}
	if len(c.tail) == 0 {
		return column.Row{Words: words}
	}
	if last := len(parts) - 1; c.tail[last].kind == text {
		parts[last] = bytes.ReplaceAll(parts[last][:len(parts[last])-len(terminator)], []byte(escapedZero), []byte{0})
	}
	tail := slices.Concat(parts...)
	if string(tail) == c.blank {
		tail = nil
	}
	return column.Row{Words: append(words, summarise(tail, c.role)), Tail: tail}
}

// hash returns what [column.Records.AppendHashes] gives the key at p. It leaves the key's tail in scratch.
func (c *Format) hash(p unsafe.Pointer, scratch *[]byte) (hash uint64) {
	for _, word := range c.words {
		var x uint64
		for _, f := range word {
			x |= f.code(unsafe.Add(p, f.offset)) << f.shift
		}
		hash = column.Mix(hash, x)
	}
	if len(c.tail) == 0 {
		return hash
	}
	*scratch = appendFields((*scratch)[:0], p, c.tail, true)
	if string(*scratch) == c.blank {
		return column.Mix(hash, 0)
	}
	return column.Mix(hash, xxh3.Hash(*scratch))
}

// Least returns the ordered encoding of the least record.
func (c *Format) Least() (code []byte) {
	for _, f := range c.fields {
		switch f.kind {
		case text:
			code = append(code, terminator...)
		case list:
			code = append(code, noMoreItems)
		default:
			code = f.appendCode(code, 0)
		}
	}
	return code
}

// length returns how many of the first bytes of an ordered encoding are the field's.
func (f field) length(code []byte) (n int) {
	switch f.kind {
	case text:
		return bytes.Index(code, []byte(terminator)) + len(terminator)
	case list:
		for code[n] == anotherItem {
			n++
			for _, inner := range f.elements.fields {
				n += inner.length(code[n:])
			}
		}
		return n + 1
	}
	return int(f.size)
}

// appendCode appends the number whose code is in the low bits of code.
func (f field) appendCode(dst []byte, code uint64) []byte {
	return binary.BigEndian.AppendUint64(dst, code<<(64-8*f.size))[:len(dst)+int(f.size)]
}

func codeOf[B []byte | string](encoded B) (code uint64) {
	for i := range len(encoded) {
		code = code<<8 | uint64(encoded[i])
	}
	return code
}

func appendText(dst []byte, s string) []byte {
	return append(append(dst, strings.ReplaceAll(s, "\x00", escapedZero)...), terminator...)
}

// value returns the number with a code, as an int64, a uint64 or a float64.
func (f field) value(code uint64) any {
	switch {
	case f.kind == signed:
		return int64(code - f.signBit())
	case f.kind == unsigned:
		return code
	case code == 0:
		return math.NaN()
	case f.size == 4:
		var x float32
		f.set(unsafe.Pointer(&x), code)
		return float64(x)
	}
	var x float64
	f.set(unsafe.Pointer(&x), code)
	return x
}

// OrderedLen returns the length of the ordered encoding with which code starts.
func (c *Format) OrderedLen(code []byte) int { return lengthOf(c.fields, code) }

// OrderedOf returns the ordered encoding of an addressable value, whose type must have a format.
func OrderedOf(value reflect.Value) []byte {
	fields, _ := layouts{}.flatten(nil, value.Type(), 0, "")
	return appendFields(nil, value.Addr().UnsafePointer(), fields, false)
}
