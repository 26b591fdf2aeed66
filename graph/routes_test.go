//go:build full

package graph_test

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"testing"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/graph"
)

// recomputeRoutes finds the distances, then the fewest hops along the edges that keep to them, and then walks back by the least vertices.
func recomputeRoutes(all []edge, cost func(edge) float64) map[int]string {
	distances := relax(map[int]float64{0: 0, 1: 0}, all, cost)
	tight := slices.DeleteFunc(slices.Clone(all), func(e edge) bool {
		from, reached := distances[e.Src]
		return !reached || from+cost(e) != distances[e.Dst]
	})
	slices.SortFunc(tight, func(a, b edge) int { return a.Src - b.Src })
	hops, routes := relax(map[int]int{0: 0, 1: 0}, tight, func(edge) int { return 1 }), map[int]string{}
	for v, distance := range distances {
		path := []int{v}
		for hops[path[0]] > 0 {
			last := slices.IndexFunc(tight, func(e edge) bool { return e.Dst == path[0] && hops[e.Src]+1 == hops[e.Dst] })
			path = slices.Insert(path, 0, tight[last].Src)
		}
		routes[v] = fmt.Sprint(distance, path)
	}
	return routes
}

func routesIn[D any](tree *differential.Collection[differential.Pair[int, graph.Arrival[int, D]]]) *differential.Collection[differential.Pair[int, string]] {
	return differential.Map(graph.Routes(tree, differential.Keys(tree)), func(p differential.Pair[int, graph.Route[int, D]]) differential.Pair[int, string] {
		return differential.PairOf(p.Key, fmt.Sprint(p.Val.Distance, p.Val.Path))
	})
}

func TestRoutesOfBFSMatchRecomputation(t *testing.T) {
	checkSmall(t, func(all []edge) map[int]string { return recomputeRoutes(all, func(edge) float64 { return 1 }) },
		func(c edges) *differential.Collection[differential.Pair[int, string]] {
			return routesIn(graph.BFSTree(c, sourcesOf(c)))
		})
}

// Many weights are zero, some are lost in a sum, and sums are rounded.
func TestRoutesOfSSSPMatchRecomputation(t *testing.T) {
	cost := func(e edge) float64 {
		return []float64{0, 0, 1e-20, 0.1, 0.2, 0.3, 1e17}[(e.Src*5+e.Dst*3+e.Src*e.Dst)%7]
	}
	checkSmall(t, func(all []edge) map[int]string { return recomputeRoutes(all, cost) }, func(c edges) *differential.Collection[differential.Pair[int, string]] {
		weighted := differential.Map(c, func(e edge) graph.WeightedEdge[int] {
			return graph.WeightedEdge[int]{Src: e.Src, Dst: e.Dst, Weight: cost(e)}
		})
		return routesIn(graph.SSSPTree(weighted, sourcesOf(c)))
	})
}

// checkTop ranks the vertices by values that depend on their hops, and so often tie.
func checkTop[V uint32 | int64 | float64](t *testing.T, values ...V) {
	t.Helper()
	const n = 5
	checkSmall(t, func(all []edge) map[int]V {
		hops, top := relax(map[int]uint32{0: 0, 1: 0}, all, func(edge) uint32 { return 1 }), map[int]V{}
		value := func(v int) V { return values[(int(hops[v])+v%2)%len(values)] }
		ranked := slices.SortedFunc(maps.Keys(hops), func(a, b int) int { return cmp.Or(cmp.Compare(value(b), value(a)), a-b) })
		for _, v := range ranked[:min(n, len(ranked))] {
			top[v] = value(v)
		}
		return top
	}, func(c edges) *differential.Collection[differential.Pair[int, V]] {
		return graph.Top(differential.Map(hops(c), func(p differential.Pair[int, uint32]) differential.Pair[int, V] {
			return differential.PairOf(p.Key, values[(int(p.Val)+p.Key%2)%len(values)])
		}), n)
	})
}

func TestTopMatchesSorting(t *testing.T) {
	checkTop[uint32](t, 0, 1<<31, 1, math.MaxUint32)
	checkTop[int64](t, math.MinInt64, 0, -1, math.MaxInt64)
	checkTop(t, math.Inf(-1), 0, -0.5, 1e300)
}

func TestLargestGroupsMatchSorting(t *testing.T) {
	checkSmall(t, func(all []edge) map[int]int {
		labels, sizes := strongComponents(all), map[int]int{}
		for _, label := range labels {
			sizes[label]++
		}
		ranked := slices.SortedFunc(maps.Keys(sizes), func(a, b int) int { return cmp.Or(sizes[b]-sizes[a], a-b) })
		maps.DeleteFunc(labels, func(_, label int) bool { return slices.Index(ranked, label) >= 3 })
		return labels
	}, func(c edges) *differential.Collection[differential.Pair[int, int]] {
		return graph.LargestGroups(graph.SCC(c), 3)
	})
}
