package store

import (
	"os"
	"slices"

	"github.com/gyre-dataflow/gyre/internal/disk"
)

// Steadily lets read see the folder without its lock. A job that is running removes files after each checkpoint, so read is
// given a folder whose files are all open already, and it may take as long as it needs. They cannot be opened at one instant, so if
// read fails and the folder has changed since it was listed, it is called again.
func (f Folder) Steadily(read func(Folder) error) (err error) {
	const attempts = 20
	for range attempts {
		held := f.hold()
		err = read(Folder{held, f.Dir})
		held.release()
		now, _ := f.Files.List(f.Dir) // The reader reports that error.
		if err == nil || slices.Equal(slices.Sorted(slices.Values(held.names)), slices.Sorted(slices.Values(now))) {
			break
		}
	}
	return err
}

// heldFiles is a file system in which one folder keeps the files that it had.
type heldFiles struct {
	disk.FS
	names   []string
	listErr error
	open    map[string]disk.File
}

// hold opens the files of this format. One that it cannot open is left for the reader to try, and to report.
func (f Folder) hold() *heldFiles {
	h := &heldFiles{FS: f.Files, open: map[string]disk.File{}}
	h.names, h.listErr = f.Files.List(f.Dir)
	for _, name := range h.names {
		if name != JobName && !numberedName.MatchString(name) && !packName.MatchString(name) {
			continue
		}
		if file, err := f.Files.Open(f.Path(name), os.O_RDONLY); err == nil {
			h.open[f.Path(name)] = file
		}
	}
	return h
}

func (h *heldFiles) List(string) ([]string, error) { return slices.Clone(h.names), h.listErr }

func (h *heldFiles) Open(path string, flag int) (disk.File, error) {
	if file, found := h.open[path]; found {
		return lentFile{file}, nil
	}
	return h.FS.Open(path, flag)
}

func (h *heldFiles) release() {
	for _, file := range h.open {
		disk.Discard(file)
	}
}

// A lentFile stays open for its next reader.
type lentFile struct{ disk.File }

func (lentFile) Close() error { return nil }
