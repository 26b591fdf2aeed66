package durable

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"unicode/utf8"

	"github.com/gyre-dataflow/gyre/eventtime"
)

// Files returns an origin with a partition for each file, which ends with it. The text is UTF-8, and blank lines are skipped. Each
// process must reach the files, and a run that resumes checks all that earlier ones read.
func Files[T any](format Format, paths ...string) eventtime.Origin[T] {
	return fileOrigin[T]{format, paths, false}
}

// GrowingFiles is like [Files] for files that are being appended to. They never end, and a row counts only once its line has. One that
// shrinks or is replaced fails the run.
func GrowingFiles[T any](format Format, paths ...string) eventtime.Origin[T] {
	return fileOrigin[T]{format, paths, true}
}

type fileOrigin[T any] struct {
	format  Format
	paths   []string
	growing bool
}

func (o fileOrigin[T]) Partitions(context.Context) (int, bool, error) {
	return len(o.paths), false, nil
}

func (o fileOrigin[T]) Open(_ context.Context, i int, position []byte) (eventtime.Partition[T], error) {
	decoder, err := newDecoder[T](o.format)
	if err != nil {
		return nil, err
	}
	rows, err := openRows(o.paths[i], o.growing, decoder.split)
	if err != nil {
		return nil, err
	}
	p := &filePartition[T]{rows, decoder}
	if position != nil {
		err = p.skipTo(placeOf(position))
	}
	if err != nil {
		return nil, errors.Join(err, p.Close())
	}
	return p, nil
}

type filePartition[T any] struct {
	*rowReader
	decoder decoder[T]
}

func (p *filePartition[T]) skipTo(end place) error {
	if err := p.check(end); err != nil {
		return err
	}
	for p.decoder.needsHeader() && p.offset < end.offset {
		if _, err := p.readRow(nil, end.offset); err != nil {
			return err
		}
	}
	p.moveTo(end)
	return nil
}

func (p *filePartition[T]) Read(dst []T) (int, error) {
	n, err := p.readTo(dst, math.MaxInt64)
	if errors.Is(err, io.EOF) && p.growing {
		err = p.checkUnchanged()
	}
	return n, err
}

func (p *filePartition[T]) Reread(_ context.Context, dst []T, until []byte) (int, error) {
	end := placeOf(until)
	if err := p.check(end); err != nil { // Before any row is decoded, so that a change is not taken for a bad record.
		return 0, err
	}
	return p.readTo(dst, end.offset)
}

func (p *filePartition[T]) readTo(dst []T, limit int64) (n int, _ error) {
	for n < len(dst) {
		decoded, err := p.readRow(&dst[n], limit)
		if err != nil {
			return n, err
		}
		if decoded {
			n++
		}
	}
	return n, nil
}

// readRow reports false for a header or a blank line.
func (p *filePartition[T]) readRow(into *T, limit int64) (decoded bool, _ error) {
	line := p.lines + 1
	row, err := p.next(limit)
	switch {
	case err != nil || p.decoder.isBlank(row):
		return false, err
	case p.decoder.needsHeader():
		if err := p.decoder.header(row); err != nil {
			return false, fmt.Errorf("%s:%d: %w", p.path, line, err)
		}
		return false, nil
	case !utf8.Valid(row):
		err = errors.New("the text is not UTF-8")
	default:
		*into = *new(T)
		err = p.decoder.decode(row, into)
	}
	if err != nil {
		return false, &eventtime.BadRecord{Place: fmt.Sprintf("%s:%d", p.path, line), Reason: err.Error(), Data: string(bytes.TrimRight(row, "\r\n"))}
	}
	return true, nil
}
