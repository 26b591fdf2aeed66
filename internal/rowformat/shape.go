// Package rowformat turns records into rows of JSON or CSV, and back. It opens no files.
//
// Packages json and csv are lenient in ways that a dataflow cannot afford: they make zeros of what a row lacks, drop fields
// that they cannot reach, and write distinct records alike. So this package walks the records, and leaves the syntax to them.
// docs/connectors.md gives the rules.
package rowformat

import (
	"cmp"
	"encoding"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/gyre-dataflow/gyre/differential"
)

// Version selects how records are written, so that a file goes on as it began.
type Version uint8

const (
	// Version1 writes a Maybe as a struct of OK and Val, and an empty slice as null if it is nil.
	Version1 Version = iota + 1
	// Version2 writes a Maybe as its value, or else as null or an empty cell.
	Version2
)

type kind uint8

const (
	scalar    kind = iota // a boolean, number or string
	timestamp             // a time.Time
	custom                // a type with methods for the format
	blob                  // a slice of bytes
	list                  // any other slice, or an array
	object                // a struct
	maybe                 // a differential.Maybe
	pointer               // only a source's records can have this kind and the next
	dynamic               // a map or an interface
)

// A shape is what a format makes of a type.
type shape struct {
	typ    reflect.Type
	kind   kind
	elem   *shape  // of a list, maybe or pointer
	fields []field // of an object, with those of embedded structs among them
}

type field struct {
	*shape
	name  string
	index []int
	// tagged is the name in its tag, and options are what follows that.
	tagged  string
	options []string
}

// The fields of a differential.Maybe have these indexes.
const maybeOK, maybeVal = 0, 1

func (s *shape) canBeAbsent() bool { return s.kind == maybe || s.kind == pointer || s.kind == dynamic }

// contents marks a maybe or pointer as present, and returns its value.
func (s *shape) contents(v reflect.Value) reflect.Value {
	if s.kind == maybe {
		v.Field(maybeOK).SetBool(true)
		return v.Field(maybeVal)
	}
	if v.IsNil() {
		v.Set(reflect.New(s.elem.typ))
	}
	return v.Elem()
}

func (f *field) has(option string) bool { return slices.Contains(f.options, option) }

// isOptional reports whether a row may lack the field. A tag that omits zeros says that a missing value is zero.
func (f *field) isOptional() bool { return f.canBeAbsent() || f.has("omitempty") || f.has("omitzero") }

// in returns the field of a struct, and allocates any embedded pointer on the way to it.
func (f *field) in(v reflect.Value) reflect.Value {
	for _, i := range f.index {
		if v.Kind() == reflect.Pointer && v.IsNil() {
			v.Set(reflect.New(v.Type().Elem()))
		}
		v = reflect.Indirect(v).Field(i)
	}
	return v
}

// A planner derives shapes for one format and direction.
type planner struct {
	tag     string
	version Version
	// isCustom reports whether a type has methods that take over.
	isCustom func(reflect.Type) bool
	// known lets a type contain itself.
	known map[reflect.Type]*shape
}

func newPlanner(tag string, version Version, isCustom func(reflect.Type) bool) *planner {
	return &planner{tag, version, isCustom, map[reflect.Type]*shape{}}
}

// has reports whether a variable of a type has the methods of I.
func has[I any](t reflect.Type) bool { return reflect.PointerTo(t).Implements(reflect.TypeFor[I]()) }

func writesJSON(t reflect.Type) bool {
	return has[json.Marshaler](t) || has[encoding.TextMarshaler](t) || t == reflect.TypeFor[json.Number]()
}

func readsJSON(t reflect.Type) bool {
	return has[json.Unmarshaler](t) || has[encoding.TextUnmarshaler](t) || t == reflect.TypeFor[json.Number]()
}

