package mirror

import (
	"github.com/gyre-dataflow/gyre/arrange"
	"github.com/gyre-dataflow/gyre/internal/column"
	"github.com/gyre-dataflow/gyre/internal/record"
)

// Tag says what a row stands for. Each operator has its own.
type Tag uint64

// Row is a part of a key's state. In the arrangement it is an update at time zero: its value has the tag and the time as words
// and the data as a tail, and its difference is the count.
type Row struct {
	Tag   Tag
	At    int64
	Data  string
	Count int64
}

const pageRows = 2048

func schemaOf(key column.Shape) arrange.Schema {
	return arrange.Schema{Key: key, Val: column.Shape{Words: 2, Tail: true}, Coordinates: 1}
}

func appendRows(rows []Row, u *arrange.Updates, from, to int) []Row {
	for i := from; i < to; i++ {
		at := int64(u.Vals.Words[1].At(i) ^ record.Int64(0))
		rows = append(rows, Row{Tag(u.Vals.Words[0].At(i)), at, string(u.Vals.Tail(i)), int64(u.Diffs.At(i))})
	}
	return rows
}

// Writer makes a batch of rows.
type Writer struct {
	schema  arrange.Schema
	key     column.Row
	updates arrange.Updates
	batcher *arrange.Batcher
	finder  arrange.Finder
}

// NewWriter returns an empty writer for keys of a shape.
func NewWriter(key column.Shape) *Writer {
	w := &Writer{schema: schemaOf(key), batcher: arrange.NewBatcher(schemaOf(key))}
	w.updates.Reset(w.schema)
	return w
}

// SetKey makes further rows those of a key. A [Mirror] does that for its map.
func (w *Writer) SetKey(key column.Code) {
	var keys column.Records
	keys.Reset(w.schema.Key)
	keys.AddCode(key)
	keys.Read(&w.key, 0)
}

// Add adds a row of the current key.
func (w *Writer) Add(r Row) {
	u := &w.updates
	u.Keys.Repeat(&w.key, 1)
	u.Vals.Words[0].Append(uint64(r.Tag))
	u.Vals.Words[1].Append(record.Int64(r.At))
	u.Vals.Bytes = append(u.Vals.Bytes, r.Data...)
	u.Vals.Ends.Append(uint64(len(u.Vals.Bytes)))
	u.Times[0].Append(0)
	u.Diffs.Append(uint64(r.Count))
	if u.Len() >= pageRows {
		w.flush()
	}
}

// retract adds the negation of all that some batches have for some keys.
func (w *Writer) retract(batches []*arrange.RawBatch, keys *column.Records) {
	if len(batches) == 0 || keys.Len() == 0 {
		return
	}
	w.flush()
	w.finder.FindUnsorted(batches, keys)
	for page, hits := range w.finder.All() {
		for _, hit := range hits {
			page.UnpackHit(&w.updates, hit)
		}
	}
	var negated column.Vector
	negated.Transform(&w.updates.Diffs, func(count uint64) uint64 { return -count })
	w.updates.Diffs = negated
	w.flush()
}

func (w *Writer) flush() {
	if w.updates.Len() > 0 {
		w.batcher.Add(w.updates.Pack())
		w.updates.Reset(w.schema)
	}
}

// Batch empties the writer. It returns the sum of the rows, or nil if they cancel.
func (w *Writer) Batch() *arrange.RawBatch {
	w.flush()
	return w.batcher.Seal(nil)
}
