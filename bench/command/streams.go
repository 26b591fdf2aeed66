package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gyre-dataflow/gyre/bench/internal/stats"
)

// This file measures how the command's cost grows with the length of a stream, and with late updates.

// A stream is some updates to an empty graph, one at each time.
type stream struct {
	// about describes them, and write writes n.
	about string
	write func(w io.Writer, n int)
	n     int
	flags string
}

// churn keeps 1,000 edges alive, whose names are never used again.
func churn(w io.Writer, n int) {
	const live = 1000
	for i := range n / 2 {
		_, _ = fmt.Fprintf(w, "%d + v%d v%d\n", i, i, i/4) // The writer keeps its error.
		if old := i - live; old >= 0 {
			_, _ = fmt.Fprintf(w, "%d - v%d v%d\n", i, old, old/4)
		}
	}
}

// messages adds random edges among 200 vertices. A fifth of them come up to a delay late.
func messages(delay int) func(io.Writer, int) {
	type message struct{ arrival, time, src, dst int }
	return func(w io.Writer, n int) {
		edges, delays, all := rand.New(rand.NewPCG(1, 1)), rand.New(rand.NewPCG(1, 2)), make([]message, n)
		for t := range all {
			all[t] = message{t, t, edges.IntN(200), edges.IntN(200)}
			if delay > 0 && delays.IntN(5) == 0 {
				all[t].arrival += 1 + delays.IntN(delay)
			}
		}
		slices.SortStableFunc(all, func(a, b message) int { return cmp.Compare(a.arrival, b.arrival) })
		for _, m := range all {
			_, _ = fmt.Fprintln(w, m.time, "+", m.src, m.dst)
		}
	}
}

// Each of the growing streams is also run at ten times its length, and each of the late ones with its updates in order.
var (
	growing = []stream{
		{"1,000 live edges", churn, 300_000, "wcc"},
		{"1,000 live edges", churn, 300_000, "wcc --state kept"},
		{"1,000 live edges", churn, 30_000, "wcc --changes"},
		{"1,000 live edges", churn, 30_000, "wcc --changes --state kept"},
		{"in order", messages(0), 4000, "wcc --changes --window 100 --lateness 100"},
		{"in order", messages(0), 4000, "wcc --changes --window 100 --lateness 100000"},
		{"in order", messages(0), 4000, "wcc --changes --window 100 --lateness 100000 --state kept"},
		{"a fifth late by up to 50", messages(50), 1000, "wcc --changes --window 100 --lateness 100 --state kept"},
	}
	late = []stream{
		{"a fifth late by up to 10", messages(10), 4000, "wcc --changes --window 100 --lateness 100000"},
		{"a fifth late by up to 100", messages(100), 4000, "wcc --changes --window 100 --lateness 100000"},
		{"a fifth late by up to 1,000", messages(1000), 4000, "wcc --changes --window 100 --lateness 100000"},
	}
)

// streams returns a table for each kind.
func (p plan) streams(ctx context.Context) (string, error) {
	if _, err := run(ctx, "", p.build()); err != nil {
		return "", err
	}
	text := row([]string{"updates", "command", "elapsed, peak memory", "at ten times the updates", "÷ the first"}) + "|---|---|---|---|---|\n"
	for _, s := range growing {
		longer := s
		longer.n *= 10
		a, b, err := p.compare(ctx, s, longer)
		if err != nil {
			return "", err
		}
		growth := fmt.Sprintf("%.1f, %.1f", medianRatio(b.elapsed, a.elapsed), medianRatio(b.peak, a.peak))
		text += row([]string{fmt.Sprint(s.n, ", ", s.about), "`" + s.flags + "`", a.String(), b.String(), growth})
	}
	text += "\n" + row([]string{"updates", "command", "rows ÷ those in order", "time for a row ÷ that in order"}) + "|---|---|---|---|\n"
	for _, s := range late {
		inOrder := s
		inOrder.write = messages(0)
		a, b, err := p.compare(ctx, inOrder, s)
		if err != nil {
			return "", err
		}
		rows := float64(b.rows) / float64(a.rows)
		text += row([]string{fmt.Sprint(s.n, ", ", s.about), "`" + s.flags + "`", fmt.Sprintf("%.1f", rows), fmt.Sprintf("%.1f", medianRatio(b.elapsed, a.elapsed)/rows)})
	}
	return text, nil
}

// A streamResult also has the rows of output.
type streamResult struct {
	result
	rows int
}

func (r streamResult) String() string {
	return fmt.Sprintf("%.2f s, %.0f MiB", stats.Median(r.elapsed), stats.Median(r.peak)/(1<<20))
}

// compare runs two streams in turns.
func (p plan) compare(ctx context.Context, first, second stream) (a, b streamResult, err error) {
	for i := 0; i < p.runs && err == nil; i++ {
		err = errors.Join(p.follow(ctx, first, &a), p.follow(ctx, second, &b))
	}
	return a, b, err
}

func (p plan) follow(ctx context.Context, s stream, r *streamResult) error {
	updates, err := os.Create(filepath.Join(p.dir, "updates"))
	if err != nil {
		return err
	}
	w := bufio.NewWriter(updates)
	s.write(w, s.n)
	if err := errors.Join(w.Flush(), updates.Close(), os.RemoveAll(filepath.Join(p.dir, "kept")), os.WriteFile(filepath.Join(p.dir, "empty"), nil, 0o600)); err != nil {
		return err
	}
	if err := r.measure(ctx, p.dir, append([]string{p.gyre()}, strings.Fields(s.flags+" -w 1 -o answer --updates updates empty")...)); err != nil {
		return err
	}
	r.rows, err = countLines(filepath.Join(p.dir, "answer"))
	return err
}

// countLines keeps this process small, since the peak memory of a child starts at its parent's.
func countLines(path string) (n int, _ error) {
	file, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	lines := bufio.NewScanner(file)
	for lines.Scan() {
		n++
	}
	return n, errors.Join(lines.Err(), file.Close())
}
