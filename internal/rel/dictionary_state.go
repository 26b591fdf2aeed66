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

func (d *Dictionary) touch(position int) {
	if d.mirror != nil {
		d.mirror.Touch(string(d.table.name(position)))
	}
}

// dictionaryRows is the entries of a dictionary as a [mirror.Map].
type dictionaryRows struct {
	*Dictionary
	codec   *record.Codec[string]
	encoded column.Records
}

func (r *dictionaryRows) Len() int { return len(r.table.entries) }

func (r *dictionaryRows) Keys() iter.Seq[string] {
	return func(yield func(string) bool) {
		for position := range r.table.entries {
			if !yield(string(r.table.name(position))) {
				return
			}
		}
	}
}

// encode returns a name's hash word and its bytes, which are borrowed until the next call.
func (r *dictionaryRows) encode(name string) (uint64, []byte) {
	r.codec.Encode(&r.encoded, []string{name})
	return r.encoded.Words[0].At(0), r.encoded.Tail(0)
}

func (r *dictionaryRows) EncodeKey(dst *column.Records, name string) {
	r.encode(name)
	dst.Gather(&r.encoded, []int{0})
}

func (*dictionaryRows) DecodeKey(src *column.Records, i int) string { return string(src.Tail(i)) }

func (r *dictionaryRows) Save(name string, w *mirror.Writer) {
	position := r.table.find(r.encode(name))
	if position < 0 {
		return
	}
	row := mirror.Row{Tag: pinnedTag, At: int64(r.table.entries[position].number), Count: 1}
	if !r.table.entries[position].pinned {
		account, _ := binary.Append(nil, binary.LittleEndian, r.accountOf(position)) // Words have a fixed size.
		row.Tag, row.Data = accountedTag, string(account)
	}
	w.Add(row)
}

func (r *dictionaryRows) Load(name string, rows []mirror.Row) error {
	word, text := r.encode(name)
	position := r.table.add(word, text, uint64(rows[0].At))
	r.accounts, r.announced = append(r.accounts, make([]uint64, timeWords+r.scope.Coordinates())...), position+1
	if rows[0].Tag == pinnedTag {
		r.table.entries[position].pinned = true
		return nil
	}
	if _, err := binary.Decode([]byte(rows[0].Data), binary.LittleEndian, r.accountOf(position)); err != nil {
		return errors.New("a dictionary's entry is cut short")
	}
	if r.accountOf(position)[sumWord] == 0 {
		r.cancelled++
	}
	return nil
}
