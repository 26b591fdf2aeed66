// Package record turns users' Go values into columns of words and bytes, and
// back, and lends slices to code that does not know their type. It is the only package that uses unsafe.
//
// A layout is derived once for each type, by reflection. The encoding is
// canonical and keeps the natural order, field by field: equal values have equal
// words and bytes, whatever their padding, the sign of their zeros or the payload
// of their NaNs, or the zone of their times. NaN sorts before all numbers, and a nil slice equals an empty one.
package record

import (
	"fmt"
	"reflect"
	"time"
)

type kind uint8

const (
	unsigned kind = iota // also bool
	signed
	float
	// A [time.Time] is two numbers at one offset.
	seconds
	nanoseconds
	text
	list
)

// field is a number, string or slice, somewhere inside a value.
type field struct {
	kind         kind
	offset, size uintptr
	elements     *elements // of a list
}

func (f field) fixed() bool { return f.kind < text }

// isInteger reports whether the field's code is its bits, but for the sign.
func (f field) isInteger() bool { return f.kind < float }

// isTime reports whether t is [time.Time], or is defined as that.
func isTime(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && t.ConvertibleTo(reflect.TypeFor[time.Time]())
}

// elements is the layout of a slice's elements.
type elements struct {
	slice  reflect.Type
	size   uintptr
	fields []field
}

// layouts remembers slice types, so that a type may contain slices of itself.
type layouts map[reflect.Type]*elements

// flatten appends the fields of a t that lies at offset, and is known to the user
// as path.
func (known layouts) flatten(fields []field, t reflect.Type, offset uintptr, path string) ([]field, error) {
	size := t.Size()
	switch t.Kind() {
	case reflect.Bool, reflect.Uint, reflect.Uint8, reflect.Uint16, reflect.Uint32, reflect.Uint64, reflect.Uintptr:
		return append(fields, field{kind: unsigned, offset: offset, size: size}), nil
	case reflect.Int, reflect.Int8, reflect.Int16, reflect.Int32, reflect.Int64:
		return append(fields, field{kind: signed, offset: offset, size: size}), nil
	case reflect.Float32, reflect.Float64:
		return append(fields, field{kind: float, offset: offset, size: size}), nil
	case reflect.Complex64, reflect.Complex128:
		half := size / 2
		return append(fields, field{kind: float, offset: offset, size: half}, field{kind: float, offset: offset + half, size: half}), nil
	case reflect.String:
		return append(fields, field{kind: text, offset: offset}), nil
	case reflect.Slice:
		e, err := known.elementsOf(t, path)
		return append(fields, field{kind: list, offset: offset, elements: e}), err
	case reflect.Array:
		return known.flattenArray(fields, t, offset, path)
	case reflect.Struct:
		if isTime(t) {
			return append(fields, field{kind: seconds, offset: offset, size: 8}, field{kind: nanoseconds, offset: offset, size: 4}), nil
		}
		return known.flattenStruct(fields, t, offset, path)
	default:
		return nil, fmt.Errorf("%s has type %v, but a record can hold only booleans, numbers, "+
			"strings, times, and arrays, slices and structs of them", path, t)
	}
}

func (known layouts) flattenArray(fields []field, t reflect.Type, offset uintptr, path string) ([]field, error) {
	element, err := known.flatten(nil, t.Elem(), 0, path+"[i]")
	for i := range uintptr(t.Len()) {
		for _, f := range element {
			f.offset += offset + i*t.Elem().Size()
			fields = append(fields, f)
		}
	}
	return fields, err
}

func (known layouts) flattenStruct(fields []field, t reflect.Type, offset uintptr, path string) ([]field, error) {
	for f := range t.Fields() {
		if f.Name == "_" {
			continue
		}
		var err error
		if fields, err = known.flatten(fields, f.Type, offset+f.Offset, path+"."+f.Name); err != nil {
			return nil, err
		}
	}
	return fields, nil
}

func (known layouts) elementsOf(slice reflect.Type, path string) (*elements, error) {
	if e := known[slice]; e != nil {
		return e, nil
	}
	e := &elements{slice: slice, size: slice.Elem().Size()}
	known[slice] = e
	var err error
	e.fields, err = known.flatten(nil, slice.Elem(), 0, path+"[i]")
	return e, err
}
