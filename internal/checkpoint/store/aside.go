package store

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/gyre-dataflow/gyre/internal/disk"
	"github.com/gyre-dataflow/gyre/internal/place"
)

// asideName is the file that lists the records which are set aside, a place on each line. It is plain text, so that an operator can
// write it without the program. It belongs to no revision.
const asideName = "set-aside"

// Aside returns the records that are set aside.
func (f Folder) Aside() (ranges []place.Range, _ error) {
	text, err := disk.ReadFile(f.Files, f.Path(asideName))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	for i, line := range strings.Split(string(text), "\n") {
		if strings.TrimSpace(line) == "" {
			continue
		}
		r, err := place.Parse(line)
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", f.Path(asideName), i+1, err)
		}
		ranges = append(ranges, r)
	}
	return ranges, nil
}

// SetAside adds to the records that are set aside.
func (l *Leader) SetAside(more []place.Range) error {
	ranges, err := l.Aside()
	if err != nil {
		return err
	}
	for _, r := range more {
		if !slices.Contains(ranges, r) {
			ranges = append(ranges, r)
		}
	}
	var text []byte
	for _, r := range ranges {
		text = fmt.Appendln(text, r)
	}
	return l.publish(asideName, text)
}
