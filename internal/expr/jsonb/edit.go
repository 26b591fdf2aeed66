package jsonb

import (
	"bytes"
	"slices"
)

// Concat adds v || w. Two objects are merged, and w wins for a key that both have.
// Otherwise the result is an array, in which an operand that is not an array is one element.
func (b *Builder) Concat(v, w Value) {
	kind := Array
	if v.Kind() == Object && w.Kind() == Object {
		kind = Object
	}
	b.begin(kind)
	for _, operand := range [...]Value{v, w} {
		if operand.Kind() != kind {
			b.Value(operand)
			continue
		}
		c := operand.children()
		b.copyRange(&c, 0, c.n)
	}
	b.End()
}

func (b *Builder) copyRange(c *children, first, end int) {
	for i := first; i < end; i++ {
		b.Value(c.at(i))
	}
}

// Delete is the operator - with text or an array of text. It adds v without the fields that have those keys, or without
// the elements that are those strings. It ignores nulls.
func (b *Builder) Delete(v Value, strings ...Text) {
	if v.isScalar() {
		b.fail(errInvalid("cannot delete from scalar"))
		return
	}
	b.filter(v, b.Value, func(name, _ Value) bool {
		return name.Kind() != String || !slices.ContainsFunc(strings, func(s Text) bool { return !s.Null && bytes.Equal(s.Bytes, name.payload()) })
	})
}

// filter adds a container with the entries of v that keep accepts, and uses add for their values. An element is its own name.
func (b *Builder) filter(v Value, add func(Value), keep func(name, value Value) bool) {
	c, stride := v.children(), 1
	if v.Kind() == Object {
		stride = 2
	}
	b.begin(v.Kind())
	for i := 0; i < c.n; i += stride {
		if value := c.at(i + stride - 1); keep(c.at(i), value) {
			b.copyRange(&c, i, i+stride-1)
			add(value)
		}
	}
	b.End()
}

// DeleteIndex is the operator - with an integer, which counts from the end if it is negative.
func (b *Builder) DeleteIndex(v Value, index int) {
	if v.Kind() != Array {
		b.fail(errInvalid("cannot delete from %s using integer index", v.described()))
		return
	}
	b.editArray(v, index, edit{action: remove}, 0)
}

// StripNulls is jsonb_strip_nulls. It adds v without the fields, at any depth, whose value is null, and optionally without such elements.
func (b *Builder) StripNulls(v Value, inArrays bool) {
	if v.isScalar() {
		b.Value(v)
		return
	}
	keepsNulls := v.Kind() == Array && !inArrays
	b.filter(v, func(value Value) { b.StripNulls(value, inArrays) }, func(_, value Value) bool { return keepsNulls || value.Kind() != Null })
}
