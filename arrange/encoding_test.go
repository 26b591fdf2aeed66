package arrange_test

import (
	"bytes"
	"testing"

	"github.com/gyre-dataflow/gyre/arrange"
	"github.com/gyre-dataflow/gyre/internal/column"
)

func TestPagesSurviveEncoding(t *testing.T) {
	inWorlds(t, 25, func(t *testing.T, w *world) {
		t.Helper()
		updates := w.draw(w.size, w.after(Time{}, 1<<40), pick(w, []uint64{1, 2, 1 << 20}))
		var loose arrange.Updates
		loose.Reset(w.schema)
		for _, u := range updates {
			appendUpdate(&loose, u)
		}
		pages := []*arrange.Page{loose.Pack()}
		if batch := batchOf(w.schema, updates); batch != nil {
			pages = append(pages, batch.Pages()...)
		}
		b := arrange.NewBatcher(w.schema)
		for _, page := range pages {
			data, _ := page.AppendBinary(nil)
			var copied, cut arrange.Page
			if err := copied.UnmarshalBinary(data); err != nil || cut.UnmarshalBinary(data[:w.IntN(len(data))]) == nil {
				t.Fatalf("the whole page gave %v, or a truncated one no error", err)
			}
			clear(data)
			b.Add(&copied)
		}
		checkBatch(t, w.schema, b.Seal(nil), consolidated(append(updates, updates...)))
	})
}

func FuzzPage(f *testing.F) {
	schema := arrange.Schema{Key: column.Shape{Words: 1, Tail: true}, Val: column.Shape{Words: 1, Tail: true}, Coordinates: 1}
	var updates []update
	for i := range 5 {
		key := datum{words: [3]uint64{uint64(i / 2)}, tail: "key"}
		updates = append(updates, update{entry{key, number(300 * i), Time{uint64(i)}}, int64(i - 9)})
	}
	data, _ := batchOf(schema, updates).Pages()[0].AppendBinary(nil)
	f.Add(data)
	f.Fuzz(func(t *testing.T, data []byte) {
		var page arrange.Page
		if page.UnmarshalBinary(data) != nil || !bytes.HasPrefix(data[2:], []byte{1, 1, 1}) || data[0]|data[1] > 127 {
			return // Workers check that they agree on the schema before any page passes.
		}
		var u arrange.Updates
		u.Reset(schema)
		page.Unpack(&u)
		for i := range u.Len() {
			u.Keys.Tail(i)
			u.Vals.Tail(i)
		}
		if u.Len() != page.Len() || u.Keys.Len() != page.Len() {
			t.Errorf("a page of %d unpacks to %d updates with %d keys", page.Len(), u.Len(), u.Keys.Len())
		}
	})
}
