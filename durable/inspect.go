package durable

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/gyre-dataflow/gyre/internal/disk"
	"github.com/gyre-dataflow/gyre/internal/store"
)

// State describes what the next run would start from.
type State struct {
	// Format is the version of the files.
	Format int
	// Settings are the [Options.Settings].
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
	// Damage is what is wrong with files that a run can do without.
	Damage []error
}

// Size is how many bytes the operators with a name have on disk.
type Size struct {
	Operator string
	Bytes    int64
}

// Inspect describes a folder, and verifies every checksum in it. It fails if no run could start from there. It changes nothing, and may be
// called while a job runs.
func Inspect(dir string) (State, error) {
	r, err := store.Inspect(disk.Real, dir)
	if err != nil {
		return State{}, err
	}
	s := State{Format: store.Format, Settings: r.Settings, Checkpoint: r.Checkpoint, Workers: r.Workers, Taken: r.Taken, Saved: r.Saved, Logged: r.Logged, Damage: r.Damage}
	for _, segment := range r.Segments {
		s.LogBytes += int64(segment.Size)
	}
	bytes := map[string]int64{}
	for _, e := range r.Extents {
		if e.State >= 0 && e.State < len(r.Outline) {
			name, _, _ := strings.Cut(r.Outline[e.State], ": ")
			bytes[name] += e.Size
		}
	}
	for _, name := range slices.Sorted(maps.Keys(bytes)) {
		s.Operators = append(s.Operators, Size{name, bytes[name]})
	}
	slices.SortStableFunc(s.Operators, func(a, b Size) int { return cmp.Compare(b.Bytes, a.Bytes) })
	return s, nil
}
