package report

import (
	"fmt"
	"strconv"

	"github.com/gyre-dataflow/gyre/bench/internal/stats"
	"github.com/gyre-dataflow/gyre/bench/internal/workload"
)

// Summary returns tables for a terminal. Each figure is a median over the repeats; the
// least and the greatest follow in brackets.
func (run Run) Summary() string {
	text := run.measurementTable().String()
	if compared := comparisonTable(run.contests(func(c contest) bool { return c.rust != nil })); len(compared) > 1 {
		text += "\n" + compared.String() + "\n" + run.headline() + "\n"
	}
	for _, t := range []table{run.streamTable(), run.baselineTable(), run.releaseTable()} {
		if len(t) > 1 {
			text += "\n" + t.String()
		}
	}
	return text
}

func (run Run) measurementTable() table {
	t := table{{"workload", "engine", "workers", "timed", "time", "p50", "p99", "peak RSS", "checksum", "answer"}}
	for _, r := range run {
		history := absent
		if r.Engine.Incremental() {
			history = r.History.String()
		}
		t = append(t, []string{
			r.Workload, string(r.Engine), strconv.Itoa(r.Workers), timedPart(r), formatSpread(r.Seconds, formatSeconds),
			formatMedian(r.latency(50), formatSeconds), formatMedian(r.latency(99), formatSeconds),
			formatMedian(r.memory(), formatBytes), history, r.Answer.String(),
		})
	}
	return t
}

// timedPart says what a record's time covers, lest one recomputation be taken for the cost of a whole update workload.
func timedPart(r *Record) string {
	switch {
	case r.Size.Rounds == 0:
		return "load"
	case !r.Engine.Incremental():
		return "1 recomputation"
	case r.Recovers:
		return "1 recovery"
	case r.Size.TimeLoad:
		return fmt.Sprintf("load, %d rounds", r.Size.Rounds)
	}
	return fmt.Sprintf("%d rounds", r.Size.Rounds)
}

func comparisonTable(contests []contest) table {
	t := table{{"workload", "workers", "Gyre", "Rust", "speed-up", "Gyre's memory", "Rust's memory", "one plain recomputation"}}
	for _, c := range contests {
		t = append(t, []string{
			c.Workload, strconv.Itoa(c.Workers), formatMedian(c.times(), formatSeconds), formatMedian(c.rust.times(), formatSeconds),
			formatSpread(c.speedup(), formatRatio), formatMedian(c.memory(), formatBytes), formatMedian(c.rust.memory(), formatBytes),
			formatMedian(c.plain.times(), formatSeconds),
		})
	}
	return t
}

func (run Run) headline() string {
	all := medians(run.contests(isHeadline), contest.speedup)
	if len(all) == 0 {
		return "No workload of the headline was compared with Rust."
	}
	text := fmt.Sprintf("The geometric mean of %d speed-ups over Rust is %s", len(all), formatRatio(stats.GeometricMean(all)))
	if most := medians(run.contests(func(c contest) bool { return isHeadline(c) && !c.Plumbing }), contest.speedup); len(most) > 0 && len(most) < len(all) {
		text += ", and without the barrier and the exchanges " + formatRatio(stats.GeometricMean(most))
	}
	return text + "."
}

func (run Run) latencyTable() table {
	t := table{{"workload", "engine", "workers", "p50", "p90", "p99", "p99.9"}}
	for _, r := range run {
		if len(r.Latencies) > 0 {
			row := []string{r.Workload, string(r.Engine), strconv.Itoa(r.Workers)}
			for _, p := range []float64{50, 90, 99, 99.9} {
				row = append(row, formatMedian(r.latency(p), formatSeconds))
			}
			t = append(t, row)
		}
	}
	return t
}

func (run Run) streamTable() table {
	t := table{{"workload", "workers", "disorder", "time", "million events a second on each core", "memory", "one plain recomputation"}}
	for _, c := range run.contests(isStream) {
		var rates []float64
		for _, seconds := range c.times() {
			rates = append(rates, float64(c.Size.Events)/seconds/float64(c.Workers)/1e6)
		}
		t = append(t, []string{
			c.Workload, strconv.Itoa(c.Workers), fmt.Sprint(c.Size.Disorder, " ms"), formatMedian(c.times(), formatSeconds),
			formatSpread(rates, formatRatio), formatMedian(c.memory(), formatBytes), formatMedian(c.plain.times(), formatSeconds),
		})
	}
	return t
}

func (run Run) baselineTable() table {
	t := table{{"workload", "workers", "time", "baseline", "its time", "time over the baseline's"}}
	for _, c := range run.contests(hasBaseline) {
		t = append(t, []string{
			c.Workload, strconv.Itoa(c.Workers), formatMedian(c.times(), formatSeconds), c.Against,
			formatMedian(c.Baselines, formatSeconds), formatSpread(c.overBaseline(), formatRatio),
		})
	}
	return t
}

func (run Run) releaseTable() table {
	t := table{{"workload", "workers", "the release's time", "time over the release's", "memory over the release's"}}
	for _, c := range run.contests(hasRelease) {
		t = append(t, []string{
			c.Workload, strconv.Itoa(c.Workers), formatMedian(c.release.times(), formatSeconds), formatSpread(c.overRelease(), formatRatio),
			formatMedian(ratios(c.memory(), c.release.memory()), formatRatio),
		})
	}
	return t
}

func hasRelease(c contest) bool { return c.release != nil }

func hasBaseline(c contest) bool { return c.Against != "" }

func isStream(c contest) bool { return c.Size.Events > 0 }

func (run Run) workloadTable() table {
	t := table{{"workload", "what is done, at scale 1", "vertices in this run", "edges"}}
	for i, r := range run {
		if i == 0 || run[i-1].Workload != r.Workload {
			size := r.Size
			if r.Plumbing {
				size = workload.Size{}
			}
			t = append(t, []string{r.Workload, r.About, formatCount(size.Vertices), formatCount(size.Edges)})
		}
	}
	return t
}
