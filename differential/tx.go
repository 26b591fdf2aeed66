package differential

import (
	"cmp"
	"context"
	"errors"
	"fmt"
)

// Tx is some writes to tables that take effect together, in an epoch of their own. It belongs to one
// goroutine at a time. To abandon one, just do not commit it.
type Tx struct {
	flow   *Flow
	writes []tableWrites
	size   int
	err    error // the first mistake, which Submit reports
	done   bool
}

// tableWrites is a transaction's writes to one table.
type tableWrites interface{ apply(epoch uint64) }

var errTxDone = errors.New("differential: the transaction is already submitted")

// Begin starts a transaction. Any number may be open at once, and they take effect in the order in
// which they are submitted.
func (f *Flow) Begin() *Tx { return &Tx{flow: f} }

// Commit submits the transaction, and returns once every view reflects it. In a durable run it then survives a
// crash. If ctx ends while it waits, the transaction still takes effect.
func (tx *Tx) Commit(ctx context.Context) error {
	epoch, err := tx.Submit(ctx)
	if err != nil {
		return err
	}
	return tx.flow.Await(ctx, epoch)
}

// Submit commits the transaction without waiting for the views, and returns its epoch, for
// [Flow.Await]. It blocks only while the dataflow or a subscriber is far behind. If it fails, the
// transaction has no effect.
func (tx *Tx) Submit(ctx context.Context) (epoch uint64, err error) {
	if tx.done {
		return 0, errTxDone
	}
	f := tx.flow
	f.mu.Lock()
	defer f.mu.Unlock()
	err = cmp.Or(tx.err, context.Cause(ctx), context.Cause(f.ctx))
	if err == nil {
		err = f.waitUntil(ctx, func() bool { return f.queued < queueLimit || f.closed })
	}
	if err == nil && f.closed {
		err = ErrEnded
	}
	if err != nil {
		return 0, err
	}
	tx.done = true
	f.queue, f.queued = append(f.queue, tx), f.queued+1+tx.size
	f.lastEpoch++
	f.wake()
	return f.lastEpoch, nil
}

// pending is writes of some type, and the input that takes them.
type pending[T, W any] struct {
	handle *handle
	feed   *tableFeed[T, W]
	writes []W
}

func (p *pending[T, W]) apply(epoch uint64) {
	p.feed.apply(epoch, p.writes)
	p.writes = nil
}

// addWrite adds w to a transaction, for a table with records of type T.
func addWrite[T, W any](tx *Tx, h *handle, w W) {
	if tx.done {
		panic(errTxDone)
	}
	tx.size++
	for _, writes := range tx.writes {
		if p, ok := writes.(*pending[T, W]); ok && p.handle == h {
			p.writes = append(p.writes, w)
			return
		}
	}
	if state := tx.flow.table(h, 0); state != nil {
		tx.writes = append(tx.writes, &pending[T, W]{h, state.feed.(*tableFeed[T, W]), []W{w}})
	} else if tx.err == nil {
		tx.err = fmt.Errorf("differential: %v is not part of the dataflow", h)
	}
}
