package record

import (
	"cmp"
	"encoding/binary"
	"reflect"
	"unsafe"

	"github.com/gyre-dataflow/gyre/internal/column"
)

// This file moves single records between Go values and their codes, for operators that take them one at a time.

// FormatWithin is like [FormatOfField], for a field that is nested in others. The path gives the position of each.
func FormatWithin(t reflect.Type, role Role, path ...int) (*Format, error) {
	var offset uintptr
	for _, i := range path {
		offset += t.Field(i).Offset
		t = t.Field(i).Type
	}
	return newFormat(t, offset, role)
}

// AppendCode appends the [column.Code] of the record that a pointer refers to. That must have the format's type.
func (c *Format) AppendCode(dst []byte, pointer any) []byte {
	p := reflect.ValueOf(pointer).UnsafePointer()
	for _, word := range c.words {
		var x uint64
		for _, f := range word {
			x |= f.code(unsafe.Add(p, f.offset)) << f.shift
		}
		dst = binary.BigEndian.AppendUint64(dst, x)
	}
	if len(c.tail) == 0 {
		return dst
	}
	summary := len(dst)
	dst = appendFields(binary.BigEndian.AppendUint64(dst, 0), p, c.tail, true)
	tail := dst[summary+8:]
	if string(tail) == c.blank {
		return dst[:summary+8]
	}
	binary.BigEndian.PutUint64(dst[summary:], summarise(tail, c.role))
	return dst
}

// ReadCode undoes [Format.AppendCode]. The record's slices are fresh, and its strings are parts of the code.
func (c *Format) ReadCode(pointer any, code column.Code) {
	p := reflect.ValueOf(pointer).UnsafePointer()
	for w, word := range c.words {
		x := code.Word(w)
		for i := range word {
			f := &word[i]
			switch at := unsafe.Add(p, f.offset); { // The usual integers are worth keeping out of a call.
			case f.size == 8 && f.isInteger():
				*(*uint64)(at) = x ^ signOf(f.kind)<<63
			case f.size == 4 && f.isInteger():
				*(*uint32)(at) = uint32(x>>(f.shift&63)) ^ uint32(signOf(f.kind))<<31
			default:
				f.set(at, x>>f.shift)
			}
		}
	}
	if len(c.tail) > 0 {
		readFields(p, cmp.Or(string(code[8*len(c.words)+8:]), c.blank), c.tail, true)
	}
}

// signOf returns 1 for a signed integer, whose code has its highest bit flipped, and otherwise 0.
func signOf(k kind) uint64 {
	if k == signed {
		return 1
	}
	return 0
}
