package sorted

import (
	"iter"
	"math"
)

// Agenda holds items until a time. The zero value is empty.
type Agenda[T any] struct {
	times Map[int64, []T]
	// last is the list that was last added to, and lastTime its time. Times come in runs, so that saves most searches.
	last     *[]T
	lastTime int64
	size     int
	// pruned is the size after the last pruning.
	pruned int
}

// Len returns the number of items.
func (a *Agenda[T]) Len() int { return a.size }

// Add lists an item at a time.
func (a *Agenda[T]) Add(at int64, item T) {
	if a.last == nil || a.lastTime != at {
		list := a.times.Get(at)
		if list == nil {
			list = new([]T)
			a.times.Set(at, list)
		}
		a.lastTime, a.last = at, list
	}
	*a.last = append(*a.last, item)
	a.size++
}

// AddAll lists several items at a time.
func (a *Agenda[T]) AddAll(at int64, items ...T) {
	for _, item := range items {
		a.Add(at, item)
	}
}

// All yields each time with its items, which are borrowed.
func (a *Agenda[T]) All(yield func(int64, []T) bool) {
	a.times.All(func(at int64, list *[]T) bool { return yield(at, *list) })
}

// Prune drops the items that are no longer wanted. It does so only if the agenda has doubled since it last did, so it costs a
// constant for each item added.
func (a *Agenda[T]) Prune(wanted func(at int64, item T) bool) {
	a.pruned = min(a.pruned, a.size)
	if a.size <= 2*a.pruned+64 {
		return
	}
	var kept Agenda[T]
	for at, item := range a.Drain(math.MaxInt64) {
		if wanted(at, item) {
			kept.Add(at, item)
		}
	}
	kept.pruned = kept.size
	*a = kept
}

// Rewrite replaces the items of each time by what f makes of them. F may reuse the slice.
func (a *Agenda[T]) Rewrite(f func([]T) []T) {
	a.size = 0
	a.times.All(func(_ int64, list *[]T) bool {
		*list = f(*list)
		a.size += len(*list)
		return true
	})
}

// Earliest returns the first time at which an item is still wanted, or false if none is. It drops those that it passes over.
func (a *Agenda[T]) Earliest(wanted func(at int64, item T) bool) (int64, bool) {
	for at, list := a.times.First(); list != nil; at, list = a.times.First() {
		for len(*list) > 0 {
			if wanted(at, (*list)[0]) {
				return at, true
			}
			clear((*list)[:1])
			*list = (*list)[1:]
			a.size--
		}
		a.times.Delete(at)
		a.last = nil
	}
	return 0, false
}

// Drain removes and yields all that is due at or before now, earliest first. The loop must run to its end, and add nothing.
func (a *Agenda[T]) Drain(now int64) iter.Seq2[int64, T] {
	return func(yield func(int64, T) bool) {
		for at, list := a.times.First(); list != nil && at <= now; at, list = a.times.First() {
			a.times.Delete(at)
			a.last = nil
			a.size -= len(*list)
			for _, item := range *list {
				if !yield(at, item) {
					return
				}
			}
		}
	}
}
