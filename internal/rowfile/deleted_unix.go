//go:build unix

package rowfile

import (
	"io/fs"
	"syscall"
)

// isDeleted reports whether an open file that has left its folder has no name anywhere.
func isDeleted(info fs.FileInfo) bool {
	stat, ok := info.Sys().(*syscall.Stat_t)
	return !ok || stat.Nlink == 0
}
