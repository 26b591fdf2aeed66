package progress

import (
	"fmt"
	"math"
)

// Path is the [Summary] of a path through a dataflow over [Time]: it resets
// the counters of the loops that the path leaves, then adds the trips that it
// makes. The zero Path leaves a time unchanged.
type Path struct {
	reset int // how many trailing coordinates become zero
	add   Time
}

// Advance returns the path that adds steps to one coordinate, as a feedback
// edge does.
func Advance(coordinate int, steps uint64) Path {
	var p Path
	p.add[coordinate] = steps
	return p
}

// Truncate returns the path that keeps only the first coordinates of a time,
// as leaving a loop does.
func Truncate(coordinates int) Path {
	return Path{reset: MaxCoordinates - coordinates}
}

// Apply returns the time at the end of the path, or false if a coordinate
// would overflow.
func (p Path) Apply(t Time) (Time, bool) {
	for i := range t {
		if i >= len(t)-p.reset {
			t[i] = 0
		}
		t[i] += p.add[i]
		if t[i] < p.add[i] {
			return Time{}, false
		}
	}
	return t, true
}

// Then returns the path that follows p and then q. Sums saturate, which keeps
// the result a lower bound.
func (p Path) Then(q Path) Path {
	clear(p.add[MaxCoordinates-q.reset:])
	for i, steps := range q.add {
		p.add[i] += min(steps, math.MaxUint64-p.add[i])
	}
	p.reset = max(p.reset, q.reset)
	return p
}

// StaysWithin reports whether the path suits an edge inside a scope whose times have that many
// coordinates: it keeps them all, and adds to no other.
func (p Path) StaysWithin(coordinates int) bool {
	return MaxCoordinates-p.reset >= coordinates && p.add.Coordinates() <= coordinates
}

// Parts returns how many leading coordinates the path keeps, and what it then adds.
func (p Path) Parts() (keep int, add Time) { return MaxCoordinates - p.reset, p.add }

// String formats the path as in "keep 1 add (0, 2)": the leading coordinates that it keeps, and what it then adds.
func (p Path) String() string { return fmt.Sprintf("keep %d add %v", MaxCoordinates-p.reset, p.add) }

// Advances reports whether the path adds to a coordinate that it keeps.
func (p Path) Advances() bool {
	clear(p.add[MaxCoordinates-p.reset:])
	return p.add != Time{}
}
