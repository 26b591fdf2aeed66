package record

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
	"unsafe"
)

// Changes says what has become of the fields that a new schema lacks. A field is known by its path in the old schema,
// which is the names from the record down to it, with dots between them.
type Changes struct {
	// Renamed gives a field's new name.
	Renamed map[string]string
	// Dropped lists the fields whose values are to be lost.
	Dropped []string
	// OnLoss, unless nil, lets a number narrow or a value cease to be optional. The conversion calls it for each value that does not fit.
	OnLoss func(error)
}

// Conversion appends the ordered encoding that a record has under a new schema. It is given bytes that start with the
// record's encoding under the old one, and also returns those that follow.
type Conversion func(dst, src []byte) (converted, rest []byte)

// NewConversion matches the fields of two schemas by name. A new field is zero, or missing if it is optional. A number may widen,
// a value may become optional, and an array may grow or become a slice. Any other change would lose values, and is
// an error that names the field by its path after the prefix, unless changes has it.
func NewConversion(from, to Schema, prefix string, changes Changes) (Conversion, error) {
	return converter{Changes: changes}.convert(from, to, prefix)
}

type converter struct {
	Changes
	// enclosing has the slices around the value in hand, outermost first.
	enclosing []enclosingSlice
}

type enclosingSlice struct {
	// from and to are the layouts of its elements, which are what a recursion in either schema refers to.
	from, to   *elements
	conversion *Conversion
}

func (c converter) convert(from, to Schema, path string) (Conversion, error) {
	switch {
	case to.IsOptional() && !from.IsOptional():
		value, err := c.convert(from, to.Fields[1], path)
		return func(dst, src []byte) (_, _ []byte) { return value(append(dst, 1), src) }, err
	case c.OnLoss != nil && from.IsOptional() && !to.IsOptional():
		return c.require(from, to, path)
	case from.Kind == Struct && to.Kind == Struct:
		return c.convertStruct(from, to, path)
	case from.Kind == Array && (to.Kind == Slice || to.Kind == Array && to.Size >= from.Size):
		return c.convertArray(from, to, path)
	case from.Kind == Slice && to.Kind == Slice:
		return c.convertSlice(from, to, path)
	case from.Kind == Recursion && to.Kind == Recursion && from.Size == to.Size:
		outer := c.enclosing[len(c.enclosing)-from.Size].conversion
		return func(dst, src []byte) (_, _ []byte) { return (*outer)(dst, src) }, nil
	case from.Fields == nil && from.Kind == to.Kind && from.Size == to.Size:
		return copying(from.appendFields(nil, nil)), nil
	case widens(from, to):
		return casting(from.number(), to.number()), nil
	case c.OnLoss != nil && widens(to, from):
		return c.narrow(from, to, path), nil
	}
	return nil, fmt.Errorf("%s was %v and is now %v, which cannot hold all its values", path, from, to)
}

// require converts an optional value to one that must be there.
func (c converter) require(from, to Schema, path string) (Conversion, error) {
	value, err := c.convert(from.Fields[1], to, path)
	return func(dst, src []byte) (_, _ []byte) {
		if src[0] == 0 {
			c.OnLoss(fmt.Errorf("%s is now %v, and is missing in some rows", path, to))
		}
		return value(dst, src[1:])
	}, err
}

// narrow converts a number to a smaller type. It fits if it comes back the same.
func (c converter) narrow(from, to Schema, path string) Conversion {
	there, back := casting(from.number(), to.number()), casting(to.number(), from.number())
	return func(dst, src []byte) (_, _ []byte) {
		converted, rest := there(dst, src)
		if again, _ := back(nil, converted[len(dst):]); !bytes.HasPrefix(src, again) {
			c.OnLoss(fmt.Errorf("%s was %v and is now %v, which cannot hold %v", path, from, to, from.number().value(codeOf(src[:len(again)]))))
		}
		return converted, rest
	}
}

// fieldsOf returns the fields of a part of the old schema, and those of a part of the new.
func (c converter) fieldsOf(from, to Schema) (fromFields, toFields []field) {
	var froms, tos []*elements
	for _, e := range c.enclosing {
		froms, tos = append(froms, e.from), append(tos, e.to)
	}
	return from.appendFields(nil, froms), to.appendFields(nil, tos)
}

