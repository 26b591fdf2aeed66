package store

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"slices"
)

// survey is what a folder holds, and where a run would start.
type survey struct {
	job     job // with no ID if the folder is new
	listing listing
	// start is the newest checkpoint that is sound, and skipped says what is wrong with those after it.
	start   manifest
	skipped []error
	log     []scanned // from start on; empty if no run has begun
}

// survey checks every checksum that a run would rely on.
func (f folder) survey() (s survey, err error) {
	if s.listing, err = f.list(); err != nil {
		return s, err
	}
	begun := len(s.listing.checkpoints)+len(s.listing.segments)+len(s.listing.packs) > 0
	if s.job, err = readDocument[job](f, jobName); errors.Is(err, fs.ErrNotExist) && !begun {
		return s, nil
	} else if err != nil || !begun {
		return s, f.unreadable(jobName, err)
	}
	for _, number := range slices.Backward(s.listing.checkpoints) {
		m, err := f.verify(s.job.ID, number)
		if err == nil {
			s.start = m
			break
		} else if !errors.Is(err, ErrDamaged) {
			return s, err
		}
		s.skipped = append(s.skipped, err)
	}
	if s.log, err = f.scanFrom(s.job.ID, s.start.Number, s.listing.segments); err != nil && len(s.skipped) > 0 {
		err = fmt.Errorf("%w, and no earlier checkpoint can stand in", s.skipped[0])
	}
	return s, err
}

// verify reads a checkpoint, and all its pieces.
func (f folder) verify(job string, number uint64) (manifest, error) {
	name := checkpointName(number)
	m, err := readDocument[manifest](f, name)
	if err != nil {
		return m, f.unreadable(name, err)
	}
	if m.Job != job || m.Number != number {
		return m, f.damaged(name, "it belongs to another job, or has been renamed")
	}
	for _, e := range m.Extents {
		if err := f.copyExtent(io.Discard, e); err != nil {
			return m, err
		}
	}
	return m, nil
}

func (f folder) scanFrom(job string, first uint64, present []uint64) (log []scanned, err error) {
	for number := first; number <= slices.Max(append(slices.Clip(present), first)); number++ {
		s, err := f.scan(job, number, math.MaxInt)
		if err != nil {
			return nil, err
		}
		if n := len(log); n > 0 && log[n-1].Size != s.sizeBefore {
			return nil, f.damaged(segmentName(number-1), "%d of its %d bytes are sound", log[n-1].Size, s.sizeBefore)
		}
		log = append(log, s)
	}
	return log, nil
}

func (s *survey) ticket() Ticket {
	t := Ticket{
		Job: s.job.ID, Outline: s.job.Outline, Fresh: len(s.log) == 0,
		Saved: s.start.Epoch, Logged: s.start.Epoch, Workers: s.start.Workers, Extents: s.start.Extents,
	}
	for _, segment := range s.log {
		t.Segments, t.Logged = append(t.Segments, segment.Segment), max(t.Logged, segment.end())
	}
	return t
}
