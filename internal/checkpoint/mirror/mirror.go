// Package mirror puts state that changes in place, key by key, into checkpoints as an arrangement. So it is saved, merged and moved
// between workers as every index is.
//
// An operator keeps its keys in memory, in any form, and can give each as a few [Row]s. A [Mirror] has the rows of the last checkpoint.
// At the next it adds one batch, which retracts the rows that have gone and inserts the new ones. Rows that have not changed
// cancel, so they are not written again.
package mirror

import (
	"iter"
	"maps"

	"github.com/gyre-dataflow/gyre/arrange"
	"github.com/gyre-dataflow/gyre/internal/checkpoint/state"
	"github.com/gyre-dataflow/gyre/internal/column"
	"github.com/gyre-dataflow/gyre/internal/record"
	"github.com/gyre-dataflow/gyre/progress"
)

// Map is the state that a mirror follows. It may spell its keys in any way.
type Map interface {
	Len() int
	Keys() iter.Seq[string]
	// EncodeKey adds a key to columns whose hash gives its bin. DecodeKey returns key i of such columns.
	EncodeKey(dst *column.Records, key string)
	DecodeKey(src *column.Records, i int) string
	// Save adds the rows of a key, if it is present.
	Save(key string, w *Writer)
	// Load adds a key. Its rows are borrowed, and in order of tag, time and data.
	Load(key string, rows []Row) error
}

// Mirror is an arrangement of the rows that a [Map] had at the last checkpoint. A nil mirror does nothing.
type Mirror struct {
	of     Map
	spine  *arrange.Spine
	keeper *arrange.Keeper
	// changed has the keys whose rows may differ from those in the spine. It is nil if so many do that all will be written again.
	changed map[string]struct{}
}

// New declares a map as a state of its operator, with the layout and schemas of [state.State]. It returns nil unless the run is durable.
func New(op state.Owner, layout string, schemas []record.Schema, key column.Shape, of Map) *Mirror {
	m := &Mirror{of: of, spine: arrange.NewSpine(schemaOf(key))}
	m.spine.Hold(func() (progress.Time, bool) { return progress.Time{}, true })
	m.keeper = arrange.NewKeeper(op, m.spine)
	op.Node().KeepHistory(&state.State{Kind: state.Keyed, Layout: layout, Schemas: schemas, Save: m.save, Load: m.load})
	if !op.Node().Durable() {
		return nil
	}
	return m
}

// Touch notes that a key may have been added, changed or removed.
func (m *Mirror) Touch(key string) {
	if m == nil || m.changed == nil {
		return
	}
	m.changed[key] = struct{}{}
	if len(m.changed) > m.of.Len()/2+1 {
		m.changed = nil
	}
}

// Bytes returns about how much memory the mirror takes.
func (m *Mirror) Bytes() int {
	if m == nil {
		return 0
	}
	return m.spine.Bytes()
}

func (m *Mirror) save() []state.Blob {
	w := NewWriter(m.spine.Schema().Key)
	if m.changed == nil {
		m.spine.Restore(nil)
		m.write(w, m.of.Keys())
	} else {
		m.write(w, maps.Keys(m.changed))
	}
	m.spine.Insert(w.Batch(), nil)
	m.changed = map[string]struct{}{}
	return m.keeper.Save()
}

// write replaces the rows that the spine has for some keys by those that the map has.
func (m *Mirror) write(w *Writer, keys iter.Seq[string]) {
	var encoded column.Records
	encoded.Reset(w.schema.Key)
	for key := range keys {
		m.of.EncodeKey(&encoded, key)
		encoded.Read(&w.key, encoded.Len()-1)
		m.of.Save(key, w)
		if encoded.Len() == pageRows {
			w.retract(m.spine.Batches(), &encoded)
			encoded.Reset(w.schema.Key)
		}
	}
	w.retract(m.spine.Batches(), &encoded)
}

func (m *Mirror) load(stored []state.Stored) error {
	if err := m.keeper.Load(stored); err != nil {
		return err
	}
	m.changed = map[string]struct{}{}
	sum := arrange.Merge(m.spine.Schema(), m.spine.Batches(), progress.Time{})
	if sum == nil {
		return nil
	}
	var u arrange.Updates
	var rows []Row
	for _, page := range sum.Pages() { // A key's rows are all in one page.
		u.Reset(m.spine.Schema())
		page.Unpack(&u)
		starts := append(u.Keys.AppendStarts(nil), u.Len())
		for k, end := range starts[1:] {
			rows = appendRows(rows[:0], &u, starts[k], end)
			if err := m.of.Load(m.of.DecodeKey(&u.Keys, starts[k]), rows); err != nil {
				return err
			}
		}
	}
	return nil
}
