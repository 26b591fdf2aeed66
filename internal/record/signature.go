package record

import (
	"reflect"
	"strconv"
	"strings"
)

// Signature names a type and its fields, so that programs can check that they mean the same by it.
func Signature(t reflect.Type) string { return t.String() + " as " + Fields(t) }

// Fields describes the fields of a type, by name.
func Fields(t reflect.Type) string { return Describe(t).String() }

// opaque describes a type that is not made of plain numbers and bytes.
const opaque = "{opaque}"

// Layout describes the numbers, strings and slices of a type, without any name. A type that holds anything else, a time included, is opaque.
func Layout(t reflect.Type) string {
	fields, err := layouts{}.flatten(nil, t, 0, "")
	if err != nil {
		return opaque
	}
	return layoutOf(fields)
}

func layoutOf(fields []field) string {
	description := describe(fields, map[*elements]bool{})
	if strings.Contains(description, opaque) {
		return opaque
	}
	return description
}

func describe(fields []field, open map[*elements]bool) string {
	var parts []string
	for _, f := range fields {
		switch {
		case f.kind == seconds || f.kind == nanoseconds:
			parts = append(parts, opaque)
		case f.fixed():
			parts = append(parts, [...]string{unsigned: "u", signed: "i", float: "f"}[f.kind]+strconv.Itoa(8*int(f.size)))
		case f.kind == text:
			parts = append(parts, "string")
		case open[f.elements]:
			parts = append(parts, "[]...")
		default:
			open[f.elements] = true
			parts = append(parts, "[]"+describe(f.elements.fields, open))
			delete(open, f.elements)
		}
	}
	return "{" + strings.Join(parts, " ") + "}"
}
