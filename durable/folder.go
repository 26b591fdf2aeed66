package durable

import (
	"cmp"
	"maps"
	"time"

	"github.com/gyre-dataflow/gyre/internal/disk"
	"github.com/gyre-dataflow/gyre/internal/store"
	"github.com/gyre-dataflow/gyre/timely"
)

// A run that cannot use its folder fails with an error that wraps one of these, and changes nothing there.
var (
	ErrLocked       = store.ErrLocked
	ErrDifferentJob = store.ErrDifferentJob
	ErrNewerFormat  = store.ErrNewerFormat
	ErrDamaged      = store.ErrDamaged
)

// In returns a store in a folder, with the default [Options]. The folder is made if need be, and every process must reach it.
func In(dir string) *timely.Store { return Options{}.In(dir) }

// Options are the settings of a store.
type Options struct {
	// Every is the time from the end of one checkpoint to the start of the next; 0 means 10 seconds. With [OnRequest],
	// only [timely.Worker.Checkpoint] takes one.
	Every time.Duration
	// Settings are whatever else must be the same in every run, such as the parameters of your functions. A run with others fails, and names the difference.
	Settings map[string]string
	// Warn, if not nil, is told of damage that recovery has got round.
	Warn func(error)

	files disk.FS
}

// OnRequest is the [Options.Every] of a job that chooses its own moments.
const OnRequest time.Duration = -1

// In is like the function [In].
func (o Options) In(dir string) *timely.Store {
	if o.Warn == nil {
		o.Warn = func(error) {}
	}
	return store.New(store.Options{
		Files: cmp.Or(o.files, disk.Real), Dir: dir, Every: max(0, cmp.Or(o.Every, 10*time.Second)), Settings: maps.Clone(o.Settings), Warn: o.Warn,
	})
}
