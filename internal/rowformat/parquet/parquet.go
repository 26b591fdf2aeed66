// Package parquet writes tables as Parquet. It is apart from package rowformat so that only those who use it link its library.
//
// Fields have the names that they have in JSON. docs/command.md gives the types.
package parquet

import (
	"io"
	"reflect"
	"slices"

	"github.com/parquet-go/parquet-go"

	"github.com/gyre-dataflow/gyre/internal/rowformat"
)

// rowsPerGroup bounds what the library holds in memory.
const rowsPerGroup = 1 << 19

// Write is a [rowformat.Writer]. A record that is not a struct has one column, named "record".
//
// Parquet's strings must be UTF-8, and none of its timestamps has both the range and the precision of Go's. So Write first
// looks through the table, and gives each such column the most usual type that holds all its values.
func Write(w io.Writer, t rowformat.Table) error {
	var s shredder
	root, err := s.rootOf(t.Type)
	if err != nil {
		return err
	}
	s.survey(root, t)
	out := parquet.NewWriter(w, parquet.NewSchema("record", root.node()), parquet.Compression(&parquet.Snappy), parquet.MaxRowsPerRowGroup(rowsPerGroup))
	rows := make([]parquet.Row, 1)
	for record := range t.Rows {
		if rows[0], err = s.rowOf(rows[0][:0], root, record); err != nil {
			return err
		}
		if _, err := out.WriteRows(rows); err != nil {
			return err
		}
	}
	return out.Close()
}

// survey shows the columns their values, if any needs that to choose its type.
func (s *shredder) survey(root part, t rowformat.Table) {
	if !slices.ContainsFunc(s.columns, func(c *column) bool { return c.observe != nil }) {
		return
	}
	for record := range t.Rows {
		root.shred(record, levels{}, func(c *column, v reflect.Value, _ levels) {
			if c.observe != nil && v.IsValid() {
				c.observe(v)
			}
		})
	}
}

// rowOf appends a record's values, in order of column.
func (s *shredder) rowOf(row parquet.Row, root part, record reflect.Value) (_ parquet.Row, err error) {
	root.shred(record, levels{}, func(c *column, v reflect.Value, at levels) {
		var value parquet.Value
		if v.IsValid() && err == nil {
			value, err = c.value(v)
		}
		row = append(row, value.Level(at.repetition, at.definition, c.index))
	})
	slices.SortStableFunc(row, func(a, b parquet.Value) int { return a.Column() - b.Column() }) // A list of structs interleaves its columns.
	return row, err
}
