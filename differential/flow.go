package differential

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"sync"

	"github.com/gyre-dataflow/gyre/timely"
)

// Submitting waits while this many writes are queued, and a subscriber with this many changes unread
// holds the dataflow back.
const queueLimit = 1 << 16

// Flow is a running dataflow, as the program given to [Run] sees it. It is safe for concurrent use.
type Flow struct {
	ctx context.Context

	mu sync.Mutex
	// changed is closed and replaced whenever anything below changes.
	changed chan struct{}
	tables  []*tableState // of all workers
	views   []viewState
	wakers  []*timely.Waker // of the driver and the views

	queue     []*Tx
	queued    int    // writes and transactions in queue
	lastEpoch uint64 // of the last transaction submitted
	closed    bool   // the program has returned

	snapshot *Snapshot // nil until epoch 0 is complete
	complete bool      // snapshot is the last
	backlogs int       // the number of subscriptions over their limit
}

// handle identifies a table or a view.
type handle struct{ kind, name string }

func (h *handle) String() string { return h.kind + " " + strconv.Quote(h.name) }

func newFlow(ctx context.Context) *Flow { return &Flow{ctx: ctx, changed: make(chan struct{})} }

// Context returns a context that ends with the run. Its cause says why.
func (f *Flow) Context() context.Context { return f.ctx }

// Await returns once every view reflects the transaction of the given epoch, and all before it. That may
// be one yet to be submitted. It fails if ctx or the run ends first.
func (f *Flow) Await(ctx context.Context, epoch uint64) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.waitUntil(ctx, func() bool { return f.snapshot != nil && f.snapshot.epoch >= epoch })
}

// Snapshot returns all views as of the last epoch that is complete. It costs nothing, and never changes.
func (f *Flow) Snapshot() *Snapshot {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.snapshot
}

// waitUntil waits until ready reports true. The caller holds the lock, which is released meanwhile.
func (f *Flow) waitUntil(ctx context.Context, ready func() bool) error {
	for !ready() {
		if err := cmp.Or(context.Cause(ctx), context.Cause(f.ctx)); err != nil {
			return err
		}
		changed := f.changed
		f.mu.Unlock()
		select {
		case <-changed:
		case <-ctx.Done():
		case <-f.ctx.Done():
		}
		f.mu.Lock()
	}
	return nil
}

// announce ends every waitUntil, so that it checks its condition. The caller holds the lock.
func (f *Flow) announce() {
	close(f.changed)
	f.changed = make(chan struct{})
}

// wake rouses the driver and the views. The caller holds the lock.
func (f *Flow) wake() {
	for _, waker := range f.wakers {
		waker.Wake()
	}
}

func (f *Flow) addWaker(waker *timely.Waker) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.wakers = append(f.wakers, waker)
}

func (f *Flow) closeWakers() {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, waker := range f.wakers {
		waker.Close()
	}
	f.wakers = nil
}

func (f *Flow) close() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.closed = true
	f.announce()
	f.wake()
}

// blocked reports whether a subscriber is behind. Once the program has returned nobody may be
// left to read, and what remains is bounded, so it no longer counts.
func (f *Flow) blocked() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.backlogs > 0 && !f.closed
}

func (f *Flow) hasWork() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.closed || len(f.queue) > 0 && f.backlogs == 0
}

// take empties the queue, and reports whether more transactions may come.
func (f *Flow) take() (txs []*Tx, open bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	txs, f.queue, f.queued = f.queue, nil, 0
	f.announce()
	return txs, !f.closed
}

// resumeAfter says which epoch had the last transaction of earlier runs.
func (f *Flow) resumeAfter(epoch uint64) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.lastEpoch = epoch
}

// publish gives the views their changes through one epoch, and shows them as of another.
func (f *Flow) publish(through, epoch uint64, last bool) {
	for _, v := range f.views { // Only worker 0 has views, so the list needs no lock here.
		v.apply(through)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.snapshot, f.complete = &Snapshot{flow: f, epoch: epoch}, last
	for _, v := range f.views {
		f.snapshot.contents = append(f.snapshot.contents, v.publish())
	}
	f.announce()
}

func (f *Flow) tablesOf(worker int) []*tableState {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(f.tables), func(t *tableState) bool { return t.worker != worker })
}

// table returns the state of a table on a worker, or nil.
func (f *Flow) table(h *handle, worker int) *tableState {
	f.mu.Lock()
	defer f.mu.Unlock()
	if i := slices.IndexFunc(f.tables, func(t *tableState) bool { return t.handle == h && t.worker == worker }); i >= 0 {
		return f.tables[i]
	}
	return nil
}
