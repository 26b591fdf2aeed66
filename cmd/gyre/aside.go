package main

import (
	"bufio"
	"context"
	"fmt"
)

// An asideFile takes the updates that are set aside for one reason. Others may follow it, as they may a log. A nil one has nothing to do.
type asideFile struct {
	name, reason string
	out          destination
	buffer       *bufio.Writer
	rows         int64
	mark         *asideMark // as of the last flush
}

// An asideMark is how much such a file has.
type asideMark struct {
	rows    int64
	receipt []byte
}

// openAside goes on from a mark, and keeps it current. It returns nil if the path is empty.
func (l *loader) openAside(ctx context.Context, path, reason string, mark *asideMark) (f *asideFile, err error) {
	f = &asideFile{name: outputName(path, l.console), reason: reason, rows: mark.rows, mark: mark}
	switch {
	case path == "":
		return nil, nil
	case l.state != "" && isPlainFile(path, l.console):
		f.out, err = resumeFile(path, mark.receipt, l.rows == 0)
	default:
		f.out, err = openOutput(ctx, path, true, l.console)
	}
	if err != nil {
		return nil, err
	}
	f.buffer = bufio.NewWriter(f.out)
	return f, nil
}

func (f *asideFile) add(row []byte) error {
	f.rows++
	_, _ = f.buffer.Write(row) // The writer keeps its error for the next call.
	return f.buffer.WriteByte('\n')
}

func (f *asideFile) flush() error {
	if f == nil || f.rows == f.mark.rows {
		return nil
	}
	if err := f.buffer.Flush(); err != nil {
		return err
	}
	receipt, err := f.out.receipt()
	if f.mark.rows = f.rows; receipt != nil { // A stream has none, and a later run may go back to the file.
		f.mark.receipt = receipt
	}
	return err
}

// close follows a flush, and is told whether the input was read to its end.
func (f *asideFile) close(whole bool) error {
	if f == nil {
		return nil
	}
	defer f.out.abandon()
	if !whole {
		return nil
	}
	return f.out.commit()
}

// warning returns nil if there were no rows.
func (f *asideFile) warning() error {
	if f == nil || f.rows == 0 {
		return nil
	}
	return fmt.Errorf("%s %s, and written to %s", count(f.rows, "update was", "updates were"), f.reason, f.name)
}
