package store

import (
	"fmt"
	"slices"
	"time"

	"github.com/gyre-dataflow/gyre/internal/disk"
)

// Report describes a folder.
type Report struct {
	Settings map[string]string
	Ticket
	// Checkpoint is 0 if there is none.
	Checkpoint uint64
	Taken      time.Time
	// Damage is what recovery would get round, or would not need.
	Damage []error
}

// Inspect verifies every file that a run could use, and fails if none could start. It takes no lock.
func Inspect(files disk.FS, dir string) (r Report, err error) {
	f := folder{Options{Files: files, Dir: dir}}
	// A job that is running may remove files meanwhile.
	for range 5 {
		before, _ := f.list() // The survey reports that error.
		r, err = f.inspect()
		if after, _ := f.list(); err == nil && len(r.Damage) == 0 || slices.Equal(before.checkpoints, after.checkpoints) && slices.Equal(before.packs, after.packs) {
			break
		}
	}
	return r, err
}

func (f folder) inspect() (Report, error) {
	s, err := f.survey()
	if err != nil {
		return Report{}, err
	}
	if s.job.ID == "" {
		return Report{}, fmt.Errorf("%s has no state", f.Dir)
	}
	r := Report{s.job.Settings, s.ticket(), s.start.Number, s.start.Taken, s.skipped}
	if s.start.Previous > 0 {
		_, err = f.verify(s.job.ID, s.start.Previous)
	}
	if err == nil && s.start.Number > 0 {
		_, err = f.scanFrom(s.job.ID, s.start.Previous, s.listing.segments)
	}
	if err != nil {
		r.Damage = append(r.Damage, err)
	}
	return r, nil
}
