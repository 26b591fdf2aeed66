package record

import (
	"reflect"
	"strconv"
	"strings"
)

// Signature names a type and its layout, so that programs can check that they mean the same by it.
func Signature(t reflect.Type) string { return t.String() + " " + Layout(t) }

// Layout describes the fields of a type, without any name.
func Layout(t reflect.Type) string {
	fields, err := layouts{}.flatten(nil, t, 0, "")
	if err != nil {
		return "{opaque}"
	}
	return describe(fields, map[*elements]bool{})
}

func describe(fields []field, open map[*elements]bool) string {
	var parts []string
	for _, f := range fields {
		switch {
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
