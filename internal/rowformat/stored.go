package rowformat

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/gyre-dataflow/gyre/internal/record"
)

// recursion holds a slice of a type that encloses it, since package reflect cannot make a type that contains itself.
type recursion any

// maybeTag is on the first field of a struct that stands for a Maybe.
const maybeTag = `json:"OK" csv:"OK" rowformat:"maybe"`

// TypeOf returns a type that can hold the records of a schema, for [record.Schema.Decode]. Its rows are those of the type that
// the schema came from, but for that type's methods, and no field is left out: neither one that is tagged "-", nor one that is not
// exported. If two fields would then have one name, all go by their names in Go, and embedded structs nest like any other.
func TypeOf(s record.Schema) reflect.Type {
	t := typeOf(s, true)
	if _, err := newCSVEncoder(t, Version2); err != nil {
		return typeOf(s, false)
	}
	if _, err := newJSONEncoder(t, Version2); err != nil {
		return typeOf(s, false)
	}
	return t
}

func typeOf(s record.Schema, withTags bool) reflect.Type {
	switch s.Kind {
	case record.Bool:
		return reflect.TypeFor[bool]()
	case record.Int:
		return sized(s.Size, int8(0), int16(0), int32(0), int64(0))
	case record.Uint:
		return sized(s.Size, uint8(0), uint16(0), uint32(0), uint64(0))
	case record.Float:
		return sized(s.Size, float32(0), float64(0))
	case record.String:
		return reflect.TypeFor[string]()
	case record.Time:
		return reflect.TypeFor[time.Time]()
	case record.Array:
		return reflect.ArrayOf(s.Size, typeOf(s.Fields[0], withTags))
	case record.Slice:
		return reflect.SliceOf(typeOf(s.Fields[0], withTags))
	case record.Recursion:
		return reflect.TypeFor[recursion]()
	}
	return structOf(s, withTags)
}

// sized returns the type of the number that has a size, or else of the last.
func sized(size int, numbers ...any) (t reflect.Type) {
	for _, number := range numbers {
		t = reflect.TypeOf(number)
		if int(t.Size()) == size {
			break
		}
	}
	return t
}

func structOf(s record.Schema, withTags bool) reflect.Type {
	switch s.String() {
	case "{real float32; imag float32}":
		return reflect.TypeFor[complex64]()
	case "{real float64; imag float64}":
		return reflect.TypeFor[complex128]()
	}
	fields := make([]reflect.StructField, len(s.Fields))
	for i, f := range s.Fields {
		if !withTags {
			f.Tag, f.Embedded = "", false
		}
		t := typeOf(f, withTags)
		f.Embedded = f.Embedded && f.Kind == record.Struct && t.Kind() == reflect.Struct && !IsMaybe(t)
		fields[i] = reflect.StructField{Name: fmt.Sprint("F", i), Type: t, Anonymous: f.Embedded, Tag: tagOf(f, "json") + " " + tagOf(f, "csv")}
	}
	if s.IsOptional() {
		fields[maybeOK].Tag = maybeTag
	}
	return reflect.StructOf(fields)
}

// tagOf returns a tag that gives a field its name in a format, and the options that say how it is spelt.
func tagOf(f record.Schema, format string) reflect.StructTag {
	parts := strings.Split(f.Tag.Get(format), ",")
	isSpreadOut := f.Embedded || slices.Contains(parts[1:], "inline")
	if f.Tag.Get(format) == "-" || parts[0] == "" && !isSpreadOut {
		parts[0] = f.Name
	}
	parts = append(parts[:1], slices.DeleteFunc(parts[1:], func(option string) bool { return option == "omitempty" || option == "omitzero" })...)
	return reflect.StructTag(fmt.Sprintf("%s:%q", format, strings.Join(parts, ",")))
}
