//go:build !unix

package rowfile

import "io/fs"

// isDeleted cannot tell on this system, so it gives the answer that cannot lead to rows being read twice.
func isDeleted(fs.FileInfo) bool { return true }
