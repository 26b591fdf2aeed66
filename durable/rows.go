package durable

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/gyre-dataflow/gyre/eventtime"
	"github.com/gyre-dataflow/gyre/internal/wire"
)

const longestRow = 16 << 20

// place is how much of a file has been read, and the hash of that.
type place struct {
	offset, lines int64
	sum           uint64
}

func placeOf(position []byte) place {
	r := wire.NewReader(position)
	return place{r.Int(), r.Int(), r.Uint()}
}

// rowReader reads a file's rows, and knows its place between any two.
type rowReader struct {
	path    string
	file    *os.File
	growing bool
	split   func([]byte) int

	offset, lines int64
	// unread is some of what follows the offset, in storage.
	unread, storage []byte
	// hash covers the bytes before hashed, which is ahead of the offset only during a replay.
	hash   *xxh3.Hasher
	hashed int64
}

func openRows(path string, growing bool, split func([]byte) int) (*rowReader, error) {
	info, err := os.Stat(path)
	if err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file, so it could not be read again", path)
	}
	file, err := os.Open(path)
	return &rowReader{path: path, file: file, growing: growing, split: split, hash: xxh3.New()}, err
}

func (r *rowReader) Close() error { return r.file.Close() }

func (r *rowReader) Position() []byte {
	return binary.AppendUvarint(binary.AppendVarint(binary.AppendVarint(nil, r.offset), r.lines), r.hash.Sum64())
}

// check fails unless the file is, up to a place, as it was.
func (r *rowReader) check(p place) error {
	n, err := io.Copy(r.hash, io.NewSectionReader(r.file, r.hashed, p.offset-r.hashed))
	if r.hashed += n; err == nil && (r.hashed != p.offset || r.hash.Sum64() != p.sum) {
		return fmt.Errorf("%s: %w, within its first %d lines", r.path, eventtime.ErrChanged, p.lines)
	}
	return err
}

// moveTo skips to a place that has been checked.
func (r *rowReader) moveTo(p place) { r.offset, r.lines, r.unread = p.offset, p.lines, nil }

// checkUnchanged fails if the file has shrunk, or another has its name.
func (r *rowReader) checkUnchanged() error {
	open, err := r.file.Stat()
	named, namedErr := os.Stat(r.path)
	if err == nil && (namedErr != nil || !os.SameFile(open, named) || open.Size() < r.offset+int64(len(r.unread))) {
		return fmt.Errorf("%s: %w: it has been cut short, moved or replaced", r.path, eventtime.ErrChanged)
	}
	return err
}

// next lends the next row, or returns io.EOF. It takes the file to end at limit.
func (r *rowReader) next(limit int64) ([]byte, error) {
	for {
		visible := r.unread[:min(int64(len(r.unread)), limit-r.offset)]
		mark := 0
		if r.offset == 0 && bytes.HasPrefix(visible, []byte("\ufeff")) {
			mark = len("\ufeff")
		}
		if n := r.split(visible[mark:]); n > 0 {
			return r.consume(mark + n)[mark:], nil
		}
		if len(visible) > longestRow {
			return nil, fmt.Errorf("%s:%d: the row is longer than %d MiB", r.path, r.lines+1, longestRow>>20)
		}
		atLimit := r.offset+int64(len(visible)) == limit
		if !atLimit {
			if more, err := r.fill(); err != nil {
				return nil, err
			} else if more {
				continue
			}
		}
		if len(visible) == 0 || r.growing && !atLimit {
			return nil, io.EOF
		}
		return r.consume(len(visible))[mark:], nil
	}
}

func (r *rowReader) consume(n int) []byte {
	row := r.unread[:n]
	r.unread, r.offset, r.lines = r.unread[n:], r.offset+int64(n), r.lines+int64(bytes.Count(row, []byte("\n")))
	if r.offset > r.hashed {
		_, _ = r.hash.Write(row) // A hash never fails.
		r.hashed = r.offset
	}
	return row
}

func (r *rowReader) fill() (more bool, err error) {
	const readSize = 64 << 10
	kept := len(r.unread)
	r.storage = slices.Grow(append(r.storage[:0], r.unread...), max(readSize, kept))
	n, err := r.file.ReadAt(r.storage[kept:cap(r.storage)], r.offset+int64(kept))
	if r.unread = r.storage[:kept+n]; errors.Is(err, io.EOF) {
		err = nil
	}
	return n > 0, err
}
