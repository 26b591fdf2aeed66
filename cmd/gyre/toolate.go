package main

import (
	"bufio"
	"context"
	"fmt"
)

// A lateFile takes the rows of the updates that are too late. Others may follow it, as they may a log.
type lateFile struct {
	name   string
	out    destination
	buffer *bufio.Writer
	rows   int64
	mark   lateMark // as of the last flush
}

// A lateMark is how much a late file has.
type lateMark struct {
	rows    int64
	receipt []byte
}

func openLateFile(ctx context.Context, o options, from position, c console) (f *lateFile, err error) {
	f = &lateFile{name: outputName(o.tooLate, c), rows: from.late.rows, mark: from.late}
	if o.state != "" && isPlainFile(o.tooLate, c) {
		f.out, err = resumeFile(o.tooLate, from.late.receipt, from.rows == 0)
	} else {
		f.out, err = openOutput(ctx, o.tooLate, true, c)
	}
	if err != nil {
		return nil, err
	}
	f.buffer = bufio.NewWriter(f.out)
	return f, nil
}

func (f *lateFile) add(row []byte) error {
	f.rows++
	_, _ = f.buffer.Write(row) // The writer keeps its error for the next call.
	return f.buffer.WriteByte('\n')
}

func (f *lateFile) flush() (lateMark, error) {
	if f.rows == f.mark.rows {
		return f.mark, nil
	}
	if err := f.buffer.Flush(); err != nil {
		return f.mark, err
	}
	receipt, err := f.out.receipt()
	f.mark = lateMark{f.rows, receipt}
	return f.mark, err
}

// close follows a flush, and is told whether the input was read to its end.
func (f *lateFile) close(whole bool) error {
	defer f.out.abandon()
	if !whole {
		return nil
	}
	return f.out.commit()
}

// warning returns nil if there were no rows.
func (f *lateFile) warning() error {
	if f.rows == 0 {
		return nil
	}
	return fmt.Errorf("%s too late, and written to %s", count(f.rows, "update was", "updates were"), f.name)
}
