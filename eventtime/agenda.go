package eventtime

import (
	"iter"

	"github.com/gyre-dataflow/gyre/internal/sorted"
)

// agenda holds things until a time. The zero value is empty.
type agenda[T any] struct {
	times sorted.Map[int64, []T]
	// The list last added to, since times come in runs.
	lastTime int64
	last     *[]T
	size     int
	pruned   int // the size after the last pruning
}

func (a *agenda[T]) add(at int64, item T) {
	if a.last == nil || a.lastTime != at {
		list := a.times.Get(at)
		if list == nil {
			list = new([]T)
			a.times.Set(at, list)
		}
		a.lastTime, a.last = at, list
	}
	*a.last, a.size = append(*a.last, item), a.size+1
}

func (a *agenda[T]) addAll(at int64, items ...T) {
	for _, item := range items {
		a.add(at, item)
	}
}

func (a *agenda[T]) all(yield func(int64, []T) bool) {
	a.times.All(func(at int64, list *[]T) bool { return yield(at, *list) })
}

// prune drops what is no longer wanted, if the agenda has doubled since it last did.
func (a *agenda[T]) prune(wanted func(at int64, item T) bool) {
	a.pruned = min(a.pruned, a.size)
	if a.size <= 2*a.pruned+64 {
		return
	}
	var kept agenda[T]
	for at, item := range a.drain(End) {
		if wanted(at, item) {
			kept.add(at, item)
		}
	}
	kept.pruned = kept.size
	*a = kept
}

// earliest returns the first time at which something is still wanted, and drops what it passes over.
func (a *agenda[T]) earliest(wanted func(at int64, item T) bool) alarm {
	for at, list := a.times.First(); list != nil; at, list = a.times.First() {
		for len(*list) > 0 {
			if wanted(at, (*list)[0]) {
				return alarm{at, true}
			}
			clear((*list)[:1])
			*list, a.size = (*list)[1:], a.size-1
		}
		a.times.Delete(at)
		a.last = nil
	}
	return alarm{}
}

// drain removes and yields all that is due at or before now, earliest first. Nothing may be added meanwhile.
func (a *agenda[T]) drain(now int64) iter.Seq2[int64, T] {
	return func(yield func(int64, T) bool) {
		for at, list := a.times.First(); list != nil && at <= now; at, list = a.times.First() {
			a.times.Delete(at)
			a.last, a.size = nil, a.size-len(*list)
			for _, item := range *list {
				if !yield(at, item) {
					return
				}
			}
		}
	}
}