func (p *planner) shapeOf(t reflect.Type) (_ *shape, err error) {
	if s := p.known[t]; s != nil {
		return s, nil
	}
	s := &shape{typ: t, kind: p.kindOf(t)}
	p.known[t] = s
	switch s.kind {
	case object:
		s.fields, err = p.fieldsOf(t)
	case list:
		if p.tag == "json" { // In CSV a list is one cell of JSON, with a shape of its own.
			s.elem, err = p.shapeOf(t.Elem())
		}
	case pointer:
		s.elem, err = p.shapeOf(t.Elem())
	case maybe:
		s.elem, err = p.shapeOf(t.Field(maybeVal).Type)
	}
	return s, err
}

func (p *planner) kindOf(t reflect.Type) kind {
	switch k := t.Kind(); {
	case t == reflect.TypeFor[time.Time]():
		return timestamp
	case p.isCustom(t) && !embedsTime(t):
		return custom
	case IsMaybe(t) && p.version > Version1 && !IsMaybe(t.Field(maybeVal).Type): // One null cannot stand for two absences.
		return maybe
	case k == reflect.Struct:
		return object
	case k == reflect.Slice && t.Elem().Kind() == reflect.Uint8 && !p.isCustom(t.Elem()):
		return blob
	case k == reflect.Slice || k == reflect.Array:
		return list
	case k == reflect.Pointer:
		return pointer
	case k <= reflect.Complex128 || k == reflect.String:
		return scalar
	}
	return dynamic
}

// IsMaybe reports whether a type is a [differential.Maybe], or stands for one in a result of [TypeOf].
func IsMaybe(t reflect.Type) bool {
	if t.Kind() == reflect.Struct && t.NumField() > 0 && t.Field(maybeOK).Tag == maybeTag {
		return true
	}
	return t.PkgPath() == reflect.TypeFor[differential.Maybe[int]]().PkgPath() && strings.HasPrefix(t.Name(), "Maybe[")
}

// embedsTime reports whether a struct has other fields beside an embedded time, whose methods would leave them out.
func embedsTime(t reflect.Type) bool {
	if t.Kind() != reflect.Struct || t.NumField() < 2 {
		return false
	}
	f, _ := t.FieldByName("Time")
	return f.Anonymous && f.Type == reflect.TypeFor[time.Time]()
}

func (p *planner) fieldsOf(t reflect.Type) (fields []field, _ error) {
	for f := range t.Fields() {
		if f.Tag.Get(p.tag) == "-" || f.Name == "_" {
			continue
		}
		more, err := p.expand(f)
		if err != nil {
			return nil, fmt.Errorf("the field %s of %v: %w", f.Name, t, err)
		}
		for _, next := range more {
			if slices.ContainsFunc(fields, func(other field) bool { return other.name == next.name }) {
				return nil, fmt.Errorf("%v has two fields named %s; rename one with a tag `%s:\"name\"`", t, next.name, p.tag)
			}
			fields = append(fields, next)
		}
	}
	return fields, nil
}

// expand returns a field, or the fields that it embeds.
func (p *planner) expand(f reflect.StructField) (fields []field, _ error) {
	if !f.IsExported() && (!f.Anonymous || p.kindOf(f.Type) != object) {
		return nil, fmt.Errorf("it is not exported; export it, or tag it `%s:\"-\"` to leave it out", p.tag)
	}
	s, err := p.shapeOf(f.Type)
	if err != nil {
		return nil, err
	}
	tag := strings.Split(f.Tag.Get(p.tag), ",")
	whole := field{s, cmp.Or(tag[0], f.Name), f.Index, tag[0], tag[1:]}
	if s.kind == pointer {
		s = s.elem
	}
	if s == nil || s.kind != object || !f.Anonymous || tag[0] != "" {
		return []field{whole}, nil
	}
	for _, inner := range s.fields {
		inner.index = slices.Concat(f.Index, inner.index)
		fields = append(fields, inner)
	}
	return fields, nil
}