func (c converter) convertStruct(from, to Schema, path string) (Conversion, error) {
	type target struct {
		source     int // a field of from, unless conversion is nil
		conversion Conversion
		zero       []byte
	}
	sources, targets := make([][]field, len(from.Fields)), make([]target, len(to.Fields))
	for i, f := range from.Fields {
		sources[i], _ = c.fieldsOf(f, Schema{Kind: Struct})
		j, err := c.targetOf(from, to, f.Name, path+"."+f.Name)
		if j >= 0 && targets[j].conversion != nil {
			return nil, fmt.Errorf("%s.%s and %s would both become %s", path, from.Fields[targets[j].source].Name, f.Name, to.Fields[j].Name)
		}
		if j >= 0 {
			targets[j].source = i
			targets[j].conversion, err = c.convert(f, to.Fields[j], path+"."+f.Name)
		}
		if err != nil {
			return nil, err
		}
	}
	for j, f := range to.Fields {
		_, fields := c.fieldsOf(Schema{Kind: Struct}, f)
		targets[j].zero = zeroOf(fields)
	}
	return func(dst, src []byte) (_, _ []byte) {
		parts := make([][]byte, len(sources))
		for i, fields := range sources {
			parts[i], src = src, src[lengthOf(fields, src):]
		}
		for _, t := range targets {
			if t.conversion == nil {
				dst = append(dst, t.zero...)
			} else {
				dst, _ = t.conversion(dst, parts[t.source])
			}
		}
		return dst, src
	}, nil
}

// targetOf returns the position in a new struct of the old one's field, or -1 if it is dropped or has no place.
//
// A change counts only while the old struct still needs it, so a program may keep its list of them for ever.
func (c converter) targetOf(from, to Schema, name, path string) (int, error) {
	if renamed, found := c.Renamed[path]; found && from.Field(renamed) < 0 && to.Field(renamed) >= 0 {
		return to.Field(renamed), nil
	}
	if to.Field(name) >= 0 || slices.Contains(c.Dropped, path) {
		return to.Field(name), nil
	}
	return -1, fmt.Errorf("the field %s is gone, and its values would be lost", path)
}

func (c converter) convertArray(from, to Schema, path string) (Conversion, error) {
	if to.Kind == Slice && strings.Contains(to.String(), "^") {
		return nil, fmt.Errorf("%s was an array and is now a slice within a recursive type, which cannot be converted", path)
	}
	element, err := c.convert(from.Fields[0], to.Fields[0], path)
	before, after := []byte{anotherItem}, []byte{noMoreItems}
	if to.Kind == Array {
		_, fields := c.fieldsOf(Schema{Kind: Struct}, to.Fields[0])
		before, after = nil, slices.Repeat(zeroOf(fields), to.Size-from.Size)
	}
	return func(dst, src []byte) (_, _ []byte) {
		for range from.Size {
			dst, src = element(append(dst, before...), src)
		}
		return append(dst, after...), src
	}, err
}

func (c converter) convertSlice(from, to Schema, path string) (Conversion, error) {
	fromFields, toFields := c.fieldsOf(from, to)
	var whole Conversion
	c.enclosing = append(slices.Clip(c.enclosing), enclosingSlice{fromFields[0].elements, toFields[0].elements, &whole})
	element, err := c.convert(from.Fields[0], to.Fields[0], path)
	whole = func(dst, src []byte) (_, _ []byte) {
		for src[0] == anotherItem {
			dst, src = element(append(dst, anotherItem), src[1:])
		}
		return append(dst, noMoreItems), src[1:]
	}
	return whole, err
}

func copying(fields []field) Conversion {
	return func(dst, src []byte) (_, _ []byte) {
		n := lengthOf(fields, src)
		return append(dst, src[:n]...), src[n:]
	}
}

// widens reports whether every number of one schema is also exactly one of the other.
func widens(from, to Schema) bool {
	isNumber := from.Kind == Int || from.Kind == Uint || from.Kind == Float
	return isNumber && to.Size > from.Size && (to.Kind == from.Kind || to.Kind == Float || to.Kind == Int && from.Kind == Uint)
}

func casting(from, to field) Conversion {
	return func(dst, src []byte) (_, _ []byte) {
		var integer int64
		var fraction float64
		switch x := from.value(codeOf(src[:from.size])).(type) {
		case int64:
			integer, fraction = x, float64(x)
		case uint64:
			integer, fraction = int64(x), float64(x)
		case float64:
			integer, fraction = int64(x), x
		}
		code := uint64(integer) + to.flip()
		if to.kind == float {
			code = to.floatCode(fraction)
		}
		return to.appendCode(dst, code), src[from.size:]
	}
}

func (f field) floatCode(x float64) uint64 {
	if f.size == 4 {
		return f.code(unsafe.Pointer(new(math.Float32bits(float32(x)))))
	}
	return f.code(unsafe.Pointer(&x))
}

// zeroOf returns the ordered encoding of the fields' zero values.
func zeroOf(fields []field) (code []byte) {
	for _, f := range fields {
		switch f.kind {
		case text:
			code = append(code, terminator...)
		case list:
			code = append(code, noMoreItems)
		case signed, float:
			code = f.appendCode(code, f.signBit())
		case seconds:
			code = f.appendCode(code, Int64(time.Time{}.Unix()))
		default:
			code = f.appendCode(code, 0)
		}
	}
	return code
}

func lengthOf(fields []field, code []byte) (n int) {
	for _, f := range fields {
		n += f.length(code[n:])
	}
	return n
}
