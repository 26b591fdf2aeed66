package main

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	"io"
	"os"
	"path/filepath"
)

const writeSize = 64 << 10

// output is a destination that a later run cannot continue. Its writes end when a context does.
type output struct {
	ctx    context.Context
	name   string // for messages
	writer io.Writer
	file   *os.File // nil for standard output
	// target, if set, is the path to which commit renames file.
	target string
}

const standardOutput, standardError = "standard output", "standard error"

// outputName returns what messages call an output.
func outputName(path string, c console) string {
	switch existing, _ := os.Stat(path); {
	case path == standardStream || isOpenAs(existing, c.out): // As /dev/stdout is.
		return standardOutput
	case isOpenAs(existing, c.err):
		return standardError
	}
	return path
}

// openOutput arranges that a file appears whole or not at all. But others may follow a log,
// so it is written in place, as is anything sent to a device or a pipe.
func openOutput(ctx context.Context, path string, isLog bool, c console) (*output, error) {
	switch name := outputName(path, c); name {
	case path:
	case standardOutput:
		return &output{ctx: ctx, name: name, writer: c.out}, nil
	default:
		return &output{ctx: ctx, name: name, writer: c.err}, nil
	}
	if !isLog && isPlainFile(path, c) {
		return openDraft(ctx, path, rand.Text())
	}
	file, err := openFile(ctx, path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC)
	return &output{ctx: ctx, name: path, writer: file, file: file}, fileError(path, err)
}

func isOpenAs(info os.FileInfo, stream io.Writer) bool {
	file, ok := stream.(*os.File)
	if !ok || info == nil {
		return false
	}
	open, err := file.Stat()
	return err == nil && os.SameFile(info, open)
}

// followLinks also follows those that lead to no file yet.
func followLinks(path string) string {
	const mostLinks = 40
	for range mostLinks {
		if dir, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil {
			path = filepath.Join(dir, filepath.Base(path))
		}
		next, err := os.Readlink(path)
		if err != nil {
			break
		}
		if !filepath.IsAbs(next) {
			next = filepath.Join(filepath.Dir(path), next)
		}
		path = next
	}
	return path
}

// openDraft creates a file beside path, with the permissions of any that it is to replace. It takes
// the place of a draft with the same tag, which a run that was killed may have left.
func openDraft(ctx context.Context, path, tag string) (*output, error) {
	target, mode := followLinks(path), os.FileMode(0o666)
	existing, _ := os.Stat(path)
	if existing != nil {
		mode = existing.Mode().Perm()
	}
	draft := filepath.Join(filepath.Dir(target), ".gyre-"+tag)
	_ = os.Remove(draft) // If that matters, creating it fails.
	file, err := os.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err == nil && existing != nil {
		_ = file.Chmod(mode) // It undoes the umask, where the file system has permissions at all.
	}
	return &output{ctx: ctx, name: path, writer: file, file: file, target: target}, fileError(path, err)
}

func (o *output) Write(p []byte) (int, error) {
	n, err := interruptible(o.ctx, func() (int, error) { return o.writer.Write(p) })
	return n, fileError(o.name, err)
}

func (*output) deliver() error           { return nil }
func (*output) receipt() ([]byte, error) { return nil, nil }

func (o *output) commit() error {
	switch {
	case o.file == nil:
		return nil
	case o.target == "":
		return fileError(o.name, o.file.Close())
	}
	return fileError(o.name, o.publish())
}

func (o *output) publish() error {
	if err := o.file.Sync(); err != nil {
		return err
	}
	if err := o.file.Close(); err != nil {
		return err
	}
	return os.Rename(o.file.Name(), o.target)
}

// abandon removes a draft that was not committed. It ignores errors: either commit has
// left nothing to do, or the run has a failure of its own to report.
func (o *output) abandon() {
	if o.file != nil {
		_ = o.file.Close()
	}
	if o.target != "" {
		_ = os.Remove(o.file.Name())
	}
}

// writeWhole gives a path all that write writes, or nothing.
func writeWhole(ctx context.Context, path string, c console, write func(*bufio.Writer) error) error {
	out, err := openOutput(ctx, path, false, c)
	if err != nil {
		return err
	}
	defer out.abandon()
	buffered := bufio.NewWriterSize(out, writeSize)
	if err := cmp.Or(write(buffered), buffered.Flush()); err != nil {
		return err
	}
	return out.commit()
}
