package fault

import (
	"fmt"
	"path/filepath"
)

// OfPanic returns a recovered value as an error of one line, which says what panicked and where. It must be called from the deferred function.
func OfPanic(what string, recovered any) error {
	return fmt.Errorf("panic in %s, at %s: %v", what, filepath.Base(Site()), recovered)
}

// Catch must be deferred. It turns a panic into the error that [OfPanic] gives.
func Catch(what string, err *error) {
	if recovered := recover(); recovered != nil {
		*err = OfPanic(what, recovered)
	}
}
