package timelytest

import (
	"fmt"
	"slices"

	"github.com/gyre-dataflow/gyre/internal/witness"
	"github.com/gyre-dataflow/gyre/progress"
	"github.com/gyre-dataflow/gyre/timely"
)

// truth is the pointstamps of one dataflow, changed the moment that any worker changes them.
//
// Its checks use no tracker. A worker's frontiers are safe if each covers the true pointstamps at its own
// location, and what the frontiers before it could send there; by induction they then cover all that
// could ever arrive. So only the locations at which something has changed need a look.
type truth struct {
	witness.Dataflow // as the first worker built it
	fail             func(error)
	counts           []progress.Counts[timely.Time] // by location
	sources          [][]progress.Location          // by location, those with an edge to it
	replicas         []*replica
	trace            *trace
}

// replica witnesses one worker's copy of a dataflow.
type replica struct {
	*truth
	worker   int
	frontier func(progress.Location) timely.Frontier
	held     []progress.Counts[timely.Time] // its own capabilities, by location; nil once it has ended
}

func (e *endpoint) Watch(d witness.Dataflow) witness.Witness {
	s := e.simulation
	i := slices.IndexFunc(s.truths, func(t *truth) bool { return t.ID == d.ID && t.Fingerprint == d.Fingerprint })
	if i < 0 {
		i, s.truths = len(s.truths), append(s.truths, newTruth(s, d))
	}
	r := &replica{truth: s.truths[i], worker: e.index, frontier: d.Frontier, held: countsOf(d, 1)}
	r.replicas = append(r.replicas, r)
	everywhere := make([]progress.Location, d.Graph.Len())
	for at := range everywhere {
		everywhere[at] = progress.Location(at)
	}
	r.Propagated(everywhere)
	return r
}

func newTruth(s *simulation, d witness.Dataflow) *truth {
	t := &truth{Dataflow: d, fail: s.fail, counts: countsOf(d, len(s.endpoints)), sources: make([][]progress.Location, d.Graph.Len())}
	for from := range progress.Location(d.Graph.Len()) {
		for to := range d.Graph.Edges(from) {
			t.sources[to] = append(t.sources[to], from)
		}
	}
	if s.config.Trace != nil {
		t.trace = newTrace(d, len(s.endpoints))
	}
	return t
}

// countsOf returns the initial pointstamps of some workers.
func countsOf(d witness.Dataflow, workers int) []progress.Counts[timely.Time] {
	counts := make([]progress.Counts[timely.Time], d.Graph.Len())
	for _, c := range d.Initial {
		counts[c.Location].Add(c.Time, c.Diff*int64(workers))
	}
	return counts
}

func (r *replica) Recorded(c witness.Change) {
	r.trace.record(r.worker, c)
	r.counts[c.Location].Add(c.Time, c.Diff)
	if r.held != nil && !r.Ports[c.Location].IsInlet {
		r.held[c.Location].Add(c.Time, c.Diff)
	}
	if c.Diff > 0 {
		for _, other := range r.replicas {
			other.require(c.Location, c.Time, c.Location)
		}
	}
}

func (r *replica) Published(batch []witness.Change) { r.trace.publish(r.worker, batch) }
func (r *replica) Applied(sender int)               { r.trace.apply(r.worker, sender) }

func (r *replica) Propagated(moved []progress.Location) {
	for _, at := range moved {
		r.trace.frontier(r.worker, at, r.frontier(at))
		for _, t := range r.counts[at].Frontier() {
			r.require(at, t, at)
		}
		r.requireClosed(at)
		for _, from := range r.sources[at] {
			r.requireClosed(from)
		}
	}
}

// requireClosed checks the frontier at the end of each edge from a location against the one there.
func (r *replica) requireClosed(from progress.Location) {
	for to, path := range r.Graph.Edges(from) {
		for _, t := range r.frontier(from) {
			if arrival, ok := path.Apply(t); ok {
				r.require(to, arrival, from)
			}
		}
	}
}

// require fails the run if this worker takes t to be complete at a location, where it may yet appear because of another.
func (r *replica) require(at progress.Location, t timely.Time, because progress.Location) {
	if r.frontier(at).LessEqual(t) {
		return
	}
	reason := fmt.Sprintf("%v is outstanding there", t)
	if because != at {
		reason = fmt.Sprintf("%v may yet come from %s", t, r.Ports[because].Operator)
	}
	r.fail(fmt.Errorf("%w: worker %d has %v at %s, but %s", ErrUnsafe, r.worker, r.frontier(at), r.Ports[at].Operator, reason))
}

// Queued holds the engine's accounts to its real messages.
func (r *replica) Queued(at progress.Location, t timely.Time) {
	for counted, n := range r.counts[at].All() {
		if counted == t && n > 0 {
			return
		}
	}
	r.fail(fmt.Errorf("%w: nobody counted the message at %v that worker %d has at %s", ErrUnsafe, t, r.worker, r.Ports[at].Operator))
}

func (r *replica) Ended(dropped bool) {
	if r.held = nil; dropped {
		return
	}
	for at := range progress.Location(r.Graph.Len()) {
		if frontier := r.frontier(at); len(frontier) > 0 {
			r.fail(fmt.Errorf("%w: worker %d has finished, but still has %v at %s", ErrStuck, r.worker, frontier, r.Ports[at].Operator))
		}
		for t, n := range r.counts[at].All() {
			r.fail(fmt.Errorf("%w: worker %d has finished, but %v has the count %d at %s", ErrUnsafe, r.worker, t, n, r.Ports[at].Operator))
		}
	}
}

func (e *endpoint) Holders() (lines []string) {
	for _, t := range e.simulation.truths {
		for _, r := range slices.SortedFunc(slices.Values(t.replicas), func(a, b *replica) int { return a.worker - b.worker }) {
			for at := range r.held {
				if least := r.held[at].Frontier(); len(least) > 0 {
					lines = append(lines, fmt.Sprintf("worker %d holds %v at %s", r.worker, least, r.Ports[at].Operator))
				}
			}
		}
	}
	return lines
}
