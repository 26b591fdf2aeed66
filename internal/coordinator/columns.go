package coordinator

import (
	"bytes"
	"fmt"
	"iter"
	"slices"
	"sort"

	"github.com/gyre-dataflow/gyre/internal/column"
	"github.com/gyre-dataflow/gyre/internal/record"
	"github.com/gyre-dataflow/gyre/internal/rel"
	"github.com/gyre-dataflow/gyre/timely"
)

// This file writes tables and reads views as columns, for programs whose records have no Go type.

// ColumnTable is a table of columns. It is stored exactly as a table of Go values with the same name and schema, so
// either can resume the other's folder. It holds no data itself.
type ColumnTable struct {
	handle Handle
	// A write is a record, and the step that orders it within its transaction.
	of, write *rel.Columnar
}

// NewColumnTable returns a table, which a durable run stores under its name.
func NewColumnTable(name string, of *rel.Columnar) *ColumnTable {
	step, _ := rel.ColumnarOf(record.Schema{Kind: record.Uint, Size: 8}) // The schema is valid.
	return &ColumnTable{Handle{Kind: "table", Name: name}, of, rel.PairOf(of, step)}
}

// In returns the table's contents in any scope of the dataflow being built.
func (t *ColumnTable) In(s *timely.Scope) *rel.Collection {
	return TableIn(s, &t.handle, rel.BySelf, func(top *timely.Scope, name string) (Feed, *rel.Collection) {
		in := rel.NewTableInput(top, t.handle.String(), t.write)
		return in, rel.Table(in.Collection(), t.handle.String(), name, t.of)
	})
}

// Update changes the count of each record by diff, which may take it below zero. It copies the records.
func (t *ColumnTable) Update(tx *Tx, data *rel.Columns, diff int64) { t.add(tx, data, diff, false) }

// Remove takes away one copy of each record, if its count is positive after the writes before this one.
func (t *ColumnTable) Remove(tx *Tx, data *rel.Columns) { t.add(tx, data, -1, true) }

// columnWrites is a transaction's writes to a [ColumnTable]. The steps of removals are odd.
type columnWrites struct {
	writes []*rel.Columns
	diffs  []int64
	step   uint64
}

func (t *ColumnTable) add(tx *Tx, data *rel.Columns, diff int64, isRemoval bool) {
	w := tx.WritesTo(&t.handle, func(bool) Writes { return new(columnWrites) }).(*columnWrites)
	if err := t.of.Check(data); err != nil {
		if tx.err == nil {
			tx.err = fmt.Errorf("%v: %w", &t.handle, err)
		}
		return
	}
	if isRemoval != (w.step%2 == 1) {
		w.step++
	}
	write := t.of.Clone(data)
	write.Fields = append(write.Fields, &rel.Field{Parts: []column.Column{{Vector: column.Repeated(w.step, data.Len)}}})
	w.writes, w.diffs, tx.size = append(w.writes, write), append(w.diffs, diff), tx.size+data.Len
}

func (w *columnWrites) Apply(feed Feed) {
	for i, write := range w.writes {
		feed.(*rel.Input).Update(write, w.diffs[i])
	}
}

// Columns lends blocks of a view's records in order, with their counts, which are not zero. A view of Go values is read as by [rel.ColumnarOf].
//
// The bounds are encodings of the first few fields, by [rel.Columnar.AppendOrdered], and a record is compared with each in only those
// fields. Both are inclusive, so an empty one is no bound, and equal ones read the records under a key.
func (c *Contents) Columns(from, through []byte) iter.Seq2[*rel.Columns, []int64] {
	return func(yield func(*rel.Columns, []int64) bool) {
		if c == nil {
			return
		}
		format := c.layout.whole
		codec, _ := c.layout.columns.Codec(rel.InOrder) // Only an index by key can fail.
		var kept []int
		var counts []int64
		var code []byte
		var present column.Records
		for block, all := range c.From(format.LeastWith(from)) {
			end := len(all)
			if len(through) > 0 {
				end = sort.Search(end, func(i int) bool {
					code = format.AppendOrderedAt(code[:0], block, i)
					return bytes.Compare(code[:min(len(code), len(through))], through) > 0
				})
			}
			kept, counts = kept[:0], slices.Grow(counts[:0], end)
			for i, count := range all[:end] {
				if count != 0 {
					kept, counts = append(kept, i), append(counts, count)
				}
			}
			present.Reset(block.Shape())
			present.Gather(block, kept)
			if len(kept) > 0 && !yield(rel.ColumnsOf(codec.Decode(&present, &present)), counts) || end < len(all) {
				return
			}
		}
	}
}
