package differential

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"

	"github.com/gyre-dataflow/gyre/internal/coordinator"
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
// Each transaction is an epoch. The tables and the views also follow the epochs of an eventtime.Reader, so a program can take a
// feed in and serve look-ups out. Any other source in the dataflow must keep pace with the transactions or end,
// since an epoch is not complete, and program does not start, until every source has left it.
//
// With a [timely.Config.Store] the tables start as the last run left them, and the epoch of [Flow.Snapshot]
// says which transaction was the last to survive. They also stay open at the end, so updates that are dated later wait for the next run.
//
// The first error or panic in program or in the dataflow, or the end of ctx, stops both and is
// returned. Run waits for program, which should watch [Flow.Context] if it blocks elsewhere.
func Run(ctx context.Context, config timely.Config, build func(*timely.Scope), program func(*Flow) error) (err error) {
	c := coordinator.New(ctx)
	var engine sync.WaitGroup
	var engineErr error
	engine.Go(func() { engineErr = c.Run(config, build) })
	err = errors.New("differential: the program's goroutine exited")
	defer func() {
		if recovered := recover(); recovered != nil {
			err = &timely.Error{Err: fmt.Errorf("panic: %v", recovered), Stack: string(debug.Stack())}
		}
		if err != nil {
			c.Stop(err)
		} else {
			c.Close()
		}
		engine.Wait()
		if err != nil || engineErr != nil {
			err = context.Cause(c.Context())
		}
	}()
	if err := c.Await(ctx, 0); errors.Is(err, ErrEnded) {
		return nil // The first worker is in another process.
	} else if err != nil {
		return err
	}
	return program(&Flow{c})
}

// ErrEnded is returned for a use of a [Flow] after its program has returned.
var ErrEnded = coordinator.ErrEnded
