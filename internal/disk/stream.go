package disk

import (
	"context"
	"io/fs"
	"os"
	"slices"
	"syscall"
	"time"
)

// Stream is a file that is written in place, from its start. It may be a pipe or a device.
//
// A write to a pipe whose reader has left fails, and names the file. One whose reader has stalled waits only until soon after a context
// ends, on systems that can poll pipes.
type Stream struct {
	*os.File
	stop func() bool
}

// IsStream reports whether a path must be written in place: it is a pipe or a device, or the file that has the standard output or error.
func IsStream(path string) bool {
	info, err := os.Stat(path)
	if err != nil || info.IsDir() {
		return false
	}
	return !info.Mode().IsRegular() || slices.ContainsFunc([]*os.File{os.Stdout, os.Stderr}, func(standard *os.File) bool {
		open, err := standard.Stat()
		return err == nil && os.SameFile(info, open)
	})
}

// CreateStream creates or empties a file. For a FIFO it waits until there is a reader, or ctx ends.
func CreateStream(ctx context.Context, path string) (*Stream, error) {
	if info, err := os.Stat(path); err == nil && info.Mode()&fs.ModeNamedPipe != 0 {
		defer standInForReader(ctx, path)()
	}
	// With os.Create the process would be a reader of its own pipe, and so would never learn that the real one has left.
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o666)
	if err != nil {
		return nil, err
	}
	const lastWords = time.Second // They may say why the context ended.
	return &Stream{file, context.AfterFunc(ctx, func() {
		_ = file.SetWriteDeadline(time.Now().Add(lastWords)) // A file that has no deadlines never waits for a reader.
	})}, nil
}

// standInForReader opens a FIFO for reading once ctx ends, since nothing else ends a writer's wait to open it. It does so until release is called.
func standInForReader(ctx context.Context, path string) (release func()) {
	opened := make(chan *os.File, 1)
	stop := context.AfterFunc(ctx, func() {
		reader, _ := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0) // If it cannot, the wait goes on.
		opened <- reader
	})
	return func() {
		if !stop() {
			Discard(<-opened)
		}
	}
}

// Close closes the file.
func (s *Stream) Close() error {
	s.stop()
	return s.File.Close()
}
