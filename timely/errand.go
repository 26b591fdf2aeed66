package timely

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"
)

// Errand makes blocking calls for an operator, one at a time, while its worker goes on.
type Errand struct {
	operator *Operator
	ctx      context.Context
	busy     atomic.Bool
	running  sync.WaitGroup
}

// NewErrand returns an errand of op. When the dataflow ends, a call that is under way has its context ended, and is waited for before
// anything that was earlier given to [Operator.OnRelease].
func (op *Operator) NewErrand() *Errand {
	ctx, cancel := context.WithCancel(op.Context())
	e := &Errand{operator: op, ctx: ctx}
	op.OnRelease(func() {
		cancel()
		e.running.Wait()
	})
	return e
}

// Start makes a call on another goroutine, and activates the operator when it has returned. Its error or panic fails the run. The
// errand must not be busy.
func (e *Errand) Start(call func(context.Context) error) {
	op, w := e.operator, e.operator.dataflow.worker
	if e.busy.Swap(true) {
		op.Fail(errors.New("the errand is busy"))
	}
	waker, fail := op.NewTransientWaker(), op.failLater()
	e.running.Go(func() {
		defer waker.Close()
		guard(fail, &op, func() error {
			err := call(e.ctx)
			e.busy.Store(err != nil)
			if err == nil || e.ctx.Err() != nil {
				return nil
			}
			return cmp.Or[error](context.Cause(w.ctx), &Error{Operator: op.name, Site: op.site, Err: err})
		})
	})
}

// Busy reports whether the last call has yet to succeed. Once it has, the worker may use all that the call wrote.
func (e *Errand) Busy() bool { return e.busy.Load() }
