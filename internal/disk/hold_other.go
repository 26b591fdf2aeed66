//go:build !unix || aix || solaris

package disk

import (
	"os"
	"runtime"
	"time"
)

// Windows removes no file that is open, so to have a draft open is to hold it. But it renames no such file either. So a draft is
// touched before it is closed, and none is removed that was touched just now. The other systems without flock reclaim nothing.

func hold(*os.File) {}

func removeUnlessHeld(path string) {
	const renaming = 10 * time.Second
	if info, err := os.Lstat(path); err == nil && runtime.GOOS == "windows" && time.Since(info.ModTime()) > renaming {
		_ = os.Remove(path) // It is held, or it only takes room.
	}
}

func renameHeld(file *os.File, from, to string) error {
	_ = os.Chtimes(from, time.Time{}, time.Now()) // It has just been written in any case.
	if err := file.Close(); err != nil {
		return err
	}
	return os.Rename(from, to)
}
