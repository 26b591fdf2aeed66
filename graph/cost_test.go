//go:build full

package graph_test

import (
	"errors"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/graph"
	"github.com/gyre-dataflow/gyre/timely"
)

// costs runs a dataflow on one worker through some epochs of changes, and returns the work of each
// and the bytes stored at the end.
func costs(t *testing.T, build func(edges) *timely.Probe, epochs ...map[edge]int64) (work []int, bytes int) {
	t.Helper()
	err := timely.Run(t.Context(), timely.Config{Workers: 1}, func(w *timely.Worker) error {
		var in *differential.Input[edge]
		var probe *timely.Probe
		dataflow := w.Dataflow(func(s *timely.Scope) {
			in = differential.NewInput[edge](s)
			probe = build(in.Collection())
		})
		total := func() (sum timely.Usage) {
			for _, u := range dataflow.Usage() {
				sum.Work, sum.Bytes = sum.Work+u.Work, sum.Bytes+u.Bytes
			}
			return sum
		}
		for epoch, changes := range epochs {
			before := total().Work
			for e, diff := range changes {
				in.Update(e, diff)
			}
			in.AdvanceTo(timely.Time{uint64(epoch + 1)})
			if err := w.Await(probe, timely.Time{uint64(epoch)}); err != nil {
				return err
			}
			// The merging that an epoch leaves for later is part of its cost.
			for last := -1; last != total().Work; {
				last = total().Work
				if err := errors.Join(w.Step(), w.Step(), w.Step(), w.Step()); err != nil {
					return err
				}
			}
			work, bytes = append(work, total().Work-before), total().Bytes
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return work, bytes
}

func probed[T any](algorithm func(edges) *differential.Collection[T]) func(edges) *timely.Probe {
	return func(c edges) *timely.Probe { return algorithm(c).Probe() }
}

// randomEdges returns a graph on the vertices from 1 up, with one source in it.
func randomEdges(vertices, size int) map[edge]int64 {
	r, all := rand.New(rand.NewPCG(1, 0)), map[edge]int64{}
	for len(all) < size {
		all[edge{Src: 1 + r.IntN(vertices), Dst: 1 + r.IntN(vertices)}] = 1
	}
	return all
}

func TestRewiringASeparateComponentTouchesLittle(t *testing.T) {
	load := randomEdges(5000, 30_000)
	for v := range 6 { // A ring through the other source.
		load[edge{Src: -v, Dst: -(v + 1) % 6}] = 1
	}
	rewiring := map[edge]int64{{Src: -2, Dst: -3}: -1, {Src: -2, Dst: 0}: +1}
	for name, build := range map[string]func(edges) *timely.Probe{
		"BFS": probed(hops), "SSSP": probed(shortestPaths), "WCC": probed(graph.WCC[int]), "SCC": probed(graph.SCC[int]),
		"PageRank": probed(ranks), "LabelPropagation": probed(communities), "LocalClustering": probed(graph.LocalClustering[int]),
		"Triangles": probed(graph.Triangles[int]), "KCore": probed(graph.KCore[int]),
	} {
		if work, _ := costs(t, build, load, rewiring); work[1] == 0 || work[1] > work[0]/100 {
			t.Errorf("%s: the load touched %d records, and the rewiring %d", name, work[0], work[1])
		}
	}
}

// Each pair is a row of the table in docs/graph.md.
func TestAlgorithmsShareTheIndexesThatTheyHaveInCommon(t *testing.T) {
	load := randomEdges(2000, 10_000)
	for name, pair := range map[string][2]func(edges) *timely.Probe{
		"BFS twice":           {probed(hops), probed(hops)},
		"BFS and WCC":         {func(c edges) *timely.Probe { return hops(graph.Symmetric(c)).Probe() }, probed(graph.WCC[int])},
		"BFS and PageRank":    {func(c edges) *timely.Probe { return hops(c.Distinct()).Probe() }, probed(ranks)},
		"KCore and LCC":       {probed(graph.KCore[int]), probed(graph.LocalClustering[int])},
		"KCore and Triangles": {probed(graph.KCore[int]), probed(graph.Triangles[int])},
		"CDLP and LCC":        {probed(communities), probed(graph.LocalClustering[int])},
	} {
		_, first := costs(t, pair[0], load)
		_, second := costs(t, pair[1], load)
		_, both := costs(t, func(c edges) *timely.Probe {
			pair[0](c)
			return pair[1](c)
		}, load)
		if saved := first + second - both; saved < 2*len(load) {
			t.Errorf("%s: sharing saves %d bytes for %d edges", name, saved, len(load))
		}
	}
}

func TestAComponentCanBeReadAsABitmap(t *testing.T) {
	table, labels := differential.NewTable[edge]("edges"), differential.NewView[differential.Pair[int, int]]("labels")
	build := func(s *timely.Scope) { labels.Show(graph.WCC(table.In(s))) }
	err := differential.Run(t.Context(), timely.Config{Workers: 2}, build, func(flow *differential.Flow) error {
		tx := flow.Begin()
		for _, e := range []edge{{Src: 1, Dst: 1 << 30}, {Src: 5, Dst: 1}, {Src: 2, Dst: 3}} {
			table.Insert(tx, e)
		}
		return tx.Commit(t.Context())
	})
	if got := graph.Component(labels.Now(), 5).ToArray(); err != nil || !slices.Equal(got, []uint64{1, 5, 1 << 30}) {
		t.Errorf("got %v, %v", got, err)
	}
	if got := graph.Component(labels.Now(), 4); !got.IsEmpty() {
		t.Errorf("a vertex that is not there has the component %v", got)
	}
}

func TestOneLongRouteCostsInProportionToItsLength(t *testing.T) {
	cost := func(length int) (work, bytes int) {
		chain := map[edge]int64{}
		for v := range length {
			chain[edge{Src: v + 1, Dst: v + 2}] = 1
		}
		works, bytes := costs(t, func(c edges) *timely.Probe {
			return graph.Routes(graph.BFSTree(c, sourcesOf(c)), differential.Constant(c.Scope(), length+1)).Probe()
		}, chain)
		return works[0], bytes
	}
	work, bytes := cost(300)
	if moreWork, moreBytes := cost(3000); moreWork > 20*work || moreBytes > 20*bytes {
		t.Errorf("ten times the hops take %d work and %d bytes, against %d and %d", moreWork, moreBytes, work, bytes)
	}
}
