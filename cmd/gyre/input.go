package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync/atomic"

	"github.com/zeebo/xxh3"
)

// input is a file or standard input, whose reads end when a context does.
type input struct {
	ctx        context.Context
	name       string // for messages
	file       io.ReadCloser
	beforeRead func()       // may be nil
	taken      atomic.Int64 // bytes read so far
	hash       *xxh3.Hasher // of them; may be nil
}

func openInput(ctx context.Context, path string, c console) (*input, error) {
	in := &input{ctx: ctx, name: inputName(path), file: c.in}
	if path == standardStream {
		return in, nil
	}
	var err error
	in.file, err = openFile(ctx, path, os.O_RDONLY)
	return in, fileError(path, err)
}

func (in *input) Read(p []byte) (int, error) {
	if in.beforeRead != nil {
		in.beforeRead()
	}
	n, err := interruptible(in.ctx, func() (int, error) { return in.file.Read(p) })
	if in.taken.Add(int64(n)); in.hash != nil {
		_, _ = in.hash.Write(p[:n]) // A hash never fails.
	}
	return n, err
}

// size reports false unless the input is a regular file.
func (in *input) size() (int64, bool) {
	if file, ok := in.file.(*os.File); ok {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			return info.Size(), true
		}
	}
	return 0, false
}

// close also releases an abandoned read, where the system allows that.
func (in *input) close() {
	_ = in.file.Close() // Nothing was written, so nothing can be lost.
}

// checkExists finds a mistyped path before a long load. Opening it might wait for a writer.
func checkExists(path string) error {
	if path == "" || path == standardStream || isTopic(path) {
		return nil
	}
	_, err := os.Stat(path)
	return fileError(path, err)
}

// inputName returns what messages call an input.
func inputName(path string) string {
	if path == standardStream {
		return "standard input"
	}
	return path
}

// pathError is [fileError] for the system's errors. Others name their files already.
func pathError(name string, err error) error {
	if _, ok := errors.AsType[*fs.PathError](err); ok {
		return fileError(name, err)
	}
	return err
}

// fileError words err, unless it is nil, with the name that the user knows the file by.
func fileError(name string, err error) error {
	if err == nil {
		return nil
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("%s: %w", name, err)
}
