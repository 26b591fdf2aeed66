package kernel

import "slices"

// agenda is the times at which the current key is still to be evaluated.
type agenda[T coords] struct {
	// times is distinct and sorted, latest first, and meets[i] is the meet of
	// times[:i+1].
	times, meets []T
}

// load replaces the agenda by the times of at least one update.
func (a *agenda[T]) load(updates []entry[T]) {
	a.times = append(a.times[:0], updates[0].time)
	for i := 1; i < len(updates); i++ {
		if updates[i].time != updates[i-1].time {
			a.times = append(a.times, updates[i].time)
		}
	}
	a.sort()
}

func (a *agenda[T]) sort() {
	if len(a.times) > 1 {
		slices.SortFunc(a.times, func(s, t T) int { return compareTimes(&t, &s) })
		a.times = slices.Compact(a.times)
	}
	a.updateMeets(0)
}

func (a *agenda[T]) updateMeets(from int) {
	a.meets = a.meets[:from]
	for i := from; i < len(a.times); i++ {
		a.meets = append(a.meets, a.times[i])
		if i > 0 {
			lower(&a.meets[i], &a.meets[i-1])
		}
	}
}

// meet returns the meet of the times on the agenda, which must not be empty.
func (a *agenda[T]) meet() T { return a.meets[len(a.times)-1] }

// pop removes the earliest time.
func (a *agenda[T]) pop() T {
	t := a.times[len(a.times)-1]
	a.times = a.times[:len(a.times)-1]
	return t
}

func (a *agenda[T]) add(t *T) {
	i := len(a.times)
	for i > 0 && earlier(&a.times[i-1], t) {
		i--
	}
	if i == 0 || a.times[i-1] != *t {
		a.times = slices.Insert(a.times, i, *t)
		a.updateMeets(i)
	}
}
