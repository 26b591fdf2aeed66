package progress_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gyre-dataflow/gyre/progress"
)

// randomState returns a graph, some counts of either sign, and a tracker of them.
func randomState(t *testing.T, r *rand.Rand) (*nested, map[pointstamp[Time]]int64, *progress.Tracker[Time, Path]) {
	t.Helper()
	g, counts := randomNested(r), map[pointstamp[Time]]int64{}
	tracker, err := progress.NewTracker(&g.graph)
	if err != nil {
		t.Fatal(err)
	}
	for range 6 {
		p, delta := g.randomPointstamp(r), r.Int64N(4)-1
		counts[p] += delta
		tracker.Update(progress.Change[Time]{Location: p.at, Time: p.time, Diff: delta})
	}
	tracker.Propagate()
	return g, counts, tracker
}

func TestFrontiersByDefinitionAreTheTrackers(t *testing.T) {
	for seed := range uint64(200) {
		g, counts, tracker := randomState(t, rand.New(rand.NewPCG(seed, 0)))
		var outstanding []progress.Pointstamp[Time]
		for p, n := range counts {
			if n > 0 {
				outstanding = append(outstanding, progress.Pointstamp[Time]{Location: p.at, Time: p.time})
			}
		}
		for at, got := range g.graph.Frontiers(outstanding...) {
			if want := tracker.Frontier(Location(at)); !slices.Equal(got, want) {
				t.Fatalf("seed %d, location %d: got %v, want %v", seed, at, got, want)
			}
		}
	}
}

func TestExplainNamesExactlyWhatHoldsATimeBack(t *testing.T) {
	for seed := range uint64(300) {
		r := rand.New(rand.NewPCG(seed, 0))
		g, counts, tracker := randomState(t, r)
		target := g.randomPointstamp(r)
		named := map[pointstamp[Time]]int64{}
		for _, cause := range tracker.Explain(target.at, target.time) {
			first, last := cause.Route[0], cause.Route[len(cause.Route)-1]
			named[pointstamp[Time]{first.Location, first.Time}] = cause.Count
			if !g.follows(cause.Route) || last.Location != target.at || !last.Time.LessEqual(target.time) {
				t.Fatalf("seed %d: %v is no route to %v", seed, cause.Route, target)
			}
		}
		for p, n := range counts {
			if !g.frontiers(map[pointstamp[Time]]int64{p: n})[target.at].LessEqual(target.time) {
				n = 0
			}
			if named[p] != n {
				t.Fatalf("seed %d: %v holds %v back with count %d, want %d", seed, p, target, named[p], n)
			}
		}
	}
}

func (g *nested) follows(route progress.Route[Time]) bool {
	for i, to := range route[1:] {
		if !slices.ContainsFunc(g.links[route[i].Location], func(l link[Path]) bool {
			time, _ := l.summary.Apply(route[i].Time)
			return l.to == to.Location && time == to.Time
		}) {
			return false
		}
	}
	return true
}
