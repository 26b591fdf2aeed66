//go:build unix && !aix && !solaris

package disk

import (
	"errors"
	"os"
	"syscall"
)

// hold shows that a draft's process is alive, until the file is closed. Where locks fail, they fail for [removeUnlessHeld] too.
func hold(file *os.File) {
	for {
		if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX); !errors.Is(err, syscall.EINTR) {
			return
		}
	}
}

func removeUnlessHeld(path string) {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return
	}
	defer Discard(file)
	if syscall.Flock(int(file.Fd()), syscall.LOCK_SH|syscall.LOCK_NB) == nil {
		_ = os.Remove(path) // It only takes room.
	}
}

func renameHeld(_ *os.File, from, to string) error { return os.Rename(from, to) }
