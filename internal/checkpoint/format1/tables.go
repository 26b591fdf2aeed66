package format1

import (
	"reflect"
	"slices"

	"github.com/gyre-dataflow/gyre/arrange"
	"github.com/gyre-dataflow/gyre/internal/checkpoint/recode"
	"github.com/gyre-dataflow/gyre/internal/checkpoint/state"
	"github.com/gyre-dataflow/gyre/internal/record"
	"github.com/gyre-dataflow/gyre/internal/wire"
)

// migrateTable recovers a table's contents at the checkpoint, or else marks it partial, and turns its logged writes into updates.
func (m *migration) migrateTable(table *state.State) error {
	schema := table.Schemas[0]
	layout := recode.OfTable(table.Kind, schema)
	contents := layout.NewBuilder()
	line, stored := m.wholeIndexOf(table, schema)
	if line < 0 && m.Start.Epoch > 0 {
		table.MarkPartial()
	}
	err := arrange.ReadPages(m.ReadLine(line), func(page *arrange.Page) {
		stored.Capped(mostWords).Each(page, func(code []byte, _ uint64, diff int64) { contents.Add(code, 0, diff) })
	})
	if err != nil {
		return err
	}
	pages := contents.Pages()
	apply := applyUpdate
	if table.Kind == state.KeyedTable {
		apply = upserter(schema, pages)
	}
	for _, e := range m.entries[table] {
		r := wire.NewReader(e.Data)
		writes := readValues(r, writeOf(table))
		if err := r.Finish(); err != nil {
			return m.folder.Damaged("log", "epoch %d: %v", e.Epoch, err)
		}
		for i := range writes.Len() {
			apply(writes, i, func(code []byte, diff int64) { contents.Add(code, e.Epoch, diff) })
		}
		e.Data = state.Append(nil, recode.Note(contents.Pages())...)
		m.revision.Entries = append(m.revision.Entries, e)
	}
	return m.addPages(table, pages)
}

// An applier emits the updates that one of a table's writes makes.
type applier func(writes reflect.Value, i int, emit func(code []byte, diff int64))

// applyUpdate takes a write as it is. In format 1 every removal was signed.
func applyUpdate(writes reflect.Value, i int, emit func([]byte, int64)) {
	emit(orderedField(writes, i, 0), writes.Index(i).Field(1).Int())
}

// upserter returns the applier of a keyed table that starts with some pages.
func upserter(schema record.Schema, pages []*arrange.Page) applier {
	pairs, keys := map[string][]byte{}, schema.Fields[0].Format(record.Key)
	for _, page := range pages {
		recode.ByKey(schema).Each(page, func(code []byte, _ uint64, _ int64) { pairs[string(code[:keys.OrderedLen(code)])] = slices.Clone(code) })
	}
	return func(writes reflect.Value, i int, emit func([]byte, int64)) {
		key := orderedField(writes, i, 0)
		if old, found := pairs[string(key)]; found {
			emit(old, -1)
			delete(pairs, string(key))
		}
		if writes.Index(i).Field(1).Bool() {
			pairs[string(key)] = slices.Concat(key, orderedField(writes, i, 2))
			emit(pairs[string(key)], +1)
		}
	}
}

// wholeIndexOf returns the line of a trace that has all of a table and nothing else, with its layout, or -1.
func (m *migration) wholeIndexOf(table *state.State, schema record.Schema) (int, recode.Layout) {
	if table.Kind == state.KeyedTable {
		return m.first[table.Node], recode.ByKey(schema)
	}
	for _, n := range m.registry.Nodes {
		line, listed := m.first[n]
		isIndex := n.History.Index != nil || n.History.ByKey
		// An index keeps nothing unless something reads it, so one that is empty may or may not be right.
		if !listed || !isIndex || !readsOnly(n, table.Node) || len(m.pieces(line)) == 0 && !m.isRead(n) {
			continue
		}
		if n.History.ByKey {
			return line, recode.ByKey(schema)
		}
		return line, recode.BySelf(schema)
	}
	return -1, recode.Layout{}
}

// readsOnly reports whether an operator reads another through nothing but plumbing.
func readsOnly(n, from *state.Node) bool {
	if len(n.Inputs) != 1 {
		return false
	}
	in := n.Inputs[0]
	return in == from || in.Role == state.Plumbing && readsOnly(in, from)
}

// isRead reports whether an index is sure to have had a reader. A join lets go of one side once the other has closed, which a table never does.
func (m *migration) isRead(index *state.Node) bool {
	return slices.ContainsFunc(m.registry.Nodes, func(n *state.Node) bool {
		readsIndex := slices.ContainsFunc(n.Inputs, func(in *state.Node) bool { return in == index || isBatches(in, index) })
		switch {
		case stateOf(n, state.View) != nil:
			return m.inputsOf(n, map[*state.Node][]reading{})[0].line == m.first[index]
		case n.Role == state.Joining:
			return readsIndex && !slices.ContainsFunc(n.Inputs, func(in *state.Node) bool { return !m.followsTable(in) })
		}
		return readsIndex && stateOf(n, state.Trace) != nil && !n.History.Added
	})
}

// isBatches reports whether an operator brings the batches of an index into a loop.
func isBatches(n, index *state.Node) bool {
	return n.Name == "Enter" && (n.Inputs[0] == index || isBatches(n.Inputs[0], index))
}

func (m *migration) followsTable(n *state.Node) bool {
	return slices.ContainsFunc(n.Ancestry(), func(ancestor *state.Node) bool { return m.tables[ancestor] != nil })
}
