package format1

import (
	"slices"

	"github.com/gyre-dataflow/gyre/arrange"
	"github.com/gyre-dataflow/gyre/internal/checkpoint/state"
	"github.com/gyre-dataflow/gyre/internal/column"
	"github.com/gyre-dataflow/gyre/internal/record"
)

// This file converts the pages of wide records. Format 1 kept a record's numbers in at most eight words, and the rest in its tail. Now
// they all have words, so such keys also have other hashes and another order.

const mostWords = 8

// isWide reports whether format 1 laid a format's records out in another way. The format may be nil.
func isWide(f *record.Format) bool {
	if f == nil {
		return false
	}
	shape := f.Shape()
	if shape.Tail {
		shape.Words-- // The last word summarises the tail.
	}
	return shape.Words > mostWords
}

func hasWidePages(s *state.State) bool {
	return (s.Kind == state.Trace || s.Kind == state.Pending) && (isWide(s.Node.History.Key) || isWide(s.Node.History.Val))
}

// migrateWidePages converts each piece of a line, and sorts it again.
func (m *migration) migrateWidePages(s *state.State, line int) error {
	for _, piece := range m.pieces(line) {
		var batcher *arrange.Batcher
		read := func(use func([]byte) error) error { return m.readPiece(piece, use) }
		err := arrange.ReadPages(read, func(page *arrange.Page) {
			u := widen(page, s.Node.History.Key, s.Node.History.Val)
			if batcher == nil {
				batcher = arrange.NewBatcher(arrange.Schema{Key: u.Keys.Shape(), Val: u.Vals.Shape(), Coordinates: len(u.Times)})
			}
			batcher.Add(u.Pack())
		})
		if err != nil {
			return err
		}
		if batcher == nil {
			continue
		}
		if batch := batcher.Seal(nil); batch != nil {
			if err := m.addBlob(s, piece.Worker, arrange.Blocks(batch.Pages())); err != nil {
				return err
			}
		}
	}
	return nil
}

// widen returns the updates of a page of format 1, in today's formats.
func widen(page *arrange.Page, key, val *record.Format) *arrange.Updates {
	old := arrange.Schema{Key: key.Capped(mostWords).Shape(), Val: column.Shape{Words: 1}, Coordinates: len(page.Times())}
	// The keys that a reduction has postponed come without values. A delta join's values are followed by words of times.
	words := len(page.Vals().Words)
	hasVals := val != nil && words >= val.Capped(mostWords).Shape().Words
	if hasVals {
		old.Val = val.Capped(mostWords).Shape()
	}
	firstTime := old.Val.Words
	old.Val.Words = words

	u := new(arrange.Updates)
	u.Reset(old)
	page.Unpack(u)
	u.Keys = reencode(&u.Keys, key)
	if hasVals {
		times := u.Vals.Words[firstTime:]
		u.Vals = reencode(&u.Vals, val)
		u.Vals.Words = slices.Concat(u.Vals.Words, times)
	}
	return u
}

// reencode returns some records of format 1 in today's format.
func reencode(src *column.Records, to *record.Format) (dst column.Records) {
	from := to.Capped(mostWords)
	dst.Reset(to.Shape())
	var code []byte
	for i := range src.Len() {
		code = from.AppendOrderedAt(code[:0], src, i)
		to.EncodeOrdered(&dst, code)
	}
	return dst
}
