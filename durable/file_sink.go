package durable

import (
	"bytes"
	"context"
	"fmt"
	"io"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/internal/disk"
)

// FileSink returns a sink that appends a row to a file for each change. After a crash, what the file already has is checked
// against what is given again, so a reader that follows it sees each byte once; a last row that was cut short is completed.
//
// A job with a new state folder refuses a file that has results, since they may be the only copy. A run that is not durable
// replaces them, once it has results of its own or has ended without any. If something else removes or changes the file
// during a run, the next commit fails.
func FileSink[T any](format Format, path string) Sink[T] {
	return &fileSink[T]{files: disk.Real, format: format, path: path}
}

type fileSink[T any] struct {
	files   disk.FS
	format  Format
	path    string
	encoder encoder[T]
	file    *disk.Appender
	// stale is set while the file has what a run that is not durable will replace.
	stale bool
	rows  []byte // scratch
}

func (s *fileSink[T]) Open(_ context.Context, from Resume) (_ Holding, err error) {
	if s.encoder, err = newEncoder[T](s.format); err != nil {
		return Holding{}, fmt.Errorf("%s: %w", s.path, err)
	}
	if s.file, err = disk.OpenAppender(s.files, s.path, from.Receipt, false); err != nil {
		return Holding{}, err
	}
	s.stale = from.Fresh && !from.Durable
	if s.stale {
		return Holding{Final: true}, nil
	}
	if err := s.resume(from); err != nil {
		disk.Discard(s.file)
		return Holding{}, err
	}
	return Holding{Next: from.Epoch, Reached: s.format.epochAfter(s.file.Unconfirmed()), Final: true}, nil
}

// resume checks that the file is this job's, and gives it a header if none has been committed.
func (s *fileSink[T]) resume(from Resume) error {
	header := s.encoder.heading()
	start, err := io.ReadAll(io.LimitReader(s.file.Contents(), int64(len(header))+1))
	switch {
	case err != nil:
		return err
	case from.Fresh && !bytes.HasPrefix(header, start): // A run that failed before it started may have left the header.
		return fmt.Errorf("%s is not empty, and the state folder is new: remove the file, or use the folder of the job that wrote it", s.path)
	case s.file.Len() == 0:
		_, err = s.file.Write(header)
	}
	return err
}

func (s *fileSink[T]) Commit(_ context.Context, changes []differential.Update[T], _ uint64) (receipt []byte, err error) {
	const writeSize = 64 << 10
	s.rows = s.rows[:0]
	for i := range changes {
		if s.rows, err = s.encoder.appendRow(s.rows, &changes[i]); err != nil {
			return nil, fmt.Errorf("%s: %w", s.path, err)
		}
		if len(s.rows) < writeSize {
			continue
		}
		if err := s.flush(); err != nil {
			return nil, err
		}
	}
	if err := s.flush(); err != nil {
		return nil, err
	}
	return s.file.Sync()
}

func (s *fileSink[T]) flush() error {
	if s.stale {
		if err := s.file.Trim(); err != nil {
			return err
		}
		s.stale, s.rows = false, append(s.encoder.heading(), s.rows...)
	}
	_, err := s.file.Write(s.rows)
	s.rows = s.rows[:0]
	return err
}

func (s *fileSink[T]) Close() error { return s.file.Close() }
