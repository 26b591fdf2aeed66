package graph_test

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/graph"
	"github.com/gyre-dataflow/gyre/internal/testkit/effort"
	"github.com/gyre-dataflow/gyre/timely"
)

type set = map[int]bool

// adjacency returns each vertex's other neighbours in either direction, and the distinct edges.
func adjacency(all []edge) (neighbours map[int]set, present map[edge]bool) {
	neighbours, present = map[int]set{}, map[edge]bool{}
	for _, e := range all {
		neighbours[e.Src], neighbours[e.Dst], present[e] = set{}, set{}, true
	}
	for _, e := range all {
		if e.Src != e.Dst {
			neighbours[e.Src][e.Dst], neighbours[e.Dst][e.Src] = true, true
		}
	}
	return neighbours, present
}

// countPairs counts the ordered pairs of different members for which joined is true.
func countPairs(members set, joined func(a, b int) bool) (n int64) {
	for a := range members {
		for b := range members {
			if a != b && joined(a, b) {
				n++
			}
		}
	}
	return n
}

func TestTrianglesMatchRecomputation(t *testing.T) {
	checkAgainst(t, func(all []edge) map[int]int64 {
		neighbours, _ := adjacency(all)
		counts := map[int]int64{}
		for v, members := range neighbours {
			counts[v] = countPairs(members, func(a, b int) bool { return neighbours[a][b] }) / 2
		}
		return counts
	}, graph.Triangles[int])
}

func TestLocalClusteringMatchesRecomputation(t *testing.T) {
	checkAgainst(t, func(all []edge) map[int]float64 {
		neighbours, present := adjacency(all)
		coefficients := map[int]float64{}
		for v, members := range neighbours {
			joined := countPairs(members, func(a, b int) bool { return present[edge{Src: a, Dst: b}] })
			coefficients[v] = float64(joined) / float64(max(1, len(members)*(len(members)-1)))
		}
		return coefficients
	}, graph.LocalClustering[int])
}

func TestKCoreMatchesPeeling(t *testing.T) {
	checkAgainst(t, func(all []edge) map[int]int64 {
		left, _ := adjacency(all)
		cores := map[int]int64{}
		for k := 0; len(left) > 0; {
			before := len(left)
			for v, members := range left {
				if len(members) <= k {
					for w := range members {
						delete(left[w], v)
					}
					delete(left, v)
					cores[v] = int64(k)
				}
			}
			if len(left) == before {
				k++
			}
		}
		return cores
	}, graph.KCore[int])
}

const iterations = 4

func communities(c edges) *differential.Collection[differential.Pair[int, int]] {
	return graph.LabelPropagation(c, iterations)
}

func recomputeLabels(iterations int) func([]edge) map[int]int {
	return func(all []edge) map[int]int {
		neighbours, present := adjacency(all)
		labels := map[int]int{}
		for v := range neighbours {
			labels[v] = v
		}
		for range iterations {
			old := maps.Clone(labels)
			for v, members := range neighbours {
				votes := map[int]int{}
				for w := range members {
					for _, e := range []edge{{Src: v, Dst: w}, {Src: w, Dst: v}} {
						if present[e] {
							votes[old[w]]++
						}
					}
				}
				most := 0
				for _, label := range slices.Sorted(maps.Keys(votes)) {
					if votes[label] > most {
						labels[v], most = label, votes[label]
					}
				}
			}
		}
		return labels
	}
}

func TestLabelPropagationMatchesRecomputation(t *testing.T) {
	checkAgainst(t, recomputeLabels(iterations), communities)
}

// Graphs as small as these repeat long before 60 iterations.
func TestPropagateLabelsMatchesRecomputationAtAnyNumberOfIterations(t *testing.T) {
	for asked, recomputed := range map[uint64]int{0: 0, 1: 1, 4: 4, 1<<40 + 1: 61} {
		checkSmall(t, recomputeLabels(recomputed), func(c edges) *differential.Collection[differential.Pair[int, int]] {
			own := differential.Map(graph.Vertices(c), func(v int) differential.Pair[int, int] { return differential.PairOf(v, v) })
			return graph.PropagateLabels(c, own, asked)
		})
	}
}

