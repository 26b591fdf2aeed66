package graph_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/graph"
	"github.com/gyre-dataflow/gyre/internal/testkit/effort"
	"github.com/gyre-dataflow/gyre/timely"
)

func spelt[T any](algorithm func(edges) *differential.Collection[T]) func(edges) *differential.Collection[string] {
	return func(c edges) *differential.Collection[string] {
		return differential.Map(algorithm(c), func(r T) string { return fmt.Sprint(r) })
	}
}

// resultsOf returns an algorithm's result after each epoch of changes.
func resultsOf(t *testing.T, workers int, algorithm func(edges) *differential.Collection[string], epochs ...map[edge]int64) (results []map[string]int64) {
	t.Helper()
	table, view := differential.NewTable[edge]("edges"), differential.NewView[string]("result")
	build := func(s *timely.Scope) { view.Show(algorithm(table.In(s))) }
	err := differential.Run(t.Context(), timely.Config{Workers: workers}, build, func(flow *differential.Flow) error {
		for _, changes := range epochs {
			tx := flow.Begin()
			for e, diff := range changes {
				table.Update(tx, e, diff)
			}
			if err := tx.Commit(t.Context()); err != nil {
				return err
			}
			results = append(results, maps.Collect(view.Now().Counts()))
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return results
}

func TestARemovalOfAnAbsentEdgeChangesNoOther(t *testing.T) {
	for _, test := range []struct {
		algorithm func(edges) *differential.Collection[string]
		present   map[edge]int64
		absent    edge
		want      []string
	}{
		{spelt(hops), map[edge]int64{{Src: 0, Dst: 5}: 1, {Src: 0, Dst: 2}: 1, {Src: 5, Dst: 3}: 1, {Src: 3, Dst: 4}: 1}, edge{Src: 2, Dst: 3}, []string{"{0 0}", "{1 0}", "{2 1}", "{3 2}", "{4 3}", "{5 1}"}},
		{spelt(graph.WCC[int]), map[edge]int64{{Src: 1, Dst: 2}: 1}, edge{Src: 1, Dst: 1}, []string{"{1 1}", "{2 1}"}},
	} {
		if got := slices.Sorted(maps.Keys(resultsOf(t, 2, test.algorithm, test.present, map[edge]int64{test.absent: -1})[1])); !slices.Equal(got, test.want) {
			t.Errorf("without %v: got %v, want %v", test.absent, got, test.want)
		}
	}
}

// signedHistory returns changes that take counts below zero and above one, and the changes in which edges are present.
func signedHistory(r *rand.Rand) (signed, present []map[edge]int64) {
	counts := map[edge]int64{}
	for range 10 {
		changes, presence := map[edge]int64{}, map[edge]int64{}
		for range 8 {
			changes[edge{Src: r.IntN(6), Dst: r.IntN(6)}] = r.Int64N(5) - 2
		}
		for e, diff := range changes {
			presence[e] = min(max(counts[e]+diff, 0), 1) - min(max(counts[e], 0), 1)
			counts[e] += diff
		}
		signed, present = append(signed, changes), append(present, presence)
	}
	return signed, present
}

func TestEveryAlgorithmSeesJustTheEdgesWhoseCountIsPositive(t *testing.T) {
	for name, algorithm := range map[string]func(edges) *differential.Collection[string]{
		"BFS": spelt(hops), "SSSP": spelt(shortestPaths), "WCC": spelt(graph.WCC[int]), "SCC": spelt(graph.SCC[int]), "Closure": spelt(graph.Closure[int]),
		"KCore": spelt(graph.KCore[int]), "Triangles": spelt(graph.Triangles[int]), "LocalClustering": spelt(graph.LocalClustering[int]),
		"LabelPropagation": spelt(communities), "PageRank": spelt(ranks), "Vertices": spelt(graph.Vertices[int]),
		"Reach": spelt(func(c edges) *differential.Collection[int] { return graph.Reach(c, sourcesOf(c)) }),
	} {
		for seed := range effort.Pick[uint64](3, 30) {
			signed, present := signedHistory(rand.New(rand.NewPCG(seed, 17)))
			got, want := resultsOf(t, 1+int(seed%3), algorithm, signed...), resultsOf(t, 1, algorithm, present...)
			if !slices.EqualFunc(got, want, maps.Equal) {
				t.Fatalf("%s, seed %d:\ngot  %v\nwant %v", name, seed, got, want)
			}
		}
	}
}
