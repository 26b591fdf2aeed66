package store

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/gyre-dataflow/gyre/internal/checkpoint/state"
	"github.com/gyre-dataflow/gyre/internal/disk"
)

// Leader has a folder's lock. After an error it may only be closed. It is for one goroutine at a time, except that
// [Leader.Append] may run beside [Leader.Publish].
type Leader struct {
	Folder
	lock io.Closer
	job  Job
	// current is the newest checkpoint.
	current    Manifest
	generation uint64
	log        *logWriter
	encoder    *zstd.Encoder
}

// Lead makes the folder if need be, and takes its lock.
func (f Folder) Lead() (*Leader, error) {
	if f.Dir == "" {
		return nil, errors.New("the folder for the state has no name")
	}
	if err := f.Files.MakeDir(f.Dir); err != nil {
		return nil, err
	}
	lock, err := f.Files.Lock(f.Path(lockName))
	if errors.Is(err, disk.ErrLocked) {
		err = fmt.Errorf("%s: %w", f.Dir, ErrLocked)
	}
	if err != nil {
		return nil, err
	}
	return &Leader{Folder: f, lock: lock, encoder: newEncoder()}, nil
}

// Revision is all that a folder is to have, for a new program. Its blobs must be on disk.
type Revision struct {
	Job   Job
	Start Manifest
	// Entries are those of the epochs before Logged that the checkpoint lacks, in order of epoch.
	Entries []state.Entry
	Logged  uint64
}

// Revise makes the folder that of a revision, and returns what it then holds. It writes a checkpoint and a log under new names, and
// then replaces the job's file, so a crash leaves either the old revision or the new one.
func (l *Leader) Revise(r Revision) (s Survey, err error) {
	log := l.Log(r.Job)
	if err := l.removeAttempt(r.Job); err != nil {
		return s, err
	}
	r.Job.First, r.Job.ByteOrder = r.Start.Number, ByteOrder()
	r.Start.Job, r.Start.Revision, r.Start.Previous = r.Job.ID, r.Job.Revision, r.Start.Number
	r.Start.Generation++
	if err := l.writeDocument(checkpointName(r.Job.Revision, r.Start.Number), r.Start); err != nil {
		return s, err
	}
	if err := l.writeFirstSegment(log, r); err != nil {
		return s, err
	}
	if err := l.writeDocument(JobName, r.Job); err != nil {
		return s, err
	}
	s = Survey{Job: r.Job, Start: r.Start}
	s.Log, err = log.Scan(r.Start.Number, nil)
	return s, err
}

// removeAttempt removes what an earlier attempt at a revision has left.
func (l *Leader) removeAttempt(job Job) error {
	found, err := l.list(job.Revision)
	var names []string
	for _, number := range found.checkpoints {
		names = append(names, checkpointName(job.Revision, number))
	}
	for _, number := range found.segments {
		names = append(names, l.Log(job).name(number))
	}
	return cmp.Or(err, l.Remove(names))
}

func (l *Leader) writeFirstSegment(log Log, r Revision) error {
	w, err := log.create(r.Start.Number, 0)
	if err != nil {
		return err
	}
	defer disk.Discard(w.file)
	if len(r.Entries) == 0 && r.Logged <= r.Start.Epoch {
		return nil
	}
	return w.append(r.Entries, r.Logged, l.encoder)
}

// Start opens the log of a folder that has a job, and removes what earlier runs left unfinished.
func (l *Leader) Start(s *Survey) (err error) {
	l.job, l.current, l.generation = s.Job, s.Start, s.Start.Generation+1
	if err := l.Files.SyncDir(l.Dir); err != nil { // A run that was killed may have left names that would not last.
		return err
	}
	last := s.Log[len(s.Log)-1]
	if l.log, err = l.Log(s.Job).open(last.Segment); err != nil {
		return err
	}
	if err := l.log.mend(last.sealed); err != nil || len(s.Skipped) > 0 {
		return err
	}
	// If the checkpoint before cannot be read, there is no telling which files it needs.
	if previous, err := ReadDocument[Manifest](l.Folder, checkpointName(l.job.Revision, l.current.Previous), Format); err == nil {
		return l.sweep(previous)
	}
	return nil
}

// Append logs the epochs before end that have yet to be logged, given all their entries.
func (l *Leader) Append(entries []state.Entry, end uint64) error {
	return l.log.append(entries, end, l.encoder)
}

// Cut starts the log that follows a new checkpoint, and returns its number.
func (l *Leader) Cut() (uint64, error) {
	old := l.log
	if err := old.file.Sync(); err != nil {
		return 0, err
	}
	next, err := l.Log(l.job).create(old.Number+1, old.Size)
	if err != nil {
		return 0, err
	}
	l.log = next
	return next.Number, old.file.Close()
}

// Publish makes a checkpoint of the blobs that all workers have written since the last cut, and of those of the dormant
// states. It then removes what is no longer needed.
func (l *Leader) Publish(m Manifest) error {
	previous := l.current
	for _, e := range previous.Blobs {
		if l.job.States[e.State].Dormant {
			m.Blobs = append(m.Blobs, e)
		}
	}
	slices.SortStableFunc(m.Blobs, func(a, b Extent) int { return cmp.Or(a.State-b.State, a.Worker-b.Worker) })
	m.Job, m.Revision, m.Previous, m.Generation = l.job.ID, l.job.Revision, previous.Number, l.generation
	m.Taken = time.Now().UTC().Truncate(time.Second)
	if err := l.writeDocument(checkpointName(m.Revision, m.Number), m); err != nil {
		return err
	}
	l.current = m
	return l.sweep(previous)
}

// sweep keeps only the current checkpoint, the one before, and what they need. Nobody may be writing a pack.
func (l *Leader) sweep(previous Manifest) error {
	found, err := l.list(l.job.Revision)
	if err != nil {
		return err
	}
	needed := map[string]bool{}
	for _, e := range slices.Concat(l.current.Blobs, l.current.Handover, previous.Blobs, previous.Handover) {
		needed[e.File] = true
	}
	spent := slices.Concat(found.stale, slices.DeleteFunc(found.packs, func(pack string) bool { return needed[pack] }))
	for _, number := range found.checkpoints {
		if number != l.current.Number && number != previous.Number {
			spent = append(spent, checkpointName(l.job.Revision, number))
		}
	}
	for _, number := range found.segments {
		if number < previous.Number {
			spent = append(spent, l.Log(l.job).name(number))
		}
	}
	return l.Remove(spent)
}

// Close gives up the lock.
func (l *Leader) Close() {
	if l.log != nil {
		disk.Discard(l.log.file)
	}
	disk.Discard(l.lock)
}
