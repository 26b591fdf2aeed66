// Package privatetemp keeps go-graphviz out of the shared temporary directory.
//
// When that package is initialised it loads machine code from a cache with a fixed name in [os.TempDir], where another
// user could have put it. So TMPDIR names the user's own cache from this package's initialisation until [Restore].
// Go initialises packages in the order of their paths once their imports are ready, and go-graphviz waits for
// github.com/tetratelabs/wazero. This package imports only what that does, and so comes first.
package privatetemp

import (
	"os"
	"path/filepath"
	"runtime"
)

const variable = "TMPDIR"

var original, wasSet = os.LookupEnv(variable)

func init() {
	if runtime.GOOS == "windows" { // There each user has a temporary directory.
		return
	}
	cache, err := os.UserCacheDir()
	if cache = filepath.Join(cache, "gyre"); err != nil || os.MkdirAll(cache, 0o700) != nil {
		cache = os.DevNull // Nothing can be made below it, so nothing is cached.
	}
	_ = os.Setenv(variable, cache) // Only a malformed name or value fails.
}

// Restore puts TMPDIR back.
func Restore() {
	if _ = os.Unsetenv(variable); wasSet {
		_ = os.Setenv(variable, original)
	}
}
