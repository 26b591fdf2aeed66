package rel

import (
	"encoding/binary"
	"errors"
	"fmt"
	"iter"

	"github.com/gyre-dataflow/gyre/internal/checkpoint/mirror"
	"github.com/gyre-dataflow/gyre/internal/checkpoint/state"
	"github.com/gyre-dataflow/gyre/internal/column"
	"github.com/gyre-dataflow/gyre/internal/record"
	"github.com/gyre-dataflow/gyre/timely"
)

// This file is how a [Dictionary] stands in a checkpoint. That is taken when the dataflow is quiescent, so every entry has been sent.

// Each name has one row, whose time is its number. Unless it is pinned, the row's data is its account.
const (
	pinnedTag mirror.Tag = iota
	accountedTag
)

func (d *Dictionary) declareStates(op *timely.Operator) {
	var loaded timely.Frontier
	state.Shared(op, func() []timely.Time { return d.frontier }, func(t timely.Time) {
		loaded.Insert(t)
		d.frontier = loaded
	})
	codec, _ := record.For[string](record.Key) // Strings can be keys.
	layout := fmt.Sprint("dictionary 1 in ", d.scope.Coordinates(), " coordinates")
	d.mirror = mirror.New(op, layout, nil, codec.Shape(), &dictionaryRows{Dictionary: d, codec: codec})
}

func (d *Dictionary) touch(s *nameSlot) {
	if d.mirror != nil {
		d.mirror.Touch(string(d.table.name(s.position())))
	}
}

// dictionaryRows is the entries of a dictionary as a [mirror.Map].
type dictionaryRows struct {
	*Dictionary
	codec   *record.Codec[string]
	encoded column.Records
}

func (r *dictionaryRows) Len() int { return r.table.len() }

func (r *dictionaryRows) Keys() iter.Seq[string] {
	return func(yield func(string) bool) {
		for position := range r.table.len() {
			if !yield(string(r.table.name(position))) {
				return
			}
		}
	}
}

func (r *dictionaryRows) EncodeKey(dst *column.Records, name string) {
	r.codec.Encode(&r.encoded, []string{name})
	dst.Gather(&r.encoded, []int{0})
}

func (*dictionaryRows) DecodeKey(src *column.Records, i int) string { return string(src.Tail(i)) }

func (r *dictionaryRows) Save(name string, w *mirror.Writer) {
	s := r.table.find(tagOf(name), name)
	if s == nil {
		return
	}
	row := mirror.Row{Tag: pinnedTag, At: int64(s.number()), Count: 1}
	if !s.pinned {
		account, _ := binary.Append(nil, binary.LittleEndian, r.accountOf(s)) // Words have a fixed size.
		row.Tag, row.Data = accountedTag, string(account)
	}
	w.Add(row)
}

func (r *dictionaryRows) Load(name string, rows []mirror.Row) error {
	s := r.table.add(name, uint64(rows[0].At))
	s.pinned = rows[0].Tag == pinnedTag
	if s.pinned {
		return nil
	}
	if _, err := binary.Decode([]byte(rows[0].Data), binary.LittleEndian, r.accountOf(s)); err != nil {
		return errors.New("a dictionary's entry is cut short")
	}
	if r.accountOf(s)[sumWord] == 0 {
		r.cancelled++
	}
	return nil
}
