package communication

import (
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"sync"

	"github.com/zeebo/xxh3"
)

// program identifies the code that this process runs. Processes compare it, because one that applies
// other functions to its share of the records would give wrong answers without any error.
//
// A build of a known version is named by that, so it may be for any platform. Any other is named by its executable.
var program = sync.OnceValue(func() string {
	if info, ok := debug.ReadBuildInfo(); ok && isVersioned(info) {
		return info.Path + "@" + info.Main.Version
	}
	hash, err := hashExecutable()
	if err != nil {
		return "unreadable"
	}
	return fmt.Sprintf("#%016x", hash)
})

// isVersioned reports whether the main module's version determines all of a build's source.
func isVersioned(info *debug.BuildInfo) bool {
	isLocal := func(m *debug.Module) bool {
		if m.Replace != nil {
			m = m.Replace
		}
		return !strings.HasPrefix(m.Version, "v") || strings.HasSuffix(m.Version, "+dirty")
	}
	return !isLocal(&info.Main) && !slices.ContainsFunc(info.Deps, isLocal)
}

func hashExecutable() (uint64, error) {
	file, err := openExecutable()
	if err != nil {
		return 0, err
	}
	defer func() { _ = file.Close() }() // It was only read.
	hash := xxh3.New()
	_, err = io.Copy(hash, file)
	return hash.Sum64(), err
}

// openExecutable prefers Linux's link, which leads to what is running even after a new build has taken its path.
func openExecutable() (*os.File, error) {
	if file, err := os.Open("/proc/self/exe"); err == nil {
		return file, nil
	}
	path, err := os.Executable()
	if err != nil {
		return nil, err
	}
	return os.Open(path)
}
