// Package effort sets how hard tests try. By default they are quick. With -tags full they
// try more seeds and sizes, and include those that kill processes or build programs.
package effort

import "testing"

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
