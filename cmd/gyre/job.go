package main

import (
	"context"
	"errors"
	"time"

	"github.com/gyre-dataflow/gyre/cluster"
	"github.com/gyre-dataflow/gyre/timely"
)

// A job runs an algorithm from its first input to its last.
type job[V comparable] struct {
	algorithm algorithm[V]
	options   options

	// Only the first process has the rest.
	out     *output
	loader  *loader
	printer *printer[V]
	summary summary[V]
	ends    *dataflow
}

func runJob[V comparable](ctx context.Context, plan *cluster.Plan, a algorithm[V], o options, c console) error {
	j := &job[V]{algorithm: a, options: o}
	run := func(ctx context.Context, config timely.Config) error { return timely.Run(ctx, config, j.work) }
	if plan.Process() > 0 {
		return plan.Run(ctx, run)
	}
	return j.lead(ctx, c, func() error { return plan.Run(ctx, run) })
}

// lead does all that only the first process does, around the run.
func (j *job[V]) lead(ctx context.Context, c console, run func() error) error {
	a, o := j.algorithm, j.options
	start := time.Now()
	for _, path := range o.inputs() {
		if err := checkExists(path); err != nil {
			return err
		}
	}
	out, err := openOutput(ctx, o.output, o.changes, c)
	if err != nil {
		return err
	}
	defer out.abandon()
	bar := startProgress(c, o.quiet)
	defer bar.stop()

	j.loader, j.printer = &loader{options: o, console: c, progress: bar}, newPrinter(bar.stopBefore(out), a, o)
	j.out, j.summary = out, summary[V]{a.headline, tally[row[V]]{}}
	if err := run(); err != nil {
		return err
	}
	if err := out.commit(); err != nil {
		return err
	}
	bar.stop()
	c.warn(errors.Join(j.loader.doubts...))
	c.warn(unmatchedWarning(inputName(o.updates), j.ends.unmatched))
	if !o.quiet {
		c.say(j.summary.line(j.ends.size, time.Since(start)))
	}
	return nil
}

func (j *job[V]) work(w *timely.Worker) error {
	ends := newDataflow(w, j.algorithm, j.options, j.hear)
	if w.Index() != leader {
		return nil
	}
	j.ends = ends
	j.out.ctx = w.Context() // A reader that has stalled must not hide the run's failure.
	for _, source := range j.options.sources {
		ends.sources.Insert(source)
	}
	ends.sources.Close()
	f := startFeed(w, j.loader.load)
	defer f.stop()
	d := driver{dataflow: ends, worker: w, timing: j.options.timing, complete: j.printer.printBefore}
	return d.run(f)
}

func (j *job[V]) hear(r result[V]) {
	j.printer.hold(&r)
	if !j.options.quiet {
		j.summary.record(&r)
	}
}
