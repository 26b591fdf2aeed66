package report

import (
	"slices"

	"github.com/gyre-dataflow/gyre/bench/internal/stats"
	"github.com/gyre-dataflow/gyre/bench/internal/workload"
)

// contest is one of Gyre's records, and its rivals', which may be nil.
type contest struct {
	*Record
	release, rust, plain *Record
}

// contests returns those that keep accepts.
func (run Run) contests(keep func(contest) bool) (all []contest) {
	for _, r := range run {
		c := contest{r, run.find(r.Workload, workload.Release, r.Workers), run.find(r.Workload, workload.Rust, r.Workers), run.find(r.Workload, workload.Plain, 1)}
		if r.Engine == workload.Gyre && keep(c) {
			all = append(all, c)
		}
	}
	return all
}

func isHeadline(c contest) bool { return !c.Extra && c.rust != nil }

func (run Run) find(name string, e workload.Engine, workers int) *Record {
	i := slices.IndexFunc(run, func(r *Record) bool { return r.Workload == name && r.Engine == e && r.Workers == workers })
	if i < 0 {
		return nil
	}
	return run[i]
}

// These return nothing for a nil record, and ratios are of paired repeats.

func (r *Record) times() []float64 {
	if r == nil {
		return nil
	}
	return r.Seconds
}

func (r *Record) memory() []float64 {
	if r == nil || r.PeakRSS == 0 {
		return nil
	}
	return []float64{float64(r.PeakRSS)}
}

func ratios(numerators, denominators []float64) []float64 {
	n := min(len(numerators), len(denominators))
	return stats.PairedRatios(numerators[:n], denominators[:n])
}

func (c contest) speedup() []float64      { return ratios(c.rust.times(), c.times()) }
func (c contest) overBaseline() []float64 { return ratios(c.Seconds, c.Baselines) }
func (c contest) overRelease() []float64  { return ratios(c.times(), c.release.times()) }
func (c contest) memoryRatio() []float64  { return ratios(c.memory(), c.rust.memory()) }

// medians returns the median of a figure in each contest that has it.
func medians(contests []contest, figure func(contest) []float64) (all []float64) {
	for _, c := range contests {
		if samples := figure(c); len(samples) > 0 {
			all = append(all, stats.Median(samples))
		}
	}
	return all
}
