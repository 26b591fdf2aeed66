package format1

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"reflect"
	"slices"

	"github.com/gyre-dataflow/gyre/arrange"
	"github.com/gyre-dataflow/gyre/internal/checkpoint/recode"
	"github.com/gyre-dataflow/gyre/internal/checkpoint/state"
	"github.com/gyre-dataflow/gyre/internal/checkpoint/store"
	"github.com/gyre-dataflow/gyre/internal/partition"
	"github.com/gyre-dataflow/gyre/internal/record"
	"github.com/gyre-dataflow/gyre/internal/wire"
)

// migration makes the first revision of format 2 from a folder of format 1.
type migration struct {
	*Folder
	*outline
	registry *state.Registry
	pack     *store.Pack
	revision store.Revision
	// entries is the log, by the state whose journal each is.
	entries map[*state.State][]state.Entry
}

// Migrate writes the blobs that the folder has in format 2, and returns their revision, but for its job. It fails unless the registry
// has the dataflow that wrote the folder. It marks the states that are partial, and classifies the nodes.
//
// State that derives from whole tables is left to be rebuilt. Any other is carried over.
func (f *Folder) Migrate(r *state.Registry) (*store.Revision, error) {
	if len(f.Log) == 0 { // No run has started, so the folder is free.
		state.Classify(r.Nodes)
		return &store.Revision{Start: store.Manifest{Derived: true, Events: true}}, nil
	}
	if slices.ContainsFunc(r.States, func(s *state.State) bool {
		return (s.Kind.IsTable() || s.Kind == state.Sink) && s.Node.History.Record == nil
	}) {
		return nil, fmt.Errorf("%s: %w: the folder is in format 1, so first resume it with the Go program that wrote it", f.folder.Dir, store.ErrDifferentJob)
	}
	m := &migration{Folder: f, outline: outlineOf(r), registry: r, pack: f.folder.NewPack()}
	if err := m.compare(f); err != nil {
		return nil, err
	}
	m.revision = store.Revision{Logged: f.Logged(), Start: store.Manifest{
		Number: f.Start.Number, Epoch: f.Start.Epoch, Taken: f.Start.Taken, Bins: slices.Repeat([]partition.Set{partition.All()}, f.Start.Workers), Events: true, Migrated: true,
	}}
	err := m.pack.Finish(m.run())
	slices.SortStableFunc(m.revision.Entries, state.Entry.Compare)
	return &m.revision, err
}

func (m *migration) run() error {
	if err := m.readLog(); err != nil {
		return err
	}
	for _, s := range m.registry.States {
		if s.Kind.IsTable() {
			if err := m.migrateTable(s); err != nil {
				return err
			}
		}
	}
	state.Classify(m.registry.Nodes)
	for _, s := range m.registry.States {
		if err := m.migrateState(s); err != nil {
			return err
		}
	}
	return nil
}

func (m *migration) readLog() error {
	entries, err := m.Entries()
	journals := m.journals()
	m.entries = map[*state.State][]state.Entry{}
	for _, e := range entries {
		if e.State >= len(journals) {
			return m.folder.Damaged(store.JobName, "the log has a journal that the outline lacks")
		}
		s := journals[e.State].journal
		e.State = s.Index
		m.entries[s] = append(m.entries[s], e)
	}
	return err
}

func (m *migration) migrateState(s *state.State) error {
	line := slices.IndexFunc(m.lines, func(l line) bool { return l.heir == s })
	switch {
	case s.Kind == state.Catalog: // Every epoch but the first was a transaction.
		return m.addBlob(s, 0, slices.Values([][]byte{state.Append(nil, state.CatalogNote{Transactions: max(m.Logged(), 1) - 1})}))
	case s.Kind == state.Sink:
		return m.migrateSink(s)
	case s.Kind.IsTable() || !s.Node.FromEvents:
		return nil
	case stateOf(s.Node, state.View) != nil:
		return m.migrateView(s)
	case line < 0 && s.Node.History.Keyed != nil && !s.Added:
		return m.migrateEventState(eventOperatorOf(s.Node), s)
	case line < 0:
		if s.Kind == state.Trace {
			s.MarkPartial()
		}
		return nil
	case s.Kind == state.Keyed:
		return m.migrateEntries(s, line, s.Schemas[0].Format(record.Key), keepValue)
	}
	if s.Kind == state.Trace && stateOf(s.Node, state.Debt) != nil && len(m.pieces(line)) == 0 && m.Start.Epoch > 0 {
		s.MarkPartial() // The index may have let go of its updates, and now needs them to tell which removals count.
	}
	m.revision.Entries = append(m.revision.Entries, m.entries[s]...)
	if hasWidePages(s) {
		return m.migrateWidePages(s, line)
	}
	for _, piece := range m.pieces(line) {
		var err error
		blocks := func(yield func([]byte) bool) {
			more := true
			err = m.readPiece(piece, func(block []byte) error {
				more = more && yield(block)
				return nil
			})
		}
		if writeErr := m.addBlob(s, piece.Worker, blocks); writeErr != nil || err != nil {
			return cmp.Or(writeErr, err)
		}
	}
	return nil
}

