package report

import (
	"fmt"
	"slices"

	"github.com/gyre-dataflow/gyre/bench/internal/stats"
	"github.com/gyre-dataflow/gyre/bench/internal/workload"
)

// A target is a bound on a ratio, or on each of several.
type target struct {
	measure string
	bound   float64
	atMost  bool
	figures []float64
}

// targetTable lists the project's goals that the run has figures for. They are for the standard inputs alone.
func (run Run) targetTable() table {
	t := table{{"measure", "target", "measured", "met"}}
	if e := run[0].Environment; e.Scale != 1 || e.Graph != "" {
		return t
	}
	for _, goal := range run.targets() {
		if len(goal.figures) == 0 {
			continue
		}
		worst, relation := slices.Min(goal.figures), "at least"
		if goal.atMost {
			worst, relation = slices.Max(goal.figures), "at most"
		}
		verdict := "yes"
		if goal.atMost && worst > goal.bound || !goal.atMost && worst < goal.bound {
			verdict = "no"
		}
		t = append(t, []string{goal.measure, fmt.Sprint(relation, " ", goal.bound), formatRatio(worst), verdict})
	}
	return t
}

func (run Run) targets() []target {
	headline := run.contests(isHeadline)
	of := func(name string) []contest { return run.contests(func(c contest) bool { return c.Workload == name }) }
	latency := func(p float64) []float64 {
		return medians(of("bfs-latency"), func(c contest) []float64 { return ratios(c.latency(p), c.rust.latency(p)) })
	}
	growth := func(figure func(*Record) []float64) []float64 {
		return medians(of("bfs-size-10"), func(c contest) []float64 {
			return ratios(figure(c.Record), figure(run.find("bfs-size-1", workload.Gyre, c.Workers)))
		})
	}
	onOne := func(c contest) *Record { return run.find(c.Workload, workload.Gyre, 1) }
	underBaseline := func(c contest) []float64 { return ratios(c.Baselines, c.Seconds) }
	mean := fmt.Sprint("geometric mean of ", len(headline))
	goals := []target{
		{"speed-up, " + mean, 1.5, false, geometricMean(medians(headline, contest.speedup))},
		{"speed-up, slowest workload", 0.9, false, medians(headline, contest.speedup)},
		{"p50 of `bfs-latency`, over Rust's", 1, true, latency(50)},
		{"p99 of `bfs-latency`, over Rust's", 1, true, latency(99)},
		{"peak memory over Rust's, " + mean, 1, true, geometricMean(medians(headline, contest.memoryRatio))},
		{"peak memory over Rust's, worst workload", 1.5, true, medians(headline, contest.memoryRatio)},
		{"`bfs-load` on 1 worker, over plain", 3.5, true, medians(of("bfs-load"), func(c contest) []float64 { return ratios(onOne(c).times(), c.plain.times()) })},
		{"`bfs-load` on ten times the input, time", 16, true, growth((*Record).times)},
		{"`bfs-load` on ten times the input, memory", 11, true, growth((*Record).memory)},
		{"throughput with checkpoints, over that without", 0.85, false, medians(of(workload.Checkpoints), underBaseline)},
		{"recomputing `scc`, over recovering it", 3, false, medians(of(workload.Recovery), underBaseline)},
		{"recovery after ten times the history", 1.1, true, medians(of(workload.LongHistory), contest.overBaseline)},
		{"a rebuild, over a fresh load", 1.3, true, medians(of(workload.Rebuild), contest.overBaseline)},
		{"a rebuild, over a resume with a stated version", 5, false, medians(of(workload.Resume), underBaseline)},
		{"a rebuild after ten times the history", 1.1, true, medians(of(workload.LongRebuild), contest.overBaseline)},
		{"a commit beside 1,000 idle dataflows, over one alone", 2, true, medians(of(workload.IdleDataflows), contest.overBaseline)},
		{"a small change through a table and a view, over one through an input", 1.25, true, medians(of(workload.OneRow), contest.overBaseline)},
		{"time over the last release's, slowest workload", 1.1, true, medians(run.contests(hasRelease), contest.overRelease)},
	}
	for _, c := range run.contests(func(c contest) bool { return !c.Extra && !c.Plumbing && c.Size.TimeLoad && c.Workers == 2 }) {
		gain := medians([]contest{c}, func(c contest) []float64 { return ratios(onOne(c).times(), c.times()) })
		goals = append(goals, target{fmt.Sprintf("`%s`, 2 workers against 1", c.Workload), 1.6, false, gain})
	}
	return goals
}

func geometricMean(xs []float64) []float64 {
	if len(xs) == 0 {
		return nil
	}
	return []float64{stats.GeometricMean(xs)}
}
