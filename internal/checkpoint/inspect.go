package checkpoint

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gyre-dataflow/gyre/arrange"
	"github.com/gyre-dataflow/gyre/internal/checkpoint/format1"
	"github.com/gyre-dataflow/gyre/internal/checkpoint/recode"
	"github.com/gyre-dataflow/gyre/internal/checkpoint/store"
	"github.com/gyre-dataflow/gyre/internal/record"
)

// This file reads a folder without its program, and without its lock, so a job may be running meanwhile.

// Report describes a folder.
type Report struct {
	Format   int
	Version  string
	Settings map[string]string
	// Checkpoint is 0 if there is none.
	Checkpoint    uint64
	Workers       int
	Taken         time.Time
	Saved, Logged uint64
	// Bytes is the checkpoint's size by the name of the operator.
	Bytes    map[string]int64
	LogBytes int64
	Tables   []store.State
	// Damage is what recovery would get round, or would not need.
	Damage []error
}

// Inspect verifies every file that a run could use, and fails if none could start.
func Inspect(f store.Folder) (r Report, err error) {
	_ = f.Steadily(func(f store.Folder) error { // Damage too may be only a file that the job has just removed.
		r, err = inspect(f)
		return errors.Join(err, errors.Join(r.Damage...))
	})
	return r, err
}

func inspect(f store.Folder) (Report, error) {
	s, err := survey(f)
	if errors.Is(err, store.ErrOlderFormat) {
		return inspectFormat1(f)
	}
	if err != nil {
		return Report{}, err
	}
	m := &s.Start
	r := Report{
		Format: store.Format, Version: s.Job.Program.Version, Settings: s.Job.Program.Settings, Checkpoint: m.Number, Workers: len(m.Bins), Taken: m.Taken,
		Saved: m.Epoch, Logged: s.Logged(), Bytes: map[string]int64{}, LogBytes: s.Log.Size(), Damage: s.Skipped,
		Tables: slices.DeleteFunc(slices.Clone(s.Job.States), func(s store.State) bool { return !s.Kind.IsTable() }),
	}
	for _, e := range m.Blobs {
		r.Bytes[s.Job.States[e.State].Operator] += e.Size
	}
	for _, e := range m.Handover {
		r.Bytes["Handover"] += e.Size
	}
	if err := f.Fallback(&s); err != nil {
		r.Damage = append(r.Damage, err)
	}
	return r, nil
}

func survey(f store.Folder) (store.Survey, error) {
	s, err := f.Survey()
	if err == nil && s.Job.ID == "" {
		err = fmt.Errorf("%s has no state", f.Dir)
	}
	return s, err
}

func inspectFormat1(f store.Folder) (Report, error) {
	old, err := format1.Open(f)
	if err != nil {
		return Report{}, err
	}
	m := &old.Start
	return Report{
		Format: 1, Settings: old.Settings, Checkpoint: m.Number, Workers: m.Workers, Taken: m.Taken,
		Saved: m.Epoch, Logged: old.Logged(), Bytes: old.Bytes(), LogBytes: old.Log.Size(), Damage: old.Damage(),
	}, nil
}

// Table is the contents of a table, after every transaction that has been logged.
type Table struct {
	Schema record.Schema
	pages  []*arrange.Page
}

// Rows lends the ordered encoding of each record whose count is not zero, in order, with that count.
func (t *Table) Rows() iter.Seq2[[]byte, int64] {
	return func(yield func([]byte, int64) bool) {
		more, layout := true, recode.InOrder(t.Schema)
		for i := 0; more && i < len(t.pages); i++ {
			layout.Each(t.pages[i], func(code []byte, _ uint64, count int64) { more = more && yield(code, count) })
		}
	}
}

// CountOutside returns a record's count that is not from least to most, if there is one.
func (t *Table) CountOutside(least, most int64) (count int64, found bool) {
	for _, count := range t.Rows() {
		if count < least || count > most {
			return count, true
		}
	}
	return 0, false
}

// ReadTable reads a table into memory.
func ReadTable(f store.Folder, name string) (t *Table, err error) {
	err = f.Steadily(func(f store.Folder) error {
		t, err = readTable(f, name)
		return err
	})
	return t, err
}

func readTable(f store.Folder, name string) (*Table, error) {
	s, err := survey(f)
	if errors.Is(err, store.ErrOlderFormat) {
		return nil, fmt.Errorf("%s is in format 1, which has no whole tables; run its program once with this version of Gyre", f.Dir)
	}
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(s.Job.States, func(s store.State) bool { return s.Kind.IsTable() && s.Name == name })
	if i < 0 {
		return nil, fmt.Errorf("%s has no table %q; it has %s", f.Dir, name, tableNames(s.Job.States))
	}
	table := s.Job.States[i]
	if table.Partial {
		return nil, fmt.Errorf("%s: the table %q has only what was written since format 1; its program must load it again", f.Dir, name)
	}
	layout, sum := recode.OfTable(table.Kind, *table.Schema), recode.InOrder(*table.Schema).NewBuilder()
	err = readPages(f, &s, i, func(page *arrange.Page) {
		layout.Each(page, func(code []byte, _ uint64, diff int64) { sum.Add(code, 0, diff) })
	})
	return &Table{*table.Schema, sum.Pages()}, err
}

func tableNames(states []store.State) string {
	var names []string
	for _, s := range states {
		if s.Kind.IsTable() {
			names = append(names, strconv.Quote(s.Name))
		}
	}
	slices.Sort(names)
	return cmp.Or(strings.Join(names, ", "), "none")
}

// readPages shows use each page of a table, in the checkpoint and in the log.
func readPages(f store.Folder, s *store.Survey, table int, use func(*arrange.Page)) error {
	entries, err := f.Log(s.Job).Entries(s.Log.Segments())
	for _, e := range entries {
		if err == nil && e.State == table {
			err = recode.ReadEntry(e, use)
		}
	}
	for _, e := range s.Start.Blobs {
		if err == nil && e.State == table {
			err = arrange.ReadPages(func(use func([]byte) error) error { return f.ReadBlob(e, use) }, use)
		}
	}
	return err
}