// addBlob writes one that may have keys of any bin, since format 1 had other owners, and for keyed state another hash.
func (m *migration) addBlob(s *state.State, worker int, blocks iter.Seq[[]byte]) error {
	e, err := m.pack.Add(context.Background(), blocks)
	e.State, e.Worker, e.AnyBin = s.Index, worker, true
	m.revision.Start.Blobs = append(m.revision.Start.Blobs, e)
	return err
}

func (m *migration) addPages(s *state.State, pages []*arrange.Page) error {
	if len(pages) == 0 {
		return nil
	}
	return m.addBlob(s, 0, arrange.Blocks(pages))
}

// migrateView takes the contents of a view from the index that it read. The updates that waited in that index become the view's
// own, unless it still reads an index, which will send them.
func (m *migration) migrateView(s *state.State) error {
	schema, index := s.Schemas[0], m.inputsOf(s.Node, map[*state.Node][]reading{})[0].line
	holder := m.lines[index].node
	if s.Kind == state.Pending {
		if holder != s.Node.Inputs[0].Inputs[0] {
			return nil
		}
		index++
	}
	sum := recode.InOrder(schema).NewBuilder()
	err := arrange.ReadPages(m.ReadLine(index), func(page *arrange.Page) {
		recode.BySelf(schema).Capped(mostWords).Each(page, func(code []byte, epoch uint64, diff int64) {
			if s.Kind == state.View {
				epoch = 0 // It may have been compacted as far as the checkpoint's.
			}
			sum.Add(code, epoch, diff)
		})
	})
	if err != nil {
		return err
	}
	return m.addPages(s, sum.Pages())
}

func (m *migration) migrateSink(sink *state.State) error {
	first, position := m.first[sink.Node], state.SinkPosition{Next: m.Start.Epoch, Unlogged: m.Logged(), MayBeAhead: len(m.journals()) == 0}
	waiting, err := m.readList(first, updateOf(sink))
	if err != nil {
		return err
	}
	receipts, err := m.readList(first+1, reflect.TypeFor[[]byte]())
	if err != nil {
		return err
	}
	if receipts.Len() > 0 {
		position.Receipt = receipts.Index(0).Bytes()
	}
	changes := recode.BySelf(sink.Schemas[0]).NewBuilder()
	for i := range waiting.Len() {
		update := waiting.Index(i)
		changes.Add(orderedField(waiting, i, 0), update.Field(1).Index(0).Uint(), update.Field(2).Int())
	}
	return m.addBlob(sink, 0, slices.Values(append([][]byte{state.Append(nil, position)}, recode.Note(changes.Pages())...)))
}

// readList returns a slice of all the values of a line that kept lists without dates.
func (m *migration) readList(line int, t reflect.Type) (reflect.Value, error) {
	all := reflect.Zero(reflect.SliceOf(t))
	err := m.ReadLine(line)(func(block []byte) error {
		r := wire.NewReader(block)
		for r.Len() > 0 {
			state.ReadOne[struct{}](r)
			all = reflect.AppendSlice(all, readValues(r, t))
		}
		return r.Finish()
	})
	return all, err
}

// readValues is [state.Read] for a type that is known only now.
func readValues(r *wire.Reader, t reflect.Type) reflect.Value {
	copier, _ := record.NewCopier(t) // The type is made of those of a record.
	n := copier.ReadCount(r)
	values := reflect.MakeSlice(reflect.SliceOf(t), n, n)
	copier.Read(record.RowsIn(values), r)
	return values
}

// orderedField returns the ordered encoding of a field of one of some structs.
func orderedField(values reflect.Value, i, field int) []byte {
	return record.OrderedOf(values.Index(i).Field(field))
}
