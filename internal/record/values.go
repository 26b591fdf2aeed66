package record

import (
	"reflect"
	"slices"
	"strings"
	"time"
)

// Decode sets a value from an ordered encoding, for those who lack the record's own type. The value must be addressable, and have
// the schema's structure, with every field exported. It may have an interface for a [Recursion], which gets a slice of the enclosing type.
func (s Schema) Decode(into reflect.Value, code string) { s.read(into, code, nil) }

// enclosure is a slice that is being read.
type enclosure struct {
	schema *Schema
	typ    reflect.Type
}

// read is given the slices that enclose s, outermost first. It returns what follows the value.
func (s *Schema) read(v reflect.Value, code string, enclosing []enclosure) (rest string) {
	switch s.Kind {
	case String:
		escaped, rest, _ := strings.Cut(code, terminator)
		v.SetString(strings.ReplaceAll(escaped, escapedZero, "\x00"))
		return rest
	case Time:
		*v.Addr().Interface().(*time.Time) = time.Unix(int64(codeOf(code[:8])^1<<63), int64(codeOf(code[8:12]))).UTC()
		return code[12:]
	case Recursion:
		outer := len(enclosing) - s.Size
		slice := reflect.New(enclosing[outer].typ).Elem()
		code = enclosing[outer].schema.read(slice, code, enclosing[:outer])
		v.Set(slice)
		return code
	case Struct:
		return s.readStruct(v, code, enclosing)
	case Array:
		for i := range s.Size {
			code = s.Fields[0].read(v.Index(i), code, enclosing)
		}
		return code
	case Slice:
		return s.readSlice(v, code, append(slices.Clip(enclosing), enclosure{s, v.Type()}))
	}
	number := s.number()
	number.set(v.Addr().UnsafePointer(), codeOf(code[:number.size]))
	return code[number.size:]
}

func (s *Schema) readStruct(v reflect.Value, code string, enclosing []enclosure) string {
	if v.CanComplex() {
		parts, _ := layouts{}.flatten(nil, v.Type(), 0, "") // A number has a format.
		return readFields(v.Addr().UnsafePointer(), code, parts, false)
	}
	for i := range s.Fields {
		code = s.Fields[i].read(v.Field(i), code, enclosing)
	}
	return code
}

func (s *Schema) readSlice(v reflect.Value, code string, enclosing []enclosure) string {
	v.SetZero()
	for n := 0; code[0] == anotherItem; n++ {
		v.Grow(1)
		v.SetLen(n + 1)
		code = s.Fields[0].read(v.Index(n), code[1:], enclosing)
	}
	return code[1:]
}
