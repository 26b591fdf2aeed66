package progress

import (
	"iter"
	"slices"
	"sort"
)

// Pointstamp is a place and a time at which work may be outstanding.
type Pointstamp[T Timestamp[T]] struct {
	Location Location
	Time     T
}

// Route is a way through a graph: a pointstamp, and what it becomes after each edge.
type Route[T Timestamp[T]] []Pointstamp[T]

// Route returns a route of the fewest edges by which from arrives at the location of to, at or
// before its time. It returns nil if there is none: from cannot result in to.
func (g *Graph[T, S]) Route(from, to Pointstamp[T]) Route[T] {
	for last := range g.walk(from) {
		if last.Location != to.Location || !last.Time.LessEqual(to.Time) {
			continue
		}
		var route Route[T]
		for ; last != nil; last = last.previous {
			route = append(route, last.Pointstamp)
		}
		slices.Reverse(route)
		return route
	}
	return nil
}

// Frontiers returns the least times at which any of the pointstamps can arrive at each location,
// sorted by Compare. It is the definition of a frontier, which a [Tracker] computes far faster.
func (g *Graph[T, S]) Frontiers(outstanding ...Pointstamp[T]) []Antichain[T] {
	frontiers := make([]Antichain[T], g.Len())
	for a := range g.walk(outstanding...) {
		frontiers[a.Location].Insert(a.Time)
	}
	for _, frontier := range frontiers {
		if len(frontier) > 1 {
			// slices.SortFunc would be compiled again in every package that imports a graph.
			sort.Slice(frontier, func(i, j int) bool { return frontier[i].Compare(frontier[j]) < 0 })
		}
	}
	return frontiers
}

// arrival is the end of a route.
type arrival[T Timestamp[T]] struct {
	Pointstamp[T]
	previous *arrival[T]
}

// walk follows every route from the starts, breadth first, until it arrives no earlier than another has.
func (g *Graph[T, S]) walk(starts ...Pointstamp[T]) iter.Seq[*arrival[T]] {
	return func(yield func(*arrival[T]) bool) {
		var queue []*arrival[T]
		for _, p := range starts {
			g.require(p.Location)
			queue = append(queue, &arrival[T]{Pointstamp: p})
		}
		for earliest := make([]Antichain[T], g.Len()); len(queue) > 0; queue = queue[1:] {
			a := queue[0]
			if !earliest[a.Location].Insert(a.Time) {
				continue
			}
			if !yield(a) {
				return
			}
			for to, summary := range g.Edges(a.Location) {
				if time, ok := summary.Apply(a.Time); ok {
					queue = append(queue, &arrival[T]{Pointstamp[T]{to, time}, a})
				}
			}
		}
	}
}

// Cause is a pointstamp that keeps a time from being complete somewhere.
type Cause[T Timestamp[T]] struct {
	// Route leads from the pointstamp to that location, where it arrives at or before the time.
	Route Route[T]
	// Count is the pointstamp's, which is positive.
	Count int64
}

// Explain says why time is not complete at a location: it returns every pointstamp that could
// still result in it, sorted by location and time. There is none if the time is complete.
// It searches the graph once for each pointstamp, so it is for diagnosis and not for every step.
func (t *Tracker[T, S]) Explain(at Location, time T) (causes []Cause[T]) {
	for c := range t.Pointstamps() {
		if c.Diff < 0 {
			continue
		}
		if route := t.graph.Route(Pointstamp[T]{c.Location, c.Time}, Pointstamp[T]{at, time}); route != nil {
			causes = append(causes, Cause[T]{route, c.Diff})
		}
	}
	return causes
}
