package disk

import (
	"fmt"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// openUnnamed returns a new file that has no name, or nil if it cannot make one that could later be given a name.
func openUnnamed(dir string, perm fs.FileMode) *os.File {
	file, err := os.OpenFile(dir, os.O_RDWR|unix.O_TMPFILE, perm)
	if err != nil {
		return nil
	}
	if _, err := os.Stat(descriptorPath(file)); err != nil {
		Discard(file)
		return nil
	}
	return file
}

// linkUnnamed goes through /proc, since to link a descriptor itself takes a privilege.
func linkUnnamed(file *os.File, name string) error {
	return unix.Linkat(unix.AT_FDCWD, descriptorPath(file), unix.AT_FDCWD, name, unix.AT_SYMLINK_FOLLOW)
}

func descriptorPath(file *os.File) string { return fmt.Sprint("/proc/self/fd/", file.Fd()) }
