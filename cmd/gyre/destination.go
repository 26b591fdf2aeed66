package main

import (
	"cmp"
	"context"
	"io"
	"os"

	"github.com/zeebo/xxh3"

	"github.com/gyre-dataflow/gyre/internal/disk"
	"github.com/gyre-dataflow/gyre/timely"
)

// A destination is where results go. Its owner must call abandon, even after commit.
type destination interface {
	io.Writer
	// deliver follows whole revisions, and makes them visible if they are not yet.
	deliver() error
	// receipt makes what was delivered last, and returns what a later run needs to go on from there.
	receipt() ([]byte, error)
	// commit ends a successful run.
	commit() error
	abandon()
}

// openResults goes on from a receipt, under --state. Read returns how many updates there were, once all have been.
func openResults(ctx context.Context, o options, start timely.Recovery, receipt []byte, read func() int64, c console) (destination, error) {
	switch {
	case isTopic(o.output):
		return openTopicOutput(ctx, o, start, receipt, read)
	case !start.Durable || !isPlainFile(o.output, c):
		return openOutput(ctx, o.output, o.changes, c)
	case o.changes:
		return resumeFile(o.output, receipt, start.Logged == 0)
	}
	out, err := openDraft(ctx, o.output, start.Job)
	return revisedAnswer{out}, err
}

// isPlainFile reports whether an output is, or will be, a file that can be read back and cut.
func isPlainFile(path string, c console) bool {
	info, err := os.Stat(path)
	return outputName(path, c) == path && !isTopic(path) && (err != nil || info.Mode().IsRegular())
}

// A resumedFile checks what is written again, and changes the file only where that differs.
type resumedFile struct {
	*disk.Appender
	name string
}

func resumeFile(path string, receipt []byte, fresh bool) (resumedFile, error) {
	file, err := disk.OpenAppender(disk.Real, path, receipt, fresh)
	return resumedFile{file, path}, pathError(path, err)
}

func (f resumedFile) Write(p []byte) (int, error) {
	n, err := f.Appender.Write(p)
	return n, fileError(f.name, err)
}

func (resumedFile) deliver() error { return nil }

func (f resumedFile) receipt() ([]byte, error) {
	receipt, err := f.Sync()
	return receipt, fileError(f.name, err)
}

func (f resumedFile) commit() error {
	if err := f.Trim(); err != nil {
		return fileError(f.name, err)
	}
	_, err := f.receipt()
	return err
}

func (f resumedFile) abandon() { disk.Discard(f) }

// A revisedAnswer leaves a file alone that has the same answer already.
type revisedAnswer struct{ *output }

func (a revisedAnswer) commit() error {
	draft, draftErr := hashOf(a.file.Name())
	if existing, err := hashOf(a.target); cmp.Or(draftErr, err) == nil && existing == draft {
		return nil
	}
	return a.output.commit()
}

func hashOf(path string) (xxh3.Uint128, error) {
	file, err := os.Open(path)
	if err != nil {
		return xxh3.Uint128{}, err
	}
	defer disk.Discard(file)
	hash := xxh3.New()
	_, err = io.Copy(hash, file)
	return hash.Sum128(), err
}
