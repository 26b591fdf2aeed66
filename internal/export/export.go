// Package export writes a stored table as rows, without its program.
package export

import (
	"context"
	"errors"
	"fmt"
	"io"
	"reflect"

	"github.com/gyre-dataflow/gyre/internal/checkpoint"
	"github.com/gyre-dataflow/gyre/internal/checkpoint/store"
	"github.com/gyre-dataflow/gyre/internal/disk"
	"github.com/gyre-dataflow/gyre/internal/record"
	"github.com/gyre-dataflow/gyre/internal/rowformat"
)

// mostCopies is the greatest count that is written as so many rows. A greater one is an amount, and could fill any disk.
const mostCopies = 1_000_000

// ErrNeedsCounts refuses a table in which a count is not a number of rows.
var ErrNeedsCounts = errors.New("export it with its counts")

// Table writes each record of a table as many times as its count, or else once beside that. It has read the whole table before it writes anything.
func Table(ctx context.Context, w io.Writer, dir, name string, withCounts bool, write rowformat.Writer) error {
	table, err := checkpoint.ReadTable(store.Folder{Files: disk.Real, Dir: dir}, name)
	if err != nil {
		return err
	}
	rows := copiesOf(table)
	if withCounts {
		rows = countsOf(table)
	} else if count, found := table.CountOutside(1, mostCopies); found {
		return fmt.Errorf("%s: a record of the table %q has the count %d, which cannot be written as so many rows; %w", dir, name, count, ErrNeedsCounts)
	}
	return write(interruptible{ctx, w}, rows)
}

func copiesOf(table *checkpoint.Table) rowformat.Table {
	t := rowformat.TypeOf(table.Schema)
	return rowformat.Table{Type: t, Rows: func(yield func(reflect.Value) bool) {
		row := reflect.New(t).Elem()
		for code, count := range table.Rows() {
			table.Schema.Decode(row, string(code))
			for range count {
				if !yield(row) {
					return
				}
			}
		}
	}}
}

// countsOf has the rows of a differential.Counted.
func countsOf(table *checkpoint.Table) rowformat.Table {
	val := table.Schema
	val.Name = "Val"
	t := rowformat.TypeOf(record.Schema{Kind: record.Struct, Fields: []record.Schema{val, {Name: "Count", Kind: record.Int, Size: 8}}})
	return rowformat.Table{Type: t, Rows: func(yield func(reflect.Value) bool) {
		row := reflect.New(t).Elem()
		for code, count := range table.Rows() {
			table.Schema.Decode(row.Field(0), string(code))
			row.Field(1).SetInt(count)
			if !yield(row) {
				return
			}
		}
	}}
}

// interruptible fails its writes once a context has ended.
type interruptible struct {
	ctx context.Context
	w   io.Writer
}

func (i interruptible) Write(p []byte) (int, error) {
	if err := context.Cause(i.ctx); err != nil {
		return 0, err
	}
	return i.w.Write(p)
}
