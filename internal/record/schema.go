package record

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
)

// Schema describes a type of record by the names and kinds of its fields, and by nothing that is particular to one
// program. It is stored, as JSON, beside the records that it describes.
type Schema struct {
	// Name is that of a struct's field, and is otherwise empty.
	Name string `json:"name,omitempty"`
	// Tag and Embedded are those of a struct's field. They say how files name it, and have no part in what makes two schemas the same.
	Tag      reflect.StructTag `json:"tag,omitempty"`
	Embedded bool              `json:"embedded,omitempty"`
	Kind     Kind              `json:"kind"`
	// Size is the bytes of a number, the length of an array, or how many slices out a [Recursion] goes, from 1.
	Size int `json:"size,omitempty"`
	// Fields are those of a struct, or else the one element of an array or a slice.
	Fields []Schema `json:"fields,omitempty"`
}

// Kind is the form of a value.
type Kind string

// A complex number is a struct of two floats. A Recursion stands for a slice that encloses it.
const (
	Bool      Kind = "bool"
	Int       Kind = "int"
	Uint      Kind = "uint"
	Float     Kind = "float"
	String    Kind = "string"
	Time      Kind = "time"
	Struct    Kind = "struct"
	Array     Kind = "array"
	Slice     Kind = "slice"
	Recursion Kind = "recursion"
	// Opaque stands for a Go type that has no schema. It has no format either.
	Opaque Kind = opaque
)

// Describe is like [SchemaOf], but a type that has no schema is [Opaque].
func Describe(t reflect.Type) Schema {
	schema, err := SchemaOf(t)
	if err != nil {
		return Schema{Kind: Opaque}
	}
	return schema
}

// DescribeAll calls [Describe] for each type.
func DescribeAll(types ...reflect.Type) (schemas []Schema) {
	for _, t := range types {
		schemas = append(schemas, Describe(t))
	}
	return schemas
}

// SchemaOf returns the schema of a type. It fails as [FormatOf] does.
func SchemaOf(t reflect.Type) (Schema, error) {
	if _, err := (layouts{}).flatten(nil, t, 0, t.String()); err != nil {
		return Schema{}, err
	}
	return schemaOf(t, nil), nil
}

// schemaOf is given the slice types that enclose t, outermost first.
func schemaOf(t reflect.Type, enclosing []reflect.Type) Schema {
	size := int(t.Size())
	switch kind := t.Kind(); {
	case kind == reflect.Bool:
		return Schema{Kind: Bool}
	case kind <= reflect.Int64:
		return Schema{Kind: Int, Size: size}
	case kind <= reflect.Uintptr:
		return Schema{Kind: Uint, Size: size}
	case kind <= reflect.Float64:
		return Schema{Kind: Float, Size: size}
	case kind <= reflect.Complex128:
		return Schema{Kind: Struct, Fields: []Schema{{Name: "real", Kind: Float, Size: size / 2}, {Name: "imag", Kind: Float, Size: size / 2}}}
	case kind == reflect.String:
		return Schema{Kind: String}
	case kind == reflect.Array:
		return Schema{Kind: Array, Size: t.Len(), Fields: []Schema{schemaOf(t.Elem(), enclosing)}}
	case slices.Contains(enclosing, t):
		return Schema{Kind: Recursion, Size: len(enclosing) - slices.Index(enclosing, t)}
	case kind == reflect.Slice:
		return Schema{Kind: Slice, Fields: []Schema{schemaOf(t.Elem(), append(slices.Clip(enclosing), t))}}
	case isTime(t):
		return Schema{Kind: Time}
	}
	s := Schema{Kind: Struct}
	for f := range t.Fields() {
		if f.Name != "_" {
			field := schemaOf(f.Type, enclosing)
			field.Name, field.Tag, field.Embedded = f.Name, f.Tag, f.Anonymous
			s.Fields = append(s.Fields, field)
		}
	}
	return s
}

// String spells the schema much as Go would its type. Two schemas are the same if their strings are.
func (s Schema) String() string {
	switch s.Kind {
	case Int, Uint, Float:
		return fmt.Sprint(s.Kind, 8*s.Size)
	case Array:
		return fmt.Sprintf("[%d]%v", s.Size, s.Fields[0])
	case Slice:
		return "[]" + s.Fields[0].String()
	case Recursion:
		return fmt.Sprintf("^%d", s.Size)
	case Struct:
		parts := make([]string, len(s.Fields))
		for i, f := range s.Fields {
			parts[i] = f.Name + " " + f.String()
		}
		return "{" + strings.Join(parts, "; ") + "}"
	}
	return string(s.Kind)
}

// IsOptional reports whether the schema is that of a value that may be missing: a flag OK, and then the Val.
func (s Schema) IsOptional() bool {
	return s.Kind == Struct && len(s.Fields) == 2 && s.Fields[0].Name == "OK" && s.Fields[0].Kind == Bool && s.Fields[1].Name == "Val"
}

// Field returns the position of the struct's field with a name, or -1.
func (s Schema) Field(name string) int {
	return slices.IndexFunc(s.Fields, func(f Schema) bool { return f.Name == name })
}

// Format returns the format that a type with this schema has. It has no Go type, so it works only on ordered encodings.
func (s Schema) Format(role Role) *Format {
	return formatOf(s.appendFields(nil, nil), role, math.MaxInt)
}

// appendFields is given the elements of the slices that enclose s, outermost first.
func (s Schema) appendFields(fields []field, enclosing []*elements) []field {
	switch s.Kind {
	case String:
		return append(fields, field{kind: text})
	case Time:
		return append(fields, field{kind: seconds, size: 8}, field{kind: nanoseconds, size: 4})
	case Recursion:
		return append(fields, field{kind: list, elements: enclosing[len(enclosing)-s.Size]})
	case Slice:
		e := new(elements)
		e.fields = s.Fields[0].appendFields(nil, append(slices.Clip(enclosing), e))
		return append(fields, field{kind: list, elements: e})
	case Array:
		return append(fields, slices.Repeat(s.Fields[0].appendFields(nil, enclosing), s.Size)...)
	case Struct:
		for _, f := range s.Fields {
			fields = f.appendFields(fields, enclosing)
		}
		return fields
	}
	return append(fields, s.number())
}

// number returns the field of a boolean, an integer or a float.
func (s Schema) number() field {
	switch s.Kind {
	case Int:
		return field{kind: signed, size: uintptr(s.Size)}
	case Float:
		return field{kind: float, size: uintptr(s.Size)}
	}
	return field{kind: unsigned, size: uintptr(max(1, s.Size))}
}
