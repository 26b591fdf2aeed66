package jsonb

import (
	"bytes"
	"encoding/binary"
	"math"

	"github.com/gyre-dataflow/gyre/internal/expr/numeric"
)

// AppendKey appends bytes whose order and equality are SQL's. No key is a prefix of another.
//
// Values are ordered by [Kind], containers then by their sizes, and then by their parts in turn.
// As in PostgreSQL, an empty array that is not inside another value comes before everything.
func (v Value) AppendKey(dst []byte) []byte {
	if v.Kind() == Array && v.children().n == 0 {
		return append(dst, 0)
	}
	return v.appendKey(dst)
}

func (v Value) appendKey(dst []byte) []byte {
	dst = append(dst, 1+byte(v.Kind()))
	switch v.Kind() {
	case String:
		return append(append(dst, v.payload()...), 0) // No string contains U+0000.
	case Null, Number, Boolean:
		return append(dst, v.significant()...)
	}
	c := v.children()
	dst = append(dst, byte(min(c.n, math.MaxUint8)))
	if c.n >= math.MaxUint8 {
		dst = binary.BigEndian.AppendUint32(dst, uint32(c.n))
	}
	for i := range c.n {
		dst = c.at(i).appendKey(dst)
	}
	return dst
}

// significant returns the bytes that tell a scalar from others of its kind.
func (v Value) significant() []byte {
	if v.Kind() == Number {
		return numeric.Stored(v.payload()).Key()
	}
	return v.payload()
}

// Contains is the operator @>, and with its operands exchanged <@. An object contains some of its fields, and an array
// some of its elements in any order, with containment again for their values. At the top, an array also contains a bare scalar.
// For two arrays the cost is at worst the product of their lengths.
func (v Value) Contains(w Value) bool {
	if v.Kind() == Array && w.isScalar() {
		return v.anyContains(w)
	}
	return v.contains(w)
}

func (v Value) contains(w Value) bool {
	if v == nil || v.Kind() != w.Kind() {
		return false
	}
	switch v.Kind() {
	case Object:
		for key, value := range w.fields() {
			if !v.Field(key).contains(value) {
				return false
			}
		}
	case Array:
		for _, element := range w.all() {
			if !v.anyContains(element) {
				return false
			}
		}
	default:
		return bytes.Equal(v.significant(), w.significant())
	}
	return true
}

func (v Value) anyContains(w Value) bool {
	for _, element := range v.all() {
		if element.contains(w) {
			return true
		}
	}
	return false
}

// Has is the operator ?. It reports whether a string is a key of v, an element of it, or v itself.
func (v Value) Has(s []byte) bool {
	if v.Kind() != Array {
		return v.isString(s) || v.Field(s) != nil
	}
	for _, element := range v.all() {
		if element.isString(s) {
			return true
		}
	}
	return false
}

// HasAny is the operator ?|. It ignores nulls.
func (v Value) HasAny(strings []Text) bool {
	for _, s := range strings {
		if !s.Null && v.Has(s.Bytes) {
			return true
		}
	}
	return false
}

// HasAll is the operator ?&. It ignores nulls.
func (v Value) HasAll(strings []Text) bool {
	for _, s := range strings {
		if !s.Null && !v.Has(s.Bytes) {
			return false
		}
	}
	return true
}
