// Package kernel computes joins and reductions over batches, a key at a time. It
// knows neither workers nor Go types: values are words, and users' functions see
// them only after whole columns have been decoded.
package kernel

import "github.com/gyre-dataflow/gyre/progress"

// coords is a time cut down to about the coordinates that a scope uses. The
// compiler makes a copy of each kernel for each length, with these functions inlined.
type coords interface {
	[1]uint64 | [2]uint64 | [3]uint64 | [progress.MaxCoordinates]uint64
}

// clockOf returns the clock's coordinate, or zero if times are just epochs.
func clockOf[T coords]() int {
	var t T
	return min(clock, len(t)-1)
}

func lessEqual[T coords](a, b *T) bool {
	for c := range len(*a) {
		if (*a)[c] > (*b)[c] {
			return false
		}
	}
	return true
}

// earlier is the lexicographic order, which extends lessEqual.
func earlier[T coords](a, b *T) bool {
	for c := range len(*a) {
		if (*a)[c] != (*b)[c] {
			return (*a)[c] < (*b)[c]
		}
	}
	return false
}

func compareTimes[T coords](a, b *T) int {
	switch {
	case earlier(a, b):
		return -1
	case earlier(b, a):
		return +1
	}
	return 0
}

// raise sets a to the join of a and b.
func raise[T coords](a, b *T) {
	for c := range len(*a) {
		(*a)[c] = max((*a)[c], (*b)[c])
	}
}

// lower sets a to the meet of a and b.
func lower[T coords](a, b *T) {
	for c := range len(*a) {
		(*a)[c] = min((*a)[c], (*b)[c])
	}
}

func shorten[T coords](t progress.Time) (short T) {
	for c := range len(short) {
		short[c] = t[c]
	}
	return short
}

func lengthen[T coords](short *T) (t progress.Time) {
	for c := range len(*short) {
		t[c] = (*short)[c]
	}
	return t
}

// antichain is [progress.Antichain] for short times, whose methods inline.
type antichain[T coords] []T

func (a antichain[T]) lessEqual(t *T) bool {
	for i := range a {
		if lessEqual(&a[i], t) {
			return true
		}
	}
	return false
}

func (a *antichain[T]) insert(t *T) {
	if a.lessEqual(t) {
		return
	}
	kept := (*a)[:0]
	for i := range *a {
		if !lessEqual(t, &(*a)[i]) {
			kept = append(kept, (*a)[i])
		}
	}
	*a = append(kept, *t)
}
