package main

import (
	"context"
	"log"
	"os"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/gyre-dataflow/gyre/bench/internal/report"
	"github.com/gyre-dataflow/gyre/bench/internal/workload"
)

// showProgress makes each measurement move a bar on a terminal, or else log a line. It returns a way to wipe the bar.
// Nothing is drawn during a measurement.
func (h *harness) showProgress(workloads []workload.Workload) (wipe func()) {
	total, done, measure := 0, 0, h.measure
	for _, w := range workloads {
		total += len(h.jobs(w, workload.Size{})) * h.repeats(w)
	}
	onTerminal := term.IsTerminal(int(os.Stderr.Fd()))
	bar := progressbar.NewOptions(total, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetVisibility(onTerminal),
		progressbar.OptionShowCount(), progressbar.OptionSetPredictTime(false), progressbar.OptionSetWidth(20))
	h.measure = func(ctx context.Context, w workload.Workload, j workload.Job) (report.Measurement, error) {
		bar.Describe(j.String())
		m, err := measure(ctx, w, j)
		if done++; err == nil && !onTerminal {
			log.Printf("[%d/%d] %v: %.3f s", done, total, j, m.Seconds)
		}
		_ = bar.Set(done) // A display that fails is no reason to lose the run.
		return m, err
	}
	return func() { _ = bar.Clear() }
}
