package timely

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"

	"github.com/gyre-dataflow/gyre/communication"
	"github.com/gyre-dataflow/gyre/internal/hosts"
	"github.com/gyre-dataflow/gyre/internal/invariants"
	"github.com/gyre-dataflow/gyre/timely/eventlog"
)

// Config says where a program runs. The zero value uses every core.
type Config struct {
	// Workers is the number of worker goroutines in this process; 0 means one for each core. A run can have at most 1,024, in all its processes.
	Workers int
	// Transport connects them. Nil means [communication.Local]; package cluster sets up several processes.
	Transport communication.Transport
	// Store, unless nil, makes the run durable: it starts from the state in the store, and keeps its own there. Package durable
	// makes one, and says what that asks of a program.
	Store *Store
	// Listeners hear the run's events, as a dashboard or a recording does.
	Listeners []eventlog.Listener
}

// Otherwise each process would quietly do the whole job.
var errOutsideCluster = errors.New("timely: the config has no Transport: change the one that package cluster gave the program, " +
	"or set communication.Local{} for a run of this process alone")

// Run calls program once on each worker, in parallel. When program returns nil,
// the worker closes its inputs and steps until its dataflows are complete.
//
// The first error or panic on any worker, or the end of ctx, stops them all and is returned. That of
// another process, or its loss, is a [*communication.PeerError]. No goroutine outlives the call.
func Run(ctx context.Context, config Config, program func(*Worker) error) error {
	workers := config.Workers
	if workers < 0 || workers > hosts.MostWorkers {
		return fmt.Errorf("timely: cannot run on %d workers; want from 1 to %d", workers, hosts.MostWorkers)
	}
	if workers == 0 {
		workers = min(runtime.GOMAXPROCS(0), hosts.MostWorkers)
	}
	transport := config.Transport
	if transport == nil {
		if hosts.IsInCluster(ctx) {
			return errOutsideCluster
		}
		transport = communication.Local{}
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)

	var once sync.Once
	var failure error
	fail := func(err error) {
		once.Do(func() { failure = rootCause(ctx, err) })
		stop(err)
	}
	endpoints, finish, err := transport.Connect(ctx, workers, fail)
	if err != nil {
		return err
	}
	events := startPump(ctx, config.Listeners, endpoints, fail)
	runWorkers(ctx, endpoints, events, fail, withStore(config.Store, program))
	events.flush()
	if err := finish(); err != nil {
		fail(err)
	}
	events.close(context.Cause(ctx))
	fail(nil) // No later failure can race with this one's return.
	return blame(endpoints[0], failure)
}

// rootCause returns why ctx ended, if err says only that it did: a call that was cut short can fail before any worker notices.
func rootCause(ctx context.Context, err error) error {
	if cause := context.Cause(ctx); cause != nil && errors.Is(err, ctx.Err()) && !errors.Is(err, cause) {
		return cause
	}
	return err
}

// runWorkers returns once the workers, and all that they started, have ended.
func runWorkers(ctx context.Context, endpoints []communication.Endpoint, events *pump, fail func(error), program func(*Worker) error) {
	var tasks sync.WaitGroup
	defer tasks.Wait()
	var workers []*Worker
	for i, endpoint := range endpoints {
		workers = append(workers, &Worker{ctx: ctx, endpoint: endpoint, fail: fail, tasks: &tasks, log: events.logOf(i), spoils: invariants.Enabled})
	}
	if interleave(workers, program) {
		return
	}
	for _, w := range workers {
		tasks.Go(func() { w.run(program) })
	}
}

// run passes any error or panic to w.fail.
func (w *Worker) run(program func(*Worker) error) {
	defer w.endpoint.Close()
	defer guard(w.fail, &w.running, w.release)
	guard(w.failAtWork, &w.running, func() error {
		if err := program(w); err != nil {
			return err
		}
		return w.finish()
	})
}

// guard calls f, and passes its error, panic or exit to fail. It blames a panic on *running.
func guard(fail func(error), running **Operator, f func() error) {
	returned := false
	defer func() {
		if !returned {
			fail(errorOfPanic(recover(), *running))
		}
	}()
	err := f()
	returned = true
	if err != nil {
		fail(err)
	}
}

// release frees what the dataflows of a failed run still hold.
func (w *Worker) release() error {
	if w.checkpointer != nil {
		defer w.checkpointer.Close()
	}
	if w.saved != nil { // It may have failed while it was being built.
		defer w.saved.release()
	}
	for _, d := range w.dataflows {
		defer d.release()
	}
	return nil
}

// finish runs the dataflows to their end, with no more input.
func (w *Worker) finish() error {
	if w.failure != nil {
		return w.failure
	}
	w.retireFromBuilding()
	for _, d := range w.dataflows {
		d.CloseInputs()
	}
	return w.StepUntil(func() bool { return len(w.dataflows) == 0 })
}
