package timely

import (
	"sync"
	"sync/atomic"
)

// Waker lets another goroutine rouse a worker. It is safe for concurrent use.
// While one is open, an idle run waits for it and is not reported as stalled.
type Waker struct {
	worker   *Worker
	operator *Operator // nil if only the worker is to wake
	queued   bool      // guarded by the worker's wakers.mu
	closed   atomic.Bool
}

// NewWaker returns a waker that makes [Worker.StepUntil] check its condition.
func (w *Worker) NewWaker() *Waker {
	w.wakers.open.Add(1)
	return &Waker{worker: w}
}

// NewWaker returns a waker that makes op run. The dataflow keeps it, and closes it when
// it ends, so make one and reuse it.
func (op *Operator) NewWaker() *Waker {
	k := op.NewTransientWaker()
	op.OnEnd(k.Close)
	return k
}

// Wake rouses the worker. It never blocks for long, and calls may coalesce.
func (k *Waker) Wake() {
	all := &k.worker.wakers
	all.mu.Lock()
	if !k.queued {
		k.queued = true
		all.woken = append(all.woken, k)
		all.pending.Store(true)
	}
	all.mu.Unlock()
	k.worker.endpoint.Wake()
}

// Close wakes the worker a last time. Further calls of Close do nothing.
func (k *Waker) Close() {
	if !k.closed.Swap(true) {
		k.Wake() // Before the count drops, or the worker might see a stall.
		k.worker.wakers.open.Add(-1)
		k.worker.endpoint.Wake()
	}
}

// wakers is the part of a worker that other goroutines touch.
type wakers struct {
	open    atomic.Int64
	pending atomic.Bool // woken is not empty
	mu      sync.Mutex
	woken   []*Waker
}

// activate schedules the woken operators, and reports whether any waker fired.
func (all *wakers) activate() bool {
	if !all.pending.Load() {
		return false
	}
	all.mu.Lock()
	defer all.mu.Unlock()
	for _, k := range all.woken {
		k.queued = false
		if k.operator != nil {
			k.operator.Activate()
		}
	}
	clear(all.woken)
	all.woken = all.woken[:0]
	all.pending.Store(false)
	return true
}
