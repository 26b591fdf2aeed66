package workload

import (
	"fmt"
	"slices"
)

// An Engine is one of the systems under comparison.
type Engine string

// The engines.
const (
	Gyre Engine = "gyre"
	// Release is Gyre as of an earlier commit, with that commit's own programs.
	Release Engine = "release"
	Rust    Engine = "rust"
	Plain   Engine = "plain"
)

// Engines returns them all.
func Engines() []Engine { return []Engine{Gyre, Release, Rust, Plain} }

// ParseEngine returns the engine of a name.
func ParseEngine(s string) (Engine, error) {
	if !slices.Contains(Engines(), Engine(s)) {
		return "", fmt.Errorf("unknown engine %q, want one of %v", s, Engines())
	}
	return Engine(s), nil
}

// Incremental reports whether e computes the output at every epoch, rather
// than the final answer alone.
func (e Engine) Incremental() bool { return e != Plain }
