package durable

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/gyre-dataflow/gyre/internal/checkpoint"
	"github.com/gyre-dataflow/gyre/internal/checkpoint/store"
	"github.com/gyre-dataflow/gyre/internal/disk"
)

// State describes what the next run would start from.
type State struct {
	// Format is the version of the files.
	Format int
	// Version and Settings are those of the [Options].
	Version  string
	Settings map[string]string
	// Checkpoint is its number, or 0 if there is none. It was taken by some workers at some time.
	Checkpoint uint64
	Workers    int
	Taken      time.Time
	// The checkpoint has the epochs before Saved, and the log the rest of those before Logged.
	Saved, Logged uint64
	// Operators is the checkpoint's size by kind of operator, largest first.
	Operators []Size
	LogBytes  int64
	// Tables are in order of name. A folder of format 1 has none.
	Tables []TableState
	// Damage is what is wrong with files that a run can do without.
	Damage []error
}

// TableState describes a stored table.
type TableState struct {
	Name string
	// Type spells its records' fields, much as Go would.
	Type string
	// Unused says that the last program did not have it. Partial says that it has only what was written since the folder's migration from format 1.
	Unused, Partial bool
}

// Size is how many bytes the operators with a name have on disk.
type Size struct {
	Operator string
	Bytes    int64
}

// Inspect describes a folder, and verifies every checksum in it. It fails if no run could start from there. It changes nothing, and may be
// called while a job runs.
func Inspect(dir string) (State, error) {
	r, err := checkpoint.Inspect(store.Folder{Files: disk.Real, Dir: dir})
	if err != nil {
		return State{}, err
	}
	s := State{
		Format: r.Format, Version: r.Version, Settings: r.Settings, Checkpoint: r.Checkpoint, Workers: r.Workers, Taken: r.Taken,
		Saved: r.Saved, Logged: r.Logged, LogBytes: r.LogBytes, Damage: r.Damage,
	}
	for _, t := range r.Tables {
		s.Tables = append(s.Tables, TableState{t.Name, t.Schema.String(), t.Dormant, t.Partial})
	}
	slices.SortFunc(s.Tables, func(a, b TableState) int { return cmp.Compare(a.Name, b.Name) })
	for _, name := range slices.Sorted(maps.Keys(r.Bytes)) {
		s.Operators = append(s.Operators, Size{name, r.Bytes[name]})
	}
	slices.SortStableFunc(s.Operators, func(a, b Size) int { return cmp.Compare(b.Bytes, a.Bytes) })
	return s, nil
}
