package main

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/graph"
	"github.com/gyre-dataflow/gyre/timely"
	"github.com/gyre-dataflow/gyre/timely/timelytest"
)

type (
	edge     = graph.Edge[int]
	coloured = differential.Pair[int, int]
)

const vertices, epochs = 8, 12

func TestColourUnderManySchedules(t *testing.T) {
	for seed := range uint64(50) {
		graphs := randomGraphs(seed)
		var output []differential.Update[coloured] // One worker runs at a time, so they can share it.
		err := timelytest.Run(t.Context(), timelytest.Config{Peers: 3, Processes: 2, Seed: seed}, func(w *timely.Worker) error {
			var probe *timely.Probe
			w.Dataflow(func(s *timely.Scope) {
				edges := differential.NewInput[edge](s)
				probe = colour(edges.Collection()).Inspect(func(u differential.Update[coloured]) { output = append(output, u) }).Probe()
				for epoch := w.Index(); epoch < epochs; epoch += w.Peers() { // Each worker feeds its share.
					for _, e := range graphs[epoch] {
						edges.UpdateAt(e, timely.Time{uint64(epoch)}, +1)
						edges.UpdateAt(e, timely.Time{uint64(epoch + 1)}, -1)
					}
				}
				edges.Close()
			})
			for epoch := range uint64(epochs) {
				if err := w.Await(probe, timely.Time{epoch}); err != nil {
					return err
				}
				if got, want := asOf(output, epoch), greedy(graphs[epoch]); !maps.Equal(got, want) {
					return fmt.Errorf("epoch %d: got %v, want %v", epoch, got, want)
				}
			}
			return nil
		})
		if err != nil {
			t.Fatal(err) // It names the seed.
		}
	}
}

// randomGraphs returns one for each epoch. Each has most of the edges of the one before.
func randomGraphs(seed uint64) (graphs [][]edge) {
	const size = 10
	random, edges := rand.New(rand.NewPCG(seed, 0)), make([]edge, size+epochs)
	for i := range edges {
		edges[i] = edge{Src: random.IntN(vertices), Dst: random.IntN(vertices)}
	}
	for epoch := range epochs {
		graphs = append(graphs, edges[epoch:][:size])
	}
	return graphs
}

func asOf(updates []differential.Update[coloured], epoch uint64) map[coloured]int64 {
	counts := map[coloured]int64{}
	for _, u := range updates {
		if u.Time.Epoch() <= epoch {
			counts[u.Record] += u.Diff
		}
	}
	maps.DeleteFunc(counts, func(_ coloured, count int64) bool { return count == 0 })
	return counts
}

// greedy is the oracle. It colours the vertices in order.
func greedy(edges []edge) map[coloured]int64 {
	colours, result := make([]int, vertices), map[coloured]int64{}
	for v := range vertices {
		var taken []int
		for _, e := range edges {
			if e.Src == v || e.Dst == v {
				taken = append(taken, colours[e.Src+e.Dst-v])
			}
		}
		for c := 1; len(taken) > 0 && colours[v] == 0; c++ {
			if !slices.Contains(taken, c) {
				colours[v], result[coloured{Key: v, Val: c}] = c, 1
			}
		}
	}
	return result
}
