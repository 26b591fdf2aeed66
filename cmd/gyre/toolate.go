package main

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
)

// A lateFile takes the rows of the updates that are too late. Others may follow it, as they may a log.
type lateFile struct {
	out    *output
	buffer *bufio.Writer
	rows   int64
}

func openLateFile(ctx context.Context, path string, c console) (*lateFile, error) {
	out, err := openOutput(ctx, path, true, c)
	return &lateFile{out: out, buffer: bufio.NewWriter(out)}, err
}

func (f *lateFile) add(row []byte) error {
	f.rows++
	_, _ = f.buffer.Write(row) // The writer keeps its error for the next call.
	return f.buffer.WriteByte('\n')
}

func (f *lateFile) close() error {
	defer f.out.abandon()
	return cmp.Or(f.buffer.Flush(), f.out.commit())
}

// warning returns nil if there were no rows.
func (f *lateFile) warning() error {
	if f.rows == 0 {
		return nil
	}
	return fmt.Errorf("%s too late, and written to %s", count(f.rows, "update was", "updates were"), f.out.name)
}
