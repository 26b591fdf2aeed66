package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/gyre-dataflow/gyre/cluster"
	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/durable"
	"github.com/gyre-dataflow/gyre/timely"
)

// A job runs an algorithm from its first input to its last.
type job[V comparable] struct {
	algorithm algorithm[V]
	options   options
	console   console

	// Only the first process has the rest.
	loader  *loader
	driver  *driver
	out     destination // nil until it is open
	printer *printer[V]
	summary summary[V]
}

func runJob[V comparable](ctx context.Context, plan *cluster.Plan, a algorithm[V], o options, c console) error {
	j := &job[V]{algorithm: a, options: o, console: c}
	run := func() error {
		return plan.Run(ctx, func(ctx context.Context, config timely.Config) error {
			config.Store, config.Listeners = o.store(a.name, c), o.listeners(c)
			return inCommandsTerms(timely.Run(ctx, config, j.work))
		})
	}
	if plan.Process() > 0 {
		return run()
	}
	return j.lead(run)
}

// lead does all that only the first process does, around the run.
func (j *job[V]) lead(run func() error) error {
	o, c := j.options, j.console
	start := time.Now()
	for _, path := range o.inputs() {
		if err := checkExists(path); err != nil && (o.state == "" || path == o.updates) { // A checkpoint may stand in for the others.
			return err
		}
	}
	bar := startProgress(c, o.quiet)
	defer bar.stop()

	j.loader, j.summary = &loader{options: o, console: c, progress: bar}, summary[V]{j.algorithm.headline, tally[row[V]]{}}
	err := run()
	if j.out != nil {
		defer j.out.abandon()
	}
	if errors.Is(err, durable.ErrDifferentJob) {
		return fmt.Errorf("%w; to start again, remove it or name another", err)
	} else if err != nil {
		return err
	}
	if err := j.out.commit(); err != nil {
		return err
	}
	bar.stop()
	c.warn(errors.Join(j.loader.doubts...))
	c.warn(unmatchedWarning(inputName(o.updates), j.driver.unmatched))
	if !o.quiet {
		c.say(j.summary.line(j.driver.size, time.Since(start)))
	}
	return nil
}

func (j *job[V]) work(w *timely.Worker) error {
	o := j.options
	d := &driver{dataflow: newDataflow(o), worker: w, calendar: calendar{timing: o.timing}, lastOnly: !o.changes, revisions: []uint64{0}}
	k := &keeper[V]{driver: d, every: o.every}
	w.DataflowWithDomains(d.domains(), func(s *timely.Scope) {
		if build(d.dataflow, s, j.algorithm, o, j.hear); o.state != "" {
			k.attach(s)
		}
		if o.watching != (watching{}) {
			showRefusals(s, func() int64 { return j.loader.refused.Load() })
		}
	})
	if w.Index() != leader {
		k.standDown()
		return nil
	}
	j.driver, k.summary = d, j.summary.rows
	run, receipt := d.run, []byte(nil)
	if o.state != "" {
		j.loader.position, receipt = k.restore()
		j.loader.saved, j.loader.irrevocable, run = w.Recovery().Saved > 0, o.changes && !isPlainFile(o.output, j.console), k.run
	}
	if err := j.open(w, receipt); err != nil {
		return err
	}
	k.out, d.deliver = j.out, j.out.deliver
	d.complete = func(end uint64) error {
		if err := k.awaitLog(); err != nil {
			return err
		}
		return j.printer.printBefore(end)
	}
	for _, source := range o.sources {
		d.sources.Insert(source)
	}
	d.sources.Close()
	f := startFeed(w, j.loader.load)
	defer f.stop()
	return run(f)
}

// open comes after the state's lock has been taken, so that a second job leaves the first one's output alone.
func (j *job[V]) open(w *timely.Worker, receipt []byte) error {
	// With the worker's context, a reader that has stalled cannot hide the run's failure.
	out, err := openResults(w.Context(), j.options, w.Recovery(), receipt, func() int64 { return j.loader.rows }, j.console)
	if err != nil {
		return err
	}
	j.out, j.printer = out, newPrinter(j.loader.progress.stopBefore(out), j.algorithm, j.options)
	if j.driver.completed > 0 || isTopic(j.options.output) {
		j.printer.layout.heading = ""
	}
	return nil
}

func (j *job[V]) hear(u differential.Update[row[V]]) {
	d := j.driver
	r := result[V]{turn: d.turnOf(u.Time), diff: u.Diff, vertex: u.Record.Key, value: u.Record.Val}
	if r.revision, r.time = d.revisionOf(r.turn), u.Time[1]; !d.revising {
		r.time = r.revision
	}
	if j.printer.hold(&r); j.options.summarises() {
		j.summary.record(&r)
	}
}
