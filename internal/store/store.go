// Package store is the folder that holds a job's checkpoints and log. Its format is in docs/state-format.md.
//
// One worker is the [Leader]: it has the lock, and writes the log and the manifests. Every worker
// is a [Member], which reads and writes its own state. None of this knows of dataflows.
package store

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/gyre-dataflow/gyre/internal/disk"
)

// Format is the version of the files that are written. All up to it are read.
const Format = 1

// Errors wrap these, to say why a folder cannot be used.
var (
	ErrLocked       = errors.New("another job is using the folder")
	ErrDifferentJob = errors.New("the folder has the state of a different job")
	ErrNewerFormat  = errors.New("the state was written by a newer version of Gyre")
	ErrDamaged      = errors.New("the state is damaged")
)

// Options describes a store.
type Options struct {
	Files disk.FS
	Dir   string
	// Every is the time between checkpoints, or 0 if they are taken only on request.
	Every time.Duration
	// Settings must be the same in every run.
	Settings map[string]string
	// Warn hears of damage that recovery has got round.
	Warn func(error)
}

// Store is a folder for durable state. It is public as timely.Store, so it has no exported methods.
type Store struct{ options Options }

// New returns a store, and touches no file.
func New(o Options) *Store { return &Store{o} }

// Ticket is what the leader tells every worker about where the run starts.
type Ticket struct {
	Job string
	// Outline is nil until a run has built the dataflow.
	Outline []string
	// Fresh says that no earlier run got as far as to start.
	Fresh bool
	// The checkpoint has the epochs before Saved, and the log those before Logged.
	Saved, Logged uint64
	// Workers wrote the checkpoint.
	Workers  int
	Extents  []Extent
	Segments []Segment
}

const (
	jobName   = "job"
	lockName  = "lock"
	draftName = "gyre-draft"
)

var (
	numberedName = regexp.MustCompile(`^(checkpoint|log)-(\d{8,18})$`)
	packName     = regexp.MustCompile(`^pack-[A-Z2-7]{26}$`)
)

func checkpointName(number uint64) string { return fmt.Sprintf("checkpoint-%08d", number) }
func segmentName(number uint64) string    { return fmt.Sprintf("log-%08d", number) }

// folder is a store's files.
type folder struct{ Options }

func (f folder) path(name string) string { return filepath.Join(f.Dir, name) }

// listing is the files that are ours, in order.
type listing struct {
	checkpoints, segments []uint64
	packs                 []string
}

func (f folder) list() (l listing, err error) {
	names, err := f.Files.List(f.Dir)
	for _, name := range names {
		if packName.MatchString(name) {
			l.packs = append(l.packs, name)
		} else if parts := numberedName.FindStringSubmatch(name); parts != nil {
			number, _ := strconv.ParseUint(parts[2], 10, 64) // It has few enough digits.
			if parts[1] == "log" {
				l.segments = append(l.segments, number)
			} else {
				l.checkpoints = append(l.checkpoints, number)
			}
		}
	}
	slices.Sort(l.checkpoints)
	slices.Sort(l.segments)
	return l, err
}

func (f folder) damaged(name, format string, args ...any) error {
	return fmt.Errorf("%s: %w: %s", f.path(name), ErrDamaged, fmt.Sprintf(format, args...))
}

// unreadable calls a missing file damage. Any other error is the system's.
func (f folder) unreadable(name string, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return f.damaged(name, "the file is missing")
	}
	return err
}

// publish makes a file appear whole or not at all, and last.
func (f folder) publish(name string, data []byte) error {
	draft, err := f.Files.Open(f.path(draftName), os.O_WRONLY|os.O_CREATE|os.O_TRUNC)
	if err != nil {
		return err
	}
	defer disk.Discard(draft)
	if _, err := draft.WriteAt(data, 0); err != nil {
		return err
	}
	if err := cmp.Or(draft.Sync(), draft.Close()); err != nil {
		return err
	}
	if err := f.Files.Rename(f.path(draftName), f.path(name)); err != nil {
		return err
	}
	return f.Files.SyncDir(f.Dir)
}
