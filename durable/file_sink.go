package durable

import (
	"context"
	"fmt"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/internal/disk"
)

// FileSink returns a sink that appends a row to a file for each change. A new job empties the file first. After a crash, what the file already has is checked and not
// written again, so a reader that follows it sees each byte once; a last row that was cut short is completed.
func FileSink[T any](format Format, path string) Sink[T] {
	return &fileSink[T]{files: disk.Real, format: format, path: path}
}

type fileSink[T any] struct {
	files   disk.FS
	format  Format
	path    string
	encoder encoder[T]
	file    *disk.Appender
	rows    []byte // scratch
}

func (s *fileSink[T]) Open(_ context.Context, from Resume) (_ Holding, err error) {
	if s.encoder, err = newEncoder[T](s.format); err != nil {
		return Holding{}, fmt.Errorf("%s: %w", s.path, err)
	}
	if s.file, err = disk.OpenAppender(s.files, s.path, from.Receipt, from.Fresh); err != nil {
		return Holding{}, err
	}
	if s.file.Len() == 0 {
		if _, err = s.file.Write(s.encoder.heading()); err != nil {
			disk.Discard(s.file)
			return Holding{}, err
		}
	}
	return Holding{Next: from.Epoch, Reached: s.format.epochAfter(s.file.Unconfirmed())}, nil
}

func (s *fileSink[T]) Commit(_ context.Context, changes []differential.Update[T], _ uint64) (receipt []byte, err error) {
	const writeSize = 64 << 10
	for i := range changes {
		if s.rows, err = s.encoder.appendRow(s.rows, &changes[i]); err != nil {
			return nil, fmt.Errorf("%s: %w", s.path, err)
		}
		if len(s.rows) < writeSize && i < len(changes)-1 {
			continue
		}
		if _, err := s.file.Write(s.rows); err != nil {
			return nil, err
		}
		s.rows = s.rows[:0]
	}
	return s.file.Sync()
}

func (s *fileSink[T]) Close() error { return s.file.Close() }
