package record

import (
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// Signature names T and its layout, so that programs can check that they mean the same by it.
func Signature[T any]() string { return reflect.TypeFor[T]().String() + " " + Layout[T]() }

// Layout describes the fields of T, without any name.
func Layout[T any]() string { return layoutOf(reflect.TypeFor[T]()) }

func layoutOf(t reflect.Type) string {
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

// embeds reports whether T is a struct with an embedded field, whose methods may be all that it has.
func embeds[T any]() bool {
	t := reflect.TypeFor[T]()
	return t.Kind() == reflect.Struct && slices.ContainsFunc(reflect.VisibleFields(t), func(f reflect.StructField) bool { return f.Anonymous })
}
