package differential

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"

	"github.com/gyre-dataflow/gyre/internal/fault"
	"github.com/gyre-dataflow/gyre/timely"
)

// Run runs a dataflow from tables to views, while program writes the tables and reads the views.
// Nobody has to advance an input or step a worker.
//
// Build is called once on each worker. Program is called once, on the calling goroutine, when the
// views show the result for empty tables. When it returns nil, Run finishes the transactions that
// were submitted, and returns. On several processes only the first calls program, and the views
// of the others stay empty.
//
// Each transaction is an epoch. Any other source in the dataflow must keep pace with them or end,
// since an epoch is not complete, and program does not start, until every source has left it.
//
// With a [timely.Config.Store] the tables start as the last run left them, and the epoch of [Flow.Snapshot]
// says which transaction was the last to survive. They also stay open at the end, so updates that are dated later wait for the next run.
//
// The first error or panic in program or in the dataflow, or the end of ctx, stops both and is
// returned. Run waits for program, which should watch [Flow.Context] if it blocks elsewhere.
func Run(ctx context.Context, config timely.Config, build func(*timely.Scope), program func(*Flow) error) (err error) {
	ctx, stop := context.WithCancelCause(ctx)
	f := newFlow(ctx)
	var engine sync.WaitGroup
	var engineErr error
	engine.Go(func() {
		engineErr = timely.Run(context.WithValue(ctx, flowKey{}, f), config, func(w *timely.Worker) error {
			return f.work(w, build)
		})
		stop(cmp.Or(engineErr, ErrEnded))
	})

	err = errors.New("differential: the program's goroutine exited")
	defer func() {
		if recovered := recover(); recovered != nil {
			err = &timely.Error{Err: fmt.Errorf("panic: %v", recovered), Stack: string(debug.Stack())}
		}
		if err != nil {
			stop(err)
		} else {
			f.close()
		}
		if engine.Wait(); err != nil || engineErr != nil {
			err = context.Cause(ctx)
		}
	}()
	if err := f.Await(ctx, 0); errors.Is(err, ErrEnded) {
		return nil // The first worker is in another process.
	} else if err != nil {
		return err
	}
	return program(f)
}

// ErrEnded is returned for a use of a [Flow] after its program has returned.
var ErrEnded = errors.New("differential: the flow has ended")

type flowKey struct{}

// flowOf returns the flow that is being built in a scope.
func flowOf(s *timely.Scope, user *handle) *Flow {
	f, ok := s.Worker().Context().Value(flowKey{}).(*Flow)
	if !ok {
		fault.Raise(fmt.Errorf("%v works only under differential.Run", user))
	}
	return f
}

// work is the program of each worker. Only the first feeds tables and gathers views.
func (f *Flow) work(w *timely.Worker, build func(*timely.Scope)) error {
	dataflow := w.Dataflow(build)
	dataflow.CloseInputs() // Nothing else can feed them.
	d := driver{flow: f, worker: w, dataflow: dataflow, tables: f.tablesOf(w.Index())}
	if w.Index() > 0 {
		d.closeTables()
		return nil
	}
	return d.run()
}
