package graph_test

import (
	"flag"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/graph"
	"github.com/gyre-dataflow/gyre/timely"
	"github.com/gyre-dataflow/gyre/timely/timelytest"
)

// relax lowers labels along edges until none changes.
func relax[V int | uint32 | float64](labels map[int]V, edges []edge, cost func(edge) V) map[int]V {
	for changed := true; changed; {
		changed = false
		for _, e := range edges {
			from, reached := labels[e.Src]
			if old, known := labels[e.Dst]; reached && (!known || from+cost(e) < old) {
				labels[e.Dst], changed = from+cost(e), true
			}
		}
	}
	return labels
}

func free(edge) int { return 0 }

// sourcesOf returns the vertices 0 and 1.
func sourcesOf(c edges) *differential.Collection[int] {
	sources := differential.NewInput[int](c.Scope())
	sources.Insert(0)
	sources.Insert(1)
	sources.Close()
	return sources.Collection()
}

func hops(c edges) *differential.Collection[differential.Pair[int, uint32]] {
	return graph.BFS(c, sourcesOf(c))
}

func TestBFSMatchesRecomputation(t *testing.T) {
	checkAgainst(t, func(all []edge) map[int]uint32 {
		return relax(map[int]uint32{0: 0, 1: 0}, all, func(edge) uint32 { return 1 })
	},
		hops)
}

func TestWCCMatchesRecomputation(t *testing.T) {
	checkAgainst(t, func(all []edge) map[int]int {
		labels := map[int]int{}
		var both []edge
		for _, e := range all {
			labels[e.Src], labels[e.Dst] = e.Src, e.Dst
			both = append(both, e, edge{Src: e.Dst, Dst: e.Src})
		}
		return relax(labels, both, free)
	}, graph.WCC[int])
}

// strongComponents labels each vertex by the least that it both reaches and is reached by.
func strongComponents(all []edge) map[int]int {
	reaches := map[int]map[int]int{}
	for _, e := range all {
		reaches[e.Src], reaches[e.Dst] = nil, nil
	}
	for v := range reaches {
		reaches[v] = relax(map[int]int{v: 0}, all, free)
	}
	labels := map[int]int{}
	for v, reached := range reaches {
		labels[v] = v
		for w := range reached {
			if _, back := reaches[w][v]; back {
				labels[v] = min(labels[v], w)
			}
		}
	}
	return labels
}

func TestSCCMatchesRecomputationUnderDelays(t *testing.T) {
	for seed, pace := range []int{1, 10, 1000} {
		h := randomHistory(rand.New(rand.NewPCG(uint64(seed), 0)), 10, 20, 1, scaled(1000))
		config := timelytest.Config{Peers: 3, Seed: uint64(seed), MaxSteps: 10_000_000}.Timely()
		checkHistory(t, h, changesOf(t, h, config, pace, graph.SCC[int]), strongComponents, uint64(seed))
	}
}

var seeds = flag.Int("seeds", scaled(20), "how many seeds the simulated SCC tries")

func TestSCCOnTheSimulator(t *testing.T) {
	for seed := range uint64(*seeds) {
		r := rand.New(rand.NewPCG(seed, 0))
		vertices, workers := 4+r.IntN(10), 1+r.IntN(5)
		h := randomHistory(r, vertices, vertices+r.IntN(2*vertices), 1+r.IntN(3), 12)
		config := timelytest.Config{Peers: workers, Processes: 1 + r.IntN(workers), Seed: seed}.Timely()
		checkHistory(t, h, changesOf(t, h, config, []int{1, 3, 100}[r.IntN(3)], graph.SCC[int]), strongComponents, seed)
	}
}

func TestSCCOfALargerGraph(t *testing.T) {
	h := randomHistory(rand.New(rand.NewPCG(1, 0)), 150, 220, 10, 12)
	checkHistory(t, h, changesOf(t, h, timely.Config{Workers: 2}, 3, graph.SCC[int]), strongComponents, 1)
}

func weigh(e edge) graph.WeightedEdge[int] {
	return graph.WeightedEdge[int]{Src: e.Src, Dst: e.Dst, Weight: float64(uint(e.Src*7+e.Dst*3)%5) / 10}
}

func shortestPaths(c edges) *differential.Collection[differential.Pair[int, float64]] {
	return graph.SSSP(differential.Map(c, weigh), sourcesOf(c))
}

func TestSSSPMatchesRecomputation(t *testing.T) {
	checkAgainst(t, func(all []edge) map[int]float64 {
		return relax(map[int]float64{0: 0, 1: 0}, all, func(e edge) float64 { return weigh(e).Weight })
	}, shortestPaths)
}

func TestSSSPRefusesBadWeights(t *testing.T) {
	for _, weight := range []float64{-1, math.Inf(1), math.NaN()} {
		err := timely.Run(t.Context(), timely.Config{Workers: 1}, func(w *timely.Worker) error {
			w.Dataflow(func(s *timely.Scope) {
				cycle, sources := differential.NewInput[graph.WeightedEdge[int]](s), differential.NewInput[int](s)
				cycle.Insert(graph.WeightedEdge[int]{Weight: weight})
				sources.Insert(0)
				graph.SSSP(cycle.Collection(), sources.Collection())
			})
			return nil
		})
		if err == nil || !strings.Contains(err.Error(), "a weight must be finite and not negative") {
			t.Errorf("weight %v: got %v", weight, err)
		}
	}
}

// Each vertex's part of the closure is compared as a set of bits.
func TestClosureMatchesRecomputation(t *testing.T) {
	bit := func(v int) int64 { return 1 << v }
	checkSmall(t, func(all []edge) map[int]int64 {
		next := map[int]map[int]int{}
		for _, e := range all {
			if next[e.Src] == nil {
				next[e.Src] = map[int]int{}
			}
			next[e.Src][e.Dst] = 0
		}
		sums := map[int]int64{}
		for v, first := range next {
			for w := range relax(first, all, free) {
				sums[v] += bit(w)
			}
		}
		return sums
	}, func(c edges) *differential.Collection[differential.Pair[int, int64]] {
		return differential.Sum(differential.Map(graph.Closure(c), func(e edge) differential.Pair[int, int64] { return differential.PairOf(e.Src, bit(e.Dst)) }))
	})
}
