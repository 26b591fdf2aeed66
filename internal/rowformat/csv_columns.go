package rowformat

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
)

// A column is a field that is not a struct, however deep it lies. The results of windows and joins nest, and libraries for
// CSV flatten only the fields that are tagged for it.
type column struct {
	*shape
	name string
	// path leads to it from the record, and includes the maybes and pointers that it lies in.
	path []field
}

// columnsOf returns the columns of a record. A record that is not a struct has one, named "record".
func columnsOf(p *planner, t reflect.Type) ([]column, error) {
	s, err := p.shapeOf(t)
	if err != nil {
		return nil, err
	}
	return appendColumns(nil, column{shape: s, path: []field{{shape: s}}}, "")
}

// appendColumns appends a column or, if it is a struct, one for each field, whose names it begins with prefix.
func appendColumns(columns []column, c column, prefix string) (_ []column, err error) {
	if len(c.path) > maxDepth {
		return nil, fmt.Errorf("%v contains itself, so it has no fixed columns", c.typ)
	}
	if c.kind == maybe || c.kind == pointer {
		c.shape, c.path = c.elem, append(slices.Clip(c.path), field{shape: c.elem})
		return appendColumns(columns, c, prefix)
	}
	if c.kind != object {
		c.name = cmp.Or(c.name, "record")
		return append(columns, c), nil
	}
	for _, f := range c.fields {
		inner, innerPrefix := column{f.shape, prefix + f.name, append(slices.Clip(c.path), f)}, prefix+f.name+"."
		if f.has("inline") {
			innerPrefix = prefix + f.tagged
		}
		if columns, err = appendColumns(columns, inner, innerPrefix); err != nil {
			return nil, err
		}
	}
	return columns, nil
}

// isOptional reports whether a file may lack the column.
func (c *column) isOptional() bool {
	return slices.ContainsFunc(c.path, func(f field) bool { return f.kind == maybe || f.kind == pointer })
}

// isJSON reports whether a cell of this shape holds JSON.
func (s *shape) isJSON() bool { return s.kind == list || s.kind == blob || s.kind == dynamic }