func ranks(c edges) *differential.Collection[differential.Pair[int, float64]] {
	return graph.PageRank(c, sourcesOf(c), iterations, 0.85)
}

func personalRanks(c edges) *differential.Collection[differential.Pair[int, float64]] {
	return graph.PersonalisedPageRank(c, sourcesOf(c), sourcesOf(c), iterations, 0.85)
}

func recomputeRanks(all []edge, iterations int, personalised bool) map[int]float64 {
	vertices, present := adjacency(all)
	vertices[0], vertices[1] = nil, nil
	degrees, restarts := map[int]float64{}, map[int]float64{}
	for e := range present {
		degrees[e.Src]++
	}
	for v := range vertices {
		restarts[v] = 1 / float64(len(vertices))
		if personalised {
			restarts[v] = map[int]float64{0: 0.5, 1: 0.5}[v]
		}
	}
	ranks := maps.Clone(restarts)
	for range iterations {
		old, dangling := maps.Clone(ranks), 0.0
		for v := range vertices {
			if degrees[v] == 0 {
				dangling += old[v]
			}
		}
		for v := range vertices {
			ranks[v] = (0.15 + 0.85*dangling) * restarts[v]
		}
		for e := range present {
			ranks[e.Dst] += 0.85 * old[e.Src] / degrees[e.Src]
		}
	}
	return ranks
}

func isClose(got, want float64) bool { return math.Abs(got-want) <= 1e-4*want }

// These rounded ranks go round a cycle, and never settle.
func TestPageRankEndsWhenIterationsNoLongerMatter(t *testing.T) {
	effort.NeedsFull(t, "it runs thousands of iterations")
	h := history{sequence: []edge{{Src: 0, Dst: 1}, {Src: 1, Dst: 0}, {Src: 2, Dst: 0}}, size: 3, times: 1}
	changes := changesOf(t, h, timely.Config{Workers: 1}, 1, func(c edges) *differential.Collection[differential.Pair[int, float64]] {
		return graph.PageRank(c, sourcesOf(c), 1_000_000_000, 0.85).Consolidate()
	})
	got := map[int]float64{}
	for _, u := range changes[0] {
		got[u.Record.Key] = u.Record.Val
	}
	if want := recomputeRanks(h.at(0), 500, false); !maps.EqualFunc(got, want, isClose) {
		t.Errorf("got %v, want %v", got, want)
	}
}

// The ranks must be close to those computed in floating point, and the same to the last bit on any
// number of workers.
func TestPageRankMatchesRecomputation(t *testing.T) {
	for seed := range uint64(12) {
		h, personalised, ranks := randomHistory(rand.New(rand.NewPCG(seed, 0)), 25, 20+10*int(seed/2), 2, 25), seed%2 == 1, ranks
		if personalised {
			ranks = personalRanks
		}
		exact := make([]map[int]float64, h.times)
		for time, current := range contentsByTime(changesOf(t, h, timely.Config{Workers: 1}, 1, ranks)) {
			exact[time] = map[int]float64{}
			for p := range current {
				exact[time][p.Key] = p.Val
			}
			want := recomputeRanks(h.at(time), iterations, personalised)
			if !maps.EqualFunc(exact[time], want, isClose) {
				t.Fatalf("seed %d, time %d:\ngot  %v\nwant %v", seed, time, exact[time], want)
			}
		}
		next := func([]edge) (ranks map[int]float64) {
			ranks, exact = exact[0], exact[1:]
			return ranks
		}
		checkHistory(t, h, changesOf(t, h, timely.Config{Workers: 3}, 7, ranks), next, seed)
	}
}
