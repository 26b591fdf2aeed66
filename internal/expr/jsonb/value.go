// Package jsonb is SQL's type of parsed JSON, with the text, order, operators and errors that PostgreSQL gives it. It has no jsonpath.
//
// A [Value] is its own stored form. Each part of it is a Value too, so reading a field or an element copies and allocates nothing.
// A [Builder] makes new values: from text, from parts, or by editing others.
//
// Two values have the same bytes exactly if they have the same text. That is finer than SQL's equality, in which 1.0 is 1.00,
// and is not SQL's order. For those, compare what [Value.AppendKey] writes.
//
// A value may have [MaxSize] bytes and [MaxDepth] levels, and its text [MaxTextSize] bytes. More is error 54000, or 54001 for the levels.
// Its numbers have the range of package numeric.
package jsonb

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"iter"
	"sort"

	"github.com/gyre-dataflow/gyre/internal/sqlstate"
)

// These are the limits on a value.
const (
	MaxSize     = 1<<28 - 1
	MaxTextSize = 1<<30 - 1
	MaxDepth    = 1000
)

// Value is a JSON document, which must not be changed. Its methods trust that a [Builder] wrote it.
// A nil Value stands for SQL's null, and only functions that say so return or accept one.
//
// The low four bits of its first byte are its [Kind]. What follows runs to the end of the slice:
//
//	null     nothing
//	string   UTF-8
//	number   a numeric.Stored
//	boolean  0 or 1
//	array    its children, the offset at which each ends, and the number of them
//	object   the same, with each key as a string and then its value; shorter keys first, and otherwise bytewise
//
// The offsets and the number are little-endian. Their width, which is the least of 1, 2 and 4 bytes that will do,
// is in the high bits of the first byte. They come last so that a container can be written in one pass.
type Value []byte

// Kind is one of JSON's types. Kinds are in SQL's order.
type Kind uint8

// These are the kinds.
const (
	Null Kind = iota
	String
	Number
	Boolean
	Array
	Object
)

const kindBits = 4

// String returns what jsonb_typeof does.
func (k Kind) String() string {
	return [...]string{"null", "string", "number", "boolean", "array", "object"}[k]
}

// Kind returns the type of v.
func (v Value) Kind() Kind { return Kind(v[0] & (1<<kindBits - 1)) }

func (v Value) isScalar() bool { return v.Kind() < Array }

// payload is what follows the first byte of a scalar.
func (v Value) payload() []byte { return v[1:] }

func (v Value) isString(s []byte) bool { return v.Kind() == String && bytes.Equal(v.payload(), s) }

// children is a view of the parts of an array or object. A scalar has none.
type children struct {
	of, ends []byte
	n, width int
}

func (v Value) children() children {
	if v.isScalar() {
		return children{}
	}
	width := int(v[0] >> kindBits)
	last := len(v) - width
	n := readOffset(v[last:], width)
	return children{of: v, ends: v[last-n*width : last], n: n, width: width}
}

func readOffset(b []byte, width int) int {
	switch width {
	case 1:
		return int(b[0])
	case 2:
		return int(binary.LittleEndian.Uint16(b))
	}
	return int(binary.LittleEndian.Uint32(b))
}

func (c *children) at(i int) Value {
	start, end := 1, readOffset(c.ends[i*c.width:], c.width)
	if i > 0 {
		start = readOffset(c.ends[(i-1)*c.width:], c.width)
	}
	return c.of[start:end:end]
}

// all yields an array's elements, or an object's keys and values in turn.
func (v Value) all() iter.Seq2[int, Value] {
	return func(yield func(int, Value) bool) {
		c := v.children()
		for i := range c.n {
			if !yield(i, c.at(i)) {
				return
			}
		}
	}
}

func (v Value) fields() iter.Seq2[[]byte, Value] {
	return func(yield func([]byte, Value) bool) {
		c := v.children()
		for i := 0; i < c.n; i += 2 {
			if !yield(c.at(i).payload(), c.at(i+1)) {
				return
			}
		}
	}
}

func compareKeys(a, b []byte) int {
	if len(a) != len(b) {
		return cmp.Compare(len(a), len(b))
	}
	return bytes.Compare(a, b)
}

// Field is the operator -> with a key. It returns nil unless v is an object that has the key, and takes logarithmic time.
func (v Value) Field(key []byte) Value {
	if v.Kind() != Object {
		return nil
	}
	c := v.children()
	i, found := sort.Find(c.n/2, func(i int) int { return compareKeys(key, c.at(2*i).payload()) })
	if !found {
		return nil
	}
	return c.at(2*i + 1)
}

// Index is the operator -> with an integer, which counts from the end if it is negative. It returns nil if there is
// no such element, and takes constant time. As in PostgreSQL, a scalar is its own only element.
func (v Value) Index(i int) Value {
	if v.isScalar() && (i == 0 || i == -1) {
		return v
	}
	c := v.children()
	if i < 0 {
		i += c.n
	}
	if v.Kind() != Array || i < 0 || i >= c.n {
		return nil
	}
	return c.at(i)
}

// Len is jsonb_array_length.
func (v Value) Len() (int, error) {
	if v.Kind() != Array {
		return 0, errInvalid("cannot get array length of %s", v.described())
	}
	return v.children().n, nil
}

// Elements yields the indexes and elements of an array, for jsonb_array_elements.
func (v Value) Elements() (iter.Seq2[int, Value], error) {
	if v.Kind() != Array {
		return nil, errInvalid("cannot extract elements from %s", v.described())
	}
	return v.all(), nil
}

// Fields yields the keys and values of an object, for jsonb_each and jsonb_object_keys. Shorter keys come first.
func (v Value) Fields() (iter.Seq2[[]byte, Value], error) {
	if v.Kind() != Object {
		return nil, errInvalid("cannot extract fields from %s", v.described())
	}
	return v.fields(), nil
}

func (v Value) described() string {
	if v.isScalar() {
		return "a scalar"
	}
	return "an " + v.Kind().String()
}

func errInvalid(format string, args ...any) error {
	return sqlstate.Errorf(sqlstate.InvalidParameterValue, format, args...)
}
