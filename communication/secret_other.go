//go:build !unix

package communication

import "io/fs"

// isPrivate relies on the directory: on Windows a user's cache and temporary files are in a profile that is closed to others.
func isPrivate(fs.FileInfo) bool { return true }
