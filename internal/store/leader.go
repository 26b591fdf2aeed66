package store

import (
	"cmp"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/gyre-dataflow/gyre/internal/disk"
)

// Leader has a folder's lock. After an error it may only be closed. It is for one goroutine at a time, except that
// [Leader.Append] may run beside [Leader.Publish].
type Leader struct {
	folder
	lock io.Closer
	job  job
	// current is the newest checkpoint.
	current manifest
	// last is the log's last segment as it was found, or nil, and fellBack says that a newer checkpoint was damaged.
	last     *scanned
	fellBack bool
	log      *logWriter
	encoder  *zstd.Encoder
}

// Lead takes the lock, and finds where the run starts. It writes no state.
func Lead(s *Store) (*Leader, Ticket, error) {
	l := &Leader{folder: folder{s.options}, encoder: newEncoder()}
	if l.Dir == "" {
		return nil, Ticket{}, errors.New("the folder for the state has no name")
	}
	err := l.Files.MakeDir(l.Dir)
	if err == nil {
		l.lock, err = l.Files.Lock(l.path(lockName))
	}
	if errors.Is(err, disk.ErrLocked) {
		err = fmt.Errorf("%s: %w", l.Dir, ErrLocked)
	}
	if err != nil {
		return nil, Ticket{}, err
	}
	ticket, err := l.recover()
	if err != nil {
		l.Close()
		return nil, Ticket{}, err
	}
	return l, ticket, nil
}

func byteOrder() string {
	if binary.NativeEndian.Uint16([]byte{1, 0}) == 1 {
		return "little-endian"
	}
	return "big-endian"
}

func (l *Leader) recover() (Ticket, error) {
	s, err := l.survey()
	if err != nil {
		return Ticket{}, err
	}
	if s.job.ID == "" {
		s.job = job{ID: rand.Text(), ByteOrder: byteOrder(), Settings: l.Settings}
	}
	if l.job, l.current, l.fellBack = s.job, s.start, len(s.skipped) > 0; len(s.log) > 0 {
		last := s.log[len(s.log)-1]
		last.frames, l.last = nil, &last
	}
	if err := l.checkSettings(); err != nil {
		return Ticket{}, err
	}
	for _, damage := range s.skipped {
		l.Warn(fmt.Errorf("%w; going on from an earlier checkpoint, with nothing lost", damage))
	}
	return s.ticket(), nil
}

func (l *Leader) checkSettings() error {
	if l.job.ByteOrder != byteOrder() {
		return fmt.Errorf("%s: %w: it ran on %s machines", l.Dir, ErrDifferentJob, l.job.ByteOrder)
	}
	names := slices.AppendSeq(slices.Collect(maps.Keys(l.Settings)), maps.Keys(l.job.Settings))
	for _, name := range slices.Sorted(slices.Values(names)) {
		if was, is := l.job.Settings[name], l.Settings[name]; was != is {
			return fmt.Errorf("%s: %w: %s was %q, and is now %q", l.Dir, ErrDifferentJob, name, was, is)
		}
	}
	return nil
}

// Claim makes a new folder the job's. It must come before anything else learns of the job's ID.
func (l *Leader) Claim(outline []string) error {
	if l.job.Outline != nil {
		return l.Files.SyncDir(l.Dir) // A run that was killed may have left names that would not last.
	}
	l.job.Outline = append([]string{}, outline...)
	return writeDocument(l.folder, jobName, l.job)
}

// Start opens the log. From then on the job is no longer fresh.
func (l *Leader) Start() (err error) {
	if l.last == nil {
		l.log, err = l.createSegment(l.job.ID, 0, 0)
		return err
	}
	if l.log, err = l.openSegment(l.job.ID, l.last.Segment); err != nil {
		return err
	}
	if err := l.log.mend(l.last.sealed); err != nil || l.fellBack {
		return err
	}
	// If the checkpoint before cannot be read, there is no telling which files it needs.
	if previous, err := readDocument[manifest](l.folder, checkpointName(l.current.Previous)); err == nil || l.current.Previous == 0 {
		return l.sweep(previous)
	}
	return nil
}

// Append logs the epochs before end that have yet to be logged, given all their entries.
func (l *Leader) Append(entries []Entry, end uint64) error {
	return l.log.append(entries, end, l.encoder)
}

// Cut starts the log that follows a new checkpoint, and returns its number.
func (l *Leader) Cut() (uint64, error) {
	old := l.log
	if err := old.file.Sync(); err != nil {
		return 0, err
	}
	next, err := l.createSegment(l.job.ID, old.Number+1, old.Size)
	if err != nil {
		return 0, err
	}
	l.log = next
	return next.Number, old.file.Close()
}

// Publish makes a checkpoint of the pieces that all workers have written since the last cut, and removes what is no longer needed.
func (l *Leader) Publish(number, epoch uint64, workers int, extents []Extent) error {
	slices.SortStableFunc(extents, func(a, b Extent) int { return cmp.Or(a.State-b.State, a.Worker-b.Worker) })
	previous := l.current
	m := manifest{number, previous.Number, l.job.ID, epoch, workers, time.Now().UTC().Truncate(time.Second), extents}
	if err := writeDocument(l.folder, checkpointName(number), m); err != nil {
		return err
	}
	l.current = m
	return l.sweep(previous)
}

// sweep keeps only the current checkpoint, the one before, and what they need. Nobody may be writing a pack.
func (l *Leader) sweep(previous manifest) error {
	found, err := l.list()
	var spent []string
	for _, number := range found.checkpoints {
		if number != l.current.Number && number != previous.Number {
			spent = append(spent, checkpointName(number))
		}
	}
	for _, number := range found.segments {
		if number < previous.Number {
			spent = append(spent, segmentName(number))
		}
	}
	needed := map[string]bool{}
	for _, e := range slices.Concat(l.current.Extents, previous.Extents) {
		needed[e.File] = true
	}
	for _, name := range append(spent, slices.DeleteFunc(found.packs, func(pack string) bool { return needed[pack] })...) {
		err = cmp.Or(err, l.Files.Remove(l.path(name)))
	}
	return err
}

// Close gives up the lock.
func (l *Leader) Close() {
	if l.log != nil {
		disk.Discard(l.log.file)
	}
	disk.Discard(l.lock)
}
