// Package privatetemp keeps go-graphviz out of the shared temporary directory.
//
// When that package is initialised it loads machine code from a cache with a fixed name in [os.TempDir], where another
// user could have put it. So TMPDIR names the user's own cache from this package's initialisation until [Restore].
//
// Go initialises next the first package, by path, whose imports are ready. This one imports all that go-graphviz's loader
// does but wazero's WASI, which comes later by path. So it runs just before those two, and no package of a user's comes between.
package privatetemp

import (
	"os"
	"path/filepath"
	_ "reflect" // As the loader does.
	"runtime"

	_ "github.com/tetratelabs/wazero" // Likewise.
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
