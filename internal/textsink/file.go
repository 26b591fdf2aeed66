package textsink

import (
	"context"
	"io"

	"github.com/gyre-dataflow/gyre/internal/disk"
	"github.com/gyre-dataflow/gyre/internal/userfile"
)

// A fileLog checks what is written again, and changes the file only where that differs.
type fileLog struct {
	file *disk.Appender
	name string
}

func openFileLog(path string, mark []byte, fresh bool) (fileLog, error) {
	file, err := disk.OpenAppender(disk.Real, path, mark, fresh)
	return fileLog{file, path}, userfile.NamedIfSystem(path, err)
}

func (f fileLog) Write(p []byte) (int, error) {
	n, err := f.file.Write(p)
	return n, userfile.NamedIfSystem(f.name, err)
}

func (f fileLog) commit(context.Context, []byte) ([]byte, error) {
	mark, err := f.file.Sync()
	return mark, userfile.NamedIfSystem(f.name, err)
}

func (f fileLog) finish() error { return userfile.NamedIfSystem(f.name, f.file.Trim()) }

func (f fileLog) close() { disk.Discard(f.file) }

// A streamLog cannot be continued. It leaves the mark alone, since a later run may go back to a file.
type streamLog struct{ *userfile.Output }

func (streamLog) commit(_ context.Context, mark []byte) ([]byte, error) { return mark, nil }

func (s streamLog) finish() error { return s.Commit() }

func (s streamLog) close() { s.Abandon() }

// An absentLog is a target that this run does not have.
type absentLog struct{ io.Writer }

func (absentLog) commit(_ context.Context, mark []byte) ([]byte, error) { return mark, nil }

func (absentLog) finish() error { return nil }

func (absentLog) close() {}
