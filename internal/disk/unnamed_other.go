//go:build !linux

package disk

import (
	"errors"
	"io/fs"
	"os"
)

// openUnnamed returns nil, since only Linux has files that are born without a name.
func openUnnamed(string, fs.FileMode) *os.File { return nil }

func linkUnnamed(*os.File, string) error { return errors.ErrUnsupported }
