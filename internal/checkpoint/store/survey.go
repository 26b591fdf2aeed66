package store

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"

	"github.com/gyre-dataflow/gyre/internal/disk"
)

// Survey is what a folder holds, and where a run would start.
type Survey struct {
	// Job has no ID if the folder is new.
	Job Job
	// Start is the newest checkpoint that is sound, and Skipped says what is wrong with those after it.
	Start   Manifest
	Skipped []error
	// Log is what has been logged since.
	Log Scan
}

// Logged returns the first epoch that is neither in the checkpoint nor in the log.
func (s *Survey) Logged() uint64 { return max(s.Start.Epoch, s.Log.End()) }

// Log returns the log of a job's present revision.
func (f Folder) Log(job Job) Log {
	return Log{f, fmt.Sprint(job.ID, " ", job.Revision), fmt.Sprintf("log-%d-", job.Revision)}
}

// Survey checks every checksum that a run would rely on. It fails with [ErrOlderFormat] if the folder needs a migration.
func (f Folder) Survey() (s Survey, err error) {
	s.Job, err = ReadDocument[Job](f, JobName, Format)
	if errors.Is(err, fs.ErrNotExist) {
		return s, f.requireUnused()
	}
	if err != nil {
		return s, err
	}
	found, err := f.list(s.Job.Revision)
	if err != nil {
		return s, err
	}
	for _, number := range slices.Backward(slices.Compact(append([]uint64{s.Job.First}, found.checkpoints...))) {
		if s.Start, err = f.verify(s.Job, number); !errors.Is(err, ErrDamaged) {
			break
		}
		s.Skipped = append(s.Skipped, err)
	}
	if err == nil {
		s.Log, err = f.Log(s.Job).Scan(s.Start.Number, found.segments)
	}
	if errors.Is(err, ErrDamaged) && len(s.Skipped) > 0 {
		err = fmt.Errorf("%w, and no earlier checkpoint can stand in", s.Skipped[0])
	}
	return s, err
}

// requireUnused fails if a folder without a job has state. A first run that was killed may have left an empty checkpoint and log.
func (f Folder) requireUnused() error {
	found, err := f.list(1)
	if err != nil {
		return err
	}
	log, _ := disk.ReadFile(f.Files, f.Path(f.Log(Job{Revision: 1}).name(0))) // If it is missing, it has no frames.
	if len(found.stale)+len(found.packs) > 0 || slices.Max(slices.Concat(found.checkpoints, found.segments, []uint64{0})) > 0 || len(log) > blockHead+1 {
		return f.Unreadable(JobName, fs.ErrNotExist)
	}
	return nil
}

// verify reads a checkpoint, and all its blobs.
func (f Folder) verify(job Job, number uint64) (Manifest, error) {
	name := checkpointName(job.Revision, number)
	m, err := ReadDocument[Manifest](f, name, Format)
	if err != nil {
		return m, f.Unreadable(name, err)
	}
	if m.Job != job.ID || m.Revision != job.Revision || m.Number != number {
		return m, f.Damaged(name, "it belongs to another job, or has been renamed")
	}
	for _, e := range m.Blobs {
		if e.State < 0 || e.State >= len(job.States) || e.Worker < 0 || !e.AnyBin && e.Worker >= len(m.Bins) {
			return m, f.Damaged(name, "it has a blob of an unknown state or worker")
		}
	}
	for _, e := range slices.Concat(m.Blobs, m.Handover) {
		if err := f.CopyExtent(io.Discard, e); err != nil {
			return m, err
		}
	}
	return m, nil
}

// Fallback returns what is wrong with the checkpoint before the one that a run would start from, or with its log.
func (f Folder) Fallback(s *Survey) error {
	if s.Start.Previous == s.Start.Number {
		return nil
	}
	if _, err := f.verify(s.Job, s.Start.Previous); err != nil {
		return err
	}
	_, err := f.Log(s.Job).Scan(s.Start.Previous, []uint64{s.Start.Number})
	return err
}
