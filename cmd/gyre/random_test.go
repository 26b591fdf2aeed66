package main

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gyre-dataflow/gyre/graph/graphio"
)

var workerCounts = []string{"1", "2", "3", "8"}

// A history is a random graph with random updates, and the edges present at each time.
type history struct {
	graph, updates string
	edgesAt        [][]graphio.Edge
}

// randomVertex mixes integers of both signs with text.
func randomVertex(rng *rand.Rand) vertex {
	n := rng.Int64N(24) - 4
	if n%4 == 3 {
		return vertex{IsText: true, Text: fmt.Sprint("0", n)}
	}
	return vertex{Number: n}
}

func randomHistory(seed uint64, times int, undirected bool) history {
	rng := rand.New(rand.NewPCG(seed, 0))
	var graph, updates strings.Builder
	var added []graphio.Edge // additions not yet removed
	counts := edgeCounts{undirected: undirected, of: map[graphio.Edge]int{}}
	for range 25 {
		e := graphio.Edge{Src: randomVertex(rng), Dst: randomVertex(rng)}
		fmt.Fprintln(&graph, e.Src, e.Dst)
		added, counts.of[counts.key(e)] = append(added, e), 1
	}
	var edgesAt [][]graphio.Edge
	for time := range times {
		for range rng.IntN(8) {
			e, diff := graphio.Edge{Src: randomVertex(rng), Dst: randomVertex(rng)}, +1
			switch i := rng.IntN(50); {
			case i < len(added):
				e, diff = added[i], -1
				added = append(added[:i], added[i+1:]...)
			case i == 49: // Most likely not there.
				diff = -1
			default:
				added = append(added, e)
			}
			fmt.Fprintln(&updates, time, diff, e.Src, e.Dst)
			counts.of[counts.key(e)] += diff
		}
		edgesAt = append(edgesAt, counts.present())
	}
	return history{graph.String(), updates.String(), edgesAt}
}

type edgeCounts struct {
	undirected bool
	of         map[graphio.Edge]int
}

func (c edgeCounts) key(e graphio.Edge) graphio.Edge {
	if c.undirected && e.Src.String() < e.Dst.String() {
		return graphio.Edge{Src: e.Dst, Dst: e.Src}
	}
	return e
}

func (c edgeCounts) present() (edges []graphio.Edge) {
	for e, n := range c.of {
		if n > 0 {
			edges = append(edges, e)
		}
	}
	return edges
}

// recompute returns what --changes should print, and the last answer.
func (h history) recompute(solve func([]graphio.Edge) values) (changes, last string) {
	var before values
	for time, edges := range h.edgesAt {
		after := solve(edges)
		changes += changeRows(time, before, after)
		before = after
	}
	return changes, before.rows()
}

func TestChangesEqualRecomputation(t *testing.T) {
	for seed, times := range fewer(2, 1, 30, 30, 341) { // The longest spans two batches.
		undirected := seed%2 == 1
		h := randomHistory(uint64(seed), times, undirected)
		inDirectoryWith(t, map[string]string{"g": h.graph, "u": h.updates})
		for algorithm, solve := range map[string]func([]graphio.Edge) values{
			"wcc": sequentialWCC,
			"bfs --source 0 --source 03": func(edges []graphio.Edge) values {
				return sequentialBFS(neighbours(edges, undirected), vertex{}, vertex{IsText: true, Text: "03"})
			},
		} {
			command := algorithm + " g --updates u --undirected=" + strconv.FormatBool(undirected)
			changes, last := h.recompute(solve)
			requireOnAnyWorkers(t, seed, command+" --changes", changes)
			requireOnAnyWorkers(t, seed, command, last)
		}
	}
}

// Package graph checks each algorithm against a reference. This checks that the command gives each the
// right graph at every time.
func TestEveryAlgorithmFollowsItsUpdates(t *testing.T) {
	for seed, algorithm := range fewer(1, "sssp --source 0", "scc", "pagerank --iterations 3", "cdlp", "lcc", "triangles", "kcore") {
		for _, undirected := range []bool{false, true} {
			h := randomHistory(uint64(seed), 6, undirected)
			inDirectoryWith(t, map[string]string{"g": h.graph, "u": h.updates, "v": "0\nalone\n"})
			command := algorithm + " --vertices v"
			changes, _ := h.recompute(func(edges []graphio.Edge) values { return answerOf(t, command, neighbours(edges, undirected)) })
			requireOnAnyWorkers(t, seed, command+" g --updates u --changes --undirected="+strconv.FormatBool(undirected), changes)
		}
	}
}

// answerOf runs a command on a directed graph that does not change.
func answerOf(t *testing.T, command string, next map[vertex][]vertex) values {
	t.Helper()
	var graph strings.Builder
	for src, dsts := range next {
		for _, dst := range dsts {
			fmt.Fprintln(&graph, src, dst)
		}
	}
	return parseValues(t, gyre(t, graph.String(), strings.Fields(command+" -w 1 -")...).out)
}

func requireOnAnyWorkers(t *testing.T, seed int, command, want string) {
	t.Helper()
	warnings := map[string]bool{}
	for _, workers := range workerCounts {
		got, summary := summarised(t, "", strings.Fields(command+" -w "+workers)...)
		if got.status != exitDone || got.out != want {
			t.Fatalf("seed %d: gyre %s -w %s: status %d, %s (-want +got):\n%s", seed, command, workers, got.status, got.err, cmp.Diff(want, got.out))
		}
		warnings[got.err+summary] = true
	}
	if len(warnings) > 1 {
		t.Errorf("seed %d: gyre %s: the warning or the summary depends on the workers: %v", seed, command, warnings)
	}
}
