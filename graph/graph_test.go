package graph_test

import (
	"iter"
	"maps"
	"math/rand/v2"
	"sync"
	"testing"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/graph"
	"github.com/gyre-dataflow/gyre/internal/testkit/effort"
	"github.com/gyre-dataflow/gyre/timely"
)

type (
	edge  = graph.Edge[int]
	edges = *differential.Collection[edge]
)

// history is a changing graph: at time t it has sequence[t*step:][:size].
type history struct {
	sequence          []edge
	size, step, times int
}

func randomHistory(r *rand.Rand, vertices, size, step, times int) history {
	h := history{size: size, step: step, times: times}
	for range size + step*times {
		h.sequence = append(h.sequence, edge{Src: r.IntN(vertices), Dst: r.IntN(vertices)})
	}
	return h
}

func (h history) at(t int) []edge { return h.sequence[t*h.step:][:h.size] }

// feed makes this worker's share of the changes, and waits for every pace-th time.
func (h history) feed(w *timely.Worker, in *differential.Input[edge], probe *timely.Probe, pace int) error {
	for t, added, removed := 0, w.Index(), w.Index(); t < h.times; t++ {
		for ; added < h.size+t*h.step; added += w.Peers() {
			in.Insert(h.sequence[added])
		}
		for ; removed < t*h.step; removed += w.Peers() {
			in.Remove(h.sequence[removed])
		}
		if in.AdvanceTo(timely.Time{uint64(t + 1)}); t%pace == 0 {
			if err := w.Await(probe, timely.Time{uint64(t)}); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkAgainst compares an algorithm with recomputation at every time of random histories.
func checkAgainst[V comparable](t *testing.T, recompute func([]edge) map[int]V, algorithm func(edges) *differential.Collection[differential.Pair[int, V]]) {
	t.Helper()
	checkSmall(t, recompute, algorithm)
	// Enough for several pages, and for merges that take many steps.
	h := randomHistory(rand.New(rand.NewPCG(0, 0)), 2000, 5000, 300, max(2, scaled(10)))
	checkHistory(t, h, changesOf(t, h, timely.Config{Workers: 2}, 3, algorithm), recompute, 0)
}

// checkSmall is [checkAgainst] on graphs of at most 30 vertices.
func checkSmall[V comparable](t *testing.T, recompute func([]edge) map[int]V, algorithm func(edges) *differential.Collection[differential.Pair[int, V]]) {
	t.Helper()
	for seed := range uint64(max(4, scaled(12))) {
		r := rand.New(rand.NewPCG(seed, 0))
		h := randomHistory(r, 10+r.IntN(20), 15+r.IntN(40), 1+r.IntN(3), 40)
		config := timely.Config{Workers: []int{1, 2, 3, 8}[seed%4]}
		checkHistory(t, h, changesOf(t, h, config, []int{1, 7, 100}[seed%3], algorithm), recompute, seed)
	}
}

// scaled cuts a size down in a quick build.
func scaled(n int) int { return effort.Pick(n/10, n) }

func checkHistory[V comparable](t *testing.T, h history, changes [][]differential.Update[differential.Pair[int, V]], recompute func([]edge) map[int]V, seed uint64) {
	t.Helper()
	for time, got := range contentsByTime(changes) {
		want := map[differential.Pair[int, V]]int64{}
		for vertex, value := range recompute(h.at(time)) {
			want[differential.Pair[int, V]{Key: vertex, Val: value}] = 1
		}
		if !maps.Equal(got, want) {
			t.Fatalf("seed %d, time %d:\ngot  %v\nwant %v", seed, time, got, want)
		}
	}
}

// contentsByTime yields what the changes add up to at each time.
func contentsByTime[T comparable](changes [][]differential.Update[T]) iter.Seq2[int, map[T]int64] {
	return func(yield func(int, map[T]int64) bool) {
		contents := map[T]int64{}
		for time, updates := range changes {
			for _, u := range updates {
				contents[u.Record] += u.Diff
			}
			if maps.DeleteFunc(contents, func(_ T, n int64) bool { return n == 0 }); !yield(time, contents) {
				return
			}
		}
	}
}

// changesOf returns an algorithm's updates, by time.
func changesOf[T any](t *testing.T, h history, config timely.Config, pace int, algorithm func(edges) *differential.Collection[T]) [][]differential.Update[T] {
	t.Helper()
	var mu sync.Mutex
	changes := make([][]differential.Update[T], h.times)
	err := timely.Run(t.Context(), config, func(w *timely.Worker) error {
		var in *differential.Input[edge]
		var probe *timely.Probe
		w.Dataflow(func(s *timely.Scope) {
			in = differential.NewInput[edge](s)
			probe = algorithm(in.Collection()).Inspect(func(u differential.Update[T]) {
				mu.Lock()
				defer mu.Unlock()
				changes[u.Time.Epoch()] = append(changes[u.Time.Epoch()], u)
			}).Probe()
		})
		return h.feed(w, in, probe, pace)
	})
	if err != nil {
		t.Fatal(err)
	}
	return changes
}
