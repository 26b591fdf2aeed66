package timely

import (
	"iter"
	"reflect"

	"github.com/gyre-dataflow/gyre/internal/checkpoint/mirror"
	"github.com/gyre-dataflow/gyre/internal/column"
	"github.com/gyre-dataflow/gyre/internal/record"
	"github.com/gyre-dataflow/gyre/internal/wire"
)

// keyedRows is a [Keyed] as a [mirror.Map], without its types. A key is spelt by its ordered encoding. It has one row, whose tag
// and time are zero, and whose data is its value as that would pass between processes.
type keyedRows struct {
	count       func() int
	keys        iter.Seq[string]
	appendValue func(dst []byte, key string) []byte
	readValue   func(key string, r *wire.Reader)

	format  *record.Format
	scratch []byte
}

func newMirror(op *Operator, layout string, key, value reflect.Type, rows *keyedRows) *mirror.Mirror {
	rows.format, _ = record.FormatOf(key, record.Key) // The keys have a codec, so they have a format.
	return mirror.New(op, layout, record.DescribeAll(key, value), rows.format.Shape(), rows)
}

func (k *keyedRows) Len() int { return k.count() }

func (k *keyedRows) Keys() iter.Seq[string] { return k.keys }

func (k *keyedRows) EncodeKey(dst *column.Records, key string) {
	k.format.EncodeOrdered(dst, []byte(key))
}

func (k *keyedRows) DecodeKey(src *column.Records, i int) string {
	k.scratch = k.format.AppendOrderedAt(k.scratch[:0], src, i)
	return string(k.scratch)
}

func (k *keyedRows) Save(key string, w *mirror.Writer) {
	k.scratch = k.appendValue(k.scratch[:0], key)
	if len(k.scratch) > 0 {
		w.Add(mirror.Row{Data: string(k.scratch), Count: 1})
	}
}

func (k *keyedRows) Load(key string, rows []mirror.Row) error {
	r := wire.NewReader([]byte(rows[0].Data))
	r.Require(len(rows) == 1 && rows[0].Count == 1)
	k.readValue(key, r)
	return r.Finish()
}
