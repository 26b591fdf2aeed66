//go:build !windows

package disk

import "os"

// OpenShared opens a file for reading, and lets others write, rename and remove it meanwhile.
func OpenShared(path string) (*os.File, error) { return os.Open(path) }
