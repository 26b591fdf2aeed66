// Package effort sets how hard tests try. By default they are quick. With -tags full they
// try more seeds and sizes, and include those that kill processes or build programs.
package effort

import (
	"testing"

	"github.com/gyre-dataflow/gyre/internal/invariants"
)

// Pick returns the one that suits the build.
func Pick[T any](quick, thorough T) T {
	if Full {
		return thorough
	}
	return quick
}

// NeedsFull skips a test in a quick build.
func NeedsFull(t *testing.T, because string) {
	t.Helper()
	if !Full {
		t.Skip("run it with -tags full: " + because)
	}
}

// WaitsForSeconds skips a test of timeouts in a quick build, unless that checks for races or invariants.
func WaitsForSeconds(t *testing.T) {
	t.Helper()
	if !invariants.Enabled {
		NeedsFull(t, "it waits on the clock")
	}
}
