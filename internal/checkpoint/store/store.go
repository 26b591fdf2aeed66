// Package store is the folder that holds a job's checkpoints and log. Its format is in docs/state-format.md.
//
// One worker is the [Leader]: it has the lock, and writes the log and the manifests. Every worker reads its own
// state, and has a [Writer] for it. None of this knows of dataflows.
package store

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/gyre-dataflow/gyre/internal/disk"
	"github.com/gyre-dataflow/gyre/internal/lazyregexp"
)

// Format is the version of the files that this package reads and writes.
const Format = 2

// Errors wrap these, to say why a folder cannot be used.
var (
	ErrLocked       = errors.New("another job is using the folder")
	ErrDifferentJob = errors.New("the folder has the state of a different job")
	ErrNewerFormat  = errors.New("the state was written by a newer version of Gyre")
	ErrDamaged      = errors.New("the state is damaged")
	// ErrOlderFormat says that the folder needs a migration.
	ErrOlderFormat = errors.New("the state was written by an older version of Gyre")
)

// JobName is the file that says which other files count. To replace it changes the whole folder at once.
const JobName = "job"

const lockName, draftName = "lock", "gyre-draft"

var (
	numberedName = lazyregexp.New(`^(checkpoint|log)-(\d{1,18})-(\d{8,18})$`)
	packName     = lazyregexp.New(`^pack-[A-Z2-7]{26}$`)
)

func checkpointName(revision, number uint64) string {
	return fmt.Sprintf("checkpoint-%d-%08d", revision, number)
}

// Folder is the files of a job.
type Folder struct {
	Files disk.FS
	Dir   string
}

// Path returns that of a file in the folder.
func (f Folder) Path(name string) string { return filepath.Join(f.Dir, name) }

// listing is the files that are ours.
type listing struct {
	// checkpoints and segments are the numbers that one revision has, in order, and stale the files of any other.
	checkpoints, segments []uint64
	stale, packs          []string
}

func (f Folder) list(revision uint64) (l listing, err error) {
	names, err := f.Files.List(f.Dir)
	for _, name := range names {
		parts := numberedName.FindStringSubmatch(name)
		if packName.MatchString(name) {
			l.packs = append(l.packs, name)
		}
		if parts == nil {
			continue
		}
		number, _ := strconv.ParseUint(parts[3], 10, 64) // It has few enough digits.
		switch {
		case parts[2] != strconv.FormatUint(revision, 10):
			l.stale = append(l.stale, name)
		case parts[1] == "log":
			l.segments = append(l.segments, number)
		default:
			l.checkpoints = append(l.checkpoints, number)
		}
	}
	slices.Sort(l.checkpoints)
	slices.Sort(l.segments)
	return l, err
}

// Damaged returns an error that wraps [ErrDamaged], and names a file.
func (f Folder) Damaged(name, format string, args ...any) error {
	return fmt.Errorf("%s: %w: %s", f.Path(name), ErrDamaged, fmt.Sprintf(format, args...))
}

// Unreadable calls a missing file damage. Any other error is the system's.
func (f Folder) Unreadable(name string, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return f.Damaged(name, "the file is missing")
	}
	return err
}

// publish makes a file appear whole or not at all, and last.
func (f Folder) publish(name string, data []byte) error {
	draft, err := f.Files.Open(f.Path(draftName), os.O_WRONLY|os.O_CREATE|os.O_TRUNC)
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
	if err := f.Files.Rename(f.Path(draftName), f.Path(name)); err != nil {
		return err
	}
	return f.Files.SyncDir(f.Dir)
}

// Remove removes files, and returns the first error.
func (f Folder) Remove(names []string) (err error) {
	for _, name := range names {
		err = cmp.Or(err, f.Files.Remove(f.Path(name)))
	}
	return err
}
