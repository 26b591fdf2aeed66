//go:build full && unix

package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAWrongAnswerFailsTheRun(t *testing.T) {
	python := filepath.Join(t.TempDir(), "python")
	if err := os.WriteFile(python, []byte("#!/bin/sh\necho 0 1 > answer\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	err := plan{vertices: 64, edges: 300, runs: 1, python: python}.print(t.Context(), new(strings.Builder))
	if err == nil || !strings.Contains(err.Error(), "bfs on integers: the answers of gyre and SciPy differ") {
		t.Errorf("got %v", err)
	}
}

func TestTheTableHasMediansOfRatios(t *testing.T) {
	of := func(samples ...float64) result { return result{samples, samples, []float64{3 << 20}} }
	integers, text := []result{of(1, 2, 9), of(4, 8, 9)}, []result{of(3, 3, 9), of(6, 6, 6)}
	got := table([]contender{{name: "gyre"}, {name: "peer"}}, [][]result{integers, text, integers, text})
	want := "| `wcc` | text | 3.00 s, 3.00 s, 3 MiB | 1.50, 1.50, 1.00 | 0.50, 0.50, 1.00 |\n"
	if !strings.HasSuffix(got, want) {
		t.Errorf("got\n%swant it to end with\n%s", got, want)
	}
}
