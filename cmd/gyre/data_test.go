package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/gyre-dataflow/gyre/graph/graphio"
	"github.com/gyre-dataflow/gyre/internal/testkit/effort"
)

func dataFile(t *testing.T, name string) string {
	t.Helper()
	directory := os.Getenv("GYRE_TESTDATA")
	effort.NeedsFull(t, "the public data sets are slow")
	if directory == "" {
		t.Skip("set GYRE_TESTDATA to a directory of the public data sets")
	}
	return filepath.Join(directory, name)
}

// The figures were computed with NetworkX, and agree with those that SNAP, SuiteSparse and KONECT publish.
func TestFiguresOfPublicGraphs(t *testing.T) {
	const unknown = 0
	type figures struct{ vertices, weak, largestWeak, strong, largestStrong, triangles, highestCore int }
	for name, want := range map[string]figures{
		"graphs/wiki-Vote.txt":                 {7115, 24, 7066, 5816, 1300, 608389, 53},
		"graphs/ca-GrQc.txt":                   {5242, 355, 4158, unknown, unknown, 48260, 43},
		"graphs/facebook_combined.txt":         {4039, 1, 4039, unknown, unknown, 1612010, 115},
		"graphs/CollegeMsg.txt":                {1899, 4, 1893, 601, 1294, 14319, 20},
		"graphs/rome99.gr":                     {3353, 1, 3353, 1, 3353, 132, 2},
		"formats/karate.mtx":                   {34, 1, 34, unknown, unknown, 45, 4},
		"formats/west0067.mtx":                 {67, 1, 67, 1, 67, 120, 6},
		"formats/Ragusa16.mtx":                 {24, 1, 24, 10, 15, 45, 5},
		"formats/minimo.gr":                    {6, 1, 6, 6, 1, 0, 2},
		"formats/foodweb-baydry.konect":        {128, 1, 128, 26, 103, 8715, 24},
		"formats/out.subelj_euroroad_euroroad": {1174, 26, 1039, unknown, unknown, 32, 2},
		"formats/got-edges.csv":                {107, 1, 107, unknown, unknown, 469, 7},
		"formats/quaker-edges.csv":             {96, 1, 96, unknown, unknown, 59, 3},
		"formats/hartford_drug.edgelist":       {212, 9, 193, 138, 27, 35, 3},
		"formats/power.graph":                  {4941, 1, 4941, unknown, unknown, 651, 5},
		"formats/lesmis.graph":                 {77, 1, 77, unknown, unknown, 467, 9},
	} {
		path := dataFile(t, name)
		var got figures
		labels := column(t, "wcc", path)
		got.vertices = len(labels)
		if got.weak, got.largestWeak = groupSizes(labels); want.strong != unknown {
			got.strong, got.largestStrong = groupSizes(column(t, "scc", path))
		}
		_, corners := greatestAndSum(t, column(t, "triangles", path))
		got.triangles = corners / 3
		got.highestCore, _ = greatestAndSum(t, column(t, "kcore", path))
		if got != want {
			t.Errorf("%s: got %+v, want %+v", name, got, want)
		}
	}
}

func TestPathsInRome(t *testing.T) {
	for algorithm, want := range map[string][3]int{"sssp": {3353, 69102, 116006476}, "bfs": {3353, 47, 92781}} {
		lengths := column(t, algorithm, "--source", "1", dataFile(t, "graphs/rome99.gr"))
		if greatest, sum := greatestAndSum(t, lengths); [3]int{len(lengths), greatest, sum} != want {
			t.Errorf("%s: %d reached, greatest %d, sum %d; want %v", algorithm, len(lengths), greatest, sum, want)
		}
	}
}

// column returns the values that a command prints, which must be all that it says.
func column(t *testing.T, args ...string) (values []string) {
	t.Helper()
	got := gyre(t, "", args...)
	if got.status != exitDone || got.err != "" {
		t.Fatalf("gyre %v: status %d, %s", args, got.status, got.err)
	}
	for row := range strings.Lines(got.out) {
		_, value, _ := strings.Cut(strings.TrimSpace(row), "\t")
		values = append(values, value)
	}
	return values
}

func groupSizes(labels []string) (groups, largest int) {
	sizes := map[string]int{}
	for _, label := range labels {
		sizes[label]++
		largest = max(largest, sizes[label])
	}
	return len(sizes), largest
}

func greatestAndSum(t *testing.T, values []string) (greatest, sum int) {
	t.Helper()
	for _, value := range values {
		n, err := strconv.Atoi(value)
		must(t, err)
		greatest, sum = max(greatest, n), sum+n
	}
	return greatest, sum
}

func TestHopsInPublicGraphs(t *testing.T) {
	for _, name := range []string{"wiki-Vote.txt", "ca-GrQc.txt", "facebook_combined.txt", "CollegeMsg.txt"} {
		path := dataFile(t, "graphs/"+name)
		edges := scanIntegerEdges(t, path)
		source := edges[0].Src
		want := outcome{out: sequentialBFS(neighbours(edges, false), source).rows()}
		if got := gyre(t, "", "bfs", "--source", source.String(), path); got != want {
			t.Errorf("%s: status %d, %q, and the hops differ from a sequential search", name, got.status, got.err)
		}
	}
}

// scanIntegerEdges reads a file without the reader that is under test.
func scanIntegerEdges(t *testing.T, path string) (edges []graphio.Edge) {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for row := range strings.Lines(string(text)) {
		var e graphio.Edge
		if _, err := fmt.Sscan(row, &e.Src.Number, &e.Dst.Number); err == nil {
			edges = append(edges, e)
		}
	}
	return edges
}
