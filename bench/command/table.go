package main

import (
	"fmt"
	"strings"

	"github.com/gyre-dataflow/gyre/bench/internal/stats"
)

// table has the first contender's medians, and the medians of its ratios to the others in the same turn. Below 1 it is the better.
func table(contenders []contender, results [][]result) string {
	heads := []string{"algorithm", "names", "elapsed, processor time, peak memory", "÷ the same on integers"}
	for _, c := range contenders[1:] {
		heads = append(heads, "÷ "+c.name)
	}
	rows := []string{row(heads), strings.Repeat("|---", len(heads)) + "|\n"}
	for i, t := range tasks {
		own := results[i][0]
		medians := fmt.Sprintf("%.2f s, %.2f s, %.0f MiB", stats.Median(own.elapsed), stats.Median(own.processor), stats.Median(own.peak)/(1<<20))
		cells := []string{"`" + t.algorithm + "`", t.names, medians, ""}
		if t.prefix != "" {
			cells[3] = ratios(own, results[i-1][0])
		}
		for _, other := range results[i][1:] {
			cells = append(cells, ratios(own, other))
		}
		rows = append(rows, row(cells))
	}
	return strings.Join(rows, "")
}

func row(cells []string) string { return "| " + strings.Join(cells, " | ") + " |\n" }

func ratios(a, b result) string {
	return fmt.Sprintf("%.2f, %.2f, %.2f", medianRatio(a.elapsed, b.elapsed), medianRatio(a.processor, b.processor), medianRatio(a.peak, b.peak))
}

func medianRatio(x, y []float64) float64 { return stats.Median(stats.PairedRatios(x, y)) }
