// Package recode reads and writes the pages of tables, views and sinks without their Go types. Records pass through it as
// their ordered encodings, so it can move them from one schema or index to another.
package recode

import (
	"github.com/gyre-dataflow/gyre/arrange"
	"github.com/gyre-dataflow/gyre/internal/checkpoint/state"
	"github.com/gyre-dataflow/gyre/internal/record"
	"github.com/gyre-dataflow/gyre/internal/wire"
)

// Layout is how an arrangement splits its records into keys and values.
type Layout struct{ key, val *record.Format }

// BySelf returns the layout of an index of whole records.
func BySelf(s record.Schema) Layout { return Layout{s.Format(record.Key), record.Nothing()} }

// ByKey returns the layout of an index of pairs.
func ByKey(s record.Schema) Layout {
	return Layout{s.Fields[0].Format(record.Key), s.Fields[1].Format(record.Value)}
}

// InOrder returns the layout of a view, whose keys are whole records in their natural order.
func InOrder(s record.Schema) Layout { return Layout{s.Format(record.Value), record.Nothing()} }

// OfTable returns the layout of a table of either kind.
func OfTable(kind state.Kind, s record.Schema) Layout {
	if kind == state.KeyedTable {
		return ByKey(s)
	}
	return BySelf(s)
}

// Capped returns the layout whose formats are capped as by [record.Format.Capped].
func (l Layout) Capped(words int) Layout { return Layout{l.key.Capped(words), l.val.Capped(words)} }

func (l Layout) schema() arrange.Schema {
	return arrange.Schema{Key: l.key.Shape(), Val: l.val.Shape(), Coordinates: 1}
}

// Each lends f each update of a page.
func (l Layout) Each(page *arrange.Page, f func(code []byte, epoch uint64, diff int64)) {
	var u arrange.Updates
	var code []byte
	u.Reset(l.schema())
	page.Unpack(&u)
	for i := range u.Len() {
		code = l.val.AppendOrderedAt(l.key.AppendOrderedAt(code[:0], &u.Keys, i), &u.Vals, i)
		f(code, u.Times[0].At(i), int64(u.Diffs.At(i)))
	}
}

// Builder gathers updates, and consolidates them.
type Builder struct {
	layout  Layout
	updates arrange.Updates
	batcher *arrange.Batcher
}

// NewBuilder returns an empty builder of pages with the layout.
func (l Layout) NewBuilder() *Builder {
	b := &Builder{layout: l, batcher: arrange.NewBatcher(l.schema())}
	b.updates.Reset(l.schema())
	return b
}

// Add adds an update of the record with an ordered encoding.
func (b *Builder) Add(code []byte, epoch uint64, diff int64) {
	const pageRows = 2048
	u, n := &b.updates, b.layout.key.OrderedLen(code)
	b.layout.key.EncodeOrdered(&u.Keys, code[:n])
	b.layout.val.EncodeOrdered(&u.Vals, code[n:])
	u.Times[0].Append(epoch)
	u.Diffs.Append(uint64(diff))
	if u.Len() == pageRows {
		b.flush()
	}
}

func (b *Builder) flush() {
	if b.updates.Len() > 0 {
		b.batcher.Add(b.updates.Pack())
		b.updates.Reset(b.layout.schema())
	}
}

// Pages empties the builder, and returns the pages of one batch of its updates.
func (b *Builder) Pages() []*arrange.Page {
	b.flush()
	if batch := b.batcher.Seal(nil); batch != nil {
		return batch.Pages()
	}
	return nil
}

// Note returns the notes in which a table logs some pages.
func Note(pages []*arrange.Page) (notes [][]byte) {
	for _, page := range pages {
		note, _ := page.AppendBinary(nil) // It never fails.
		notes = append(notes, note)
	}
	return notes
}

// Lend returns what lends each of some notes, as [arrange.ReadPages] needs.
func Lend(notes [][]byte) func(func([]byte) error) error {
	return func(use func([]byte) error) error {
		for _, note := range notes {
			if err := use(note); err != nil {
				return err
			}
		}
		return nil
	}
}

// ReadEntry shows use each page of a table's entry in the log.
func ReadEntry(e state.Entry, use func(*arrange.Page)) error {
	r := wire.NewReader(e.Data)
	notes := state.Read[[]byte](r)
	if err := r.Finish(); err != nil {
		return err
	}
	return arrange.ReadPages(Lend(notes), use)
}
