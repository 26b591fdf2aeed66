// Package userfile opens the files that a user names on a command line. Such a name may stand for a standard stream, or lead to a pipe that
// blocks for ever. So every call here ends with its context, and every error has the name by which the user knows the file.
package userfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
)

// Standard is the path that stands for standard input, or for standard output.
const Standard = "-"

// Streams are the standard streams. The input is closed once it is no longer wanted.
type Streams struct {
	In       io.ReadCloser
	Out, Err io.Writer
}

// Exists finds a mistyped path before a long load. Opening it might wait for a writer.
func Exists(path string) error {
	if path == "" || path == Standard || IsTopic(path) {
		return nil
	}
	_, err := os.Stat(path)
	return Named(path, err)
}

// IsRegular reports whether a path leads to a regular file.
func IsRegular(path string) bool {
	info, err := os.Stat(path)
	return path != Standard && err == nil && info.Mode().IsRegular()
}

// Named words an error, unless it is nil, with the name of its file in place of the system's call and path.
func Named(name string, err error) error {
	if err == nil {
		return nil
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("%s: %w", name, err)
}

// NamedIfSystem is [Named] for the system's errors. Others name their files already.
func NamedIfSystem(name string, err error) error {
	if _, ok := errors.AsType[*fs.PathError](err); ok {
		return Named(name, err)
	}
	return err
}
