package parquet

import (
	"reflect"
	"slices"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/gyre-dataflow/gyre/internal/rowformat"
)

// This file takes nested records apart into columns, with the repetition and definition levels of Dremel.

// A part is a record, or something in one.
type part interface {
	node() parquet.Node
	// shred emits at least one value for each of the part's columns. The zero Value stands for one that is absent.
	shred(v reflect.Value, at levels, emit emitter)
}

type emitter func(*column, reflect.Value, levels)

// levels places a value in its record.
type levels struct {
	// repetition is the depth of the list in which the value starts an element, or 0 if it is the first of its record.
	repetition int
	// definition counts the maybes and lists around it that are present and not empty, and depth all the lists.
	definition, depth int
}

// A shredder makes the parts of a type, and numbers their columns.
type shredder struct{ columns []*column }

func (s *shredder) rootOf(t reflect.Type) (part, error) {
	p, err := s.partOf(t)
	if _, isGroup := p.(group); isGroup || err != nil {
		return p, err
	}
	return group{{name: "record", part: p}}, nil
}

func (s *shredder) partOf(t reflect.Type) (part, error) {
	if c := scalarColumn(t); c != nil {
		return s.add(c), nil
	}
	switch kind := t.Kind(); {
	case rowformat.IsMaybe(t) && !rowformat.IsMaybe(t.Field(maybeVal).Type):
		inner, err := s.partOf(t.Field(maybeVal).Type)
		return optional{inner}, err
	case kind == reflect.Struct:
		return s.groupOf(t)
	case (kind == reflect.Slice || kind == reflect.Array) && !isRecursive(t, nil):
		element, err := s.partOf(t.Elem())
		return list{element}, err
	}
	return s.jsonColumn(t)
}

func (s *shredder) add(c *column) *column {
	c.index, s.columns = len(s.columns), append(s.columns, c)
	return c
}

func (s *shredder) groupOf(t reflect.Type) (part, error) {
	fields, err := rowformat.FieldsOf(t)
	if err != nil {
		return nil, err
	}
	if len(fields) == 0 { // Parquet has no empty groups.
		return s.jsonColumn(t)
	}
	g := make(group, len(fields))
	for i, f := range fields {
		inner, err := s.partOf(f.Type)
		if err != nil {
			return nil, err
		}
		g[i] = member{f.Name, f.Index, inner}
	}
	return g, nil
}

// isRecursive reports whether a type has values of any depth.
func isRecursive(t reflect.Type, enclosing []reflect.Type) bool {
	switch kind := t.Kind(); {
	case kind == reflect.Interface || slices.Contains(enclosing, t):
		return true
	case kind == reflect.Slice || kind == reflect.Array:
		return isRecursive(t.Elem(), append(enclosing, t))
	case kind == reflect.Struct && t != reflect.TypeFor[time.Time]():
		return slices.ContainsFunc(slices.Collect(t.Fields()), func(f reflect.StructField) bool { return isRecursive(f.Type, enclosing) })
	}
	return false
}

type group []member

type member struct {
	name string
	// index leads to it from the group's value. It is empty if the member is that value.
	index []int
	part
}

// orderedGroup keeps the order of its fields, which the library's group sorts by name.
type orderedGroup struct {
	parquet.Group
	fields []parquet.Field
}

func (g orderedGroup) Fields() []parquet.Field { return g.fields }

func (g group) node() parquet.Node {
	ordered := orderedGroup{Group: parquet.Group{}}
	for _, m := range g {
		ordered.Group[m.name] = m.node()
		ordered.fields = append(ordered.fields, parquet.Group{m.name: ordered.Group[m.name]}.Fields()...)
	}
	return ordered
}

func (g group) shred(v reflect.Value, at levels, emit emitter) {
	for _, m := range g {
		field := v
		if v.IsValid() && len(m.index) > 0 {
			field = v.FieldByIndex(m.index)
		}
		m.shred(field, at, emit)
	}
}

// The fields of a Maybe have these indexes.
const maybeOK, maybeVal = 0, 1

type optional struct{ inner part }

func (o optional) node() parquet.Node { return parquet.Optional(o.inner.node()) }

func (o optional) shred(v reflect.Value, at levels, emit emitter) {
	if !v.IsValid() || !v.Field(maybeOK).Bool() {
		o.inner.shred(reflect.Value{}, at, emit)
		return
	}
	at.definition++
	o.inner.shred(v.Field(maybeVal), at, emit)
}

type list struct{ element part }

func (l list) node() parquet.Node { return parquet.List(l.element.node()) }

func (l list) shred(v reflect.Value, at levels, emit emitter) {
	if !v.IsValid() || v.Len() == 0 {
		l.element.shred(reflect.Value{}, at, emit)
		return
	}
	at.definition++
	at.depth++
	for i := range v.Len() {
		l.element.shred(v.Index(i), at, emit)
		at.repetition = at.depth
	}
}
