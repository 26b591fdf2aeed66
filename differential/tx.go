package differential

import (
	"context"

	"github.com/gyre-dataflow/gyre/internal/coordinator"
)

// Tx is some writes to tables that take effect together, in an epoch of their own. It belongs to one
// goroutine at a time. To abandon one, just do not commit it.
type Tx struct{ tx coordinator.Tx }

// If a transaction has been submitted and cannot be awaited, the error wraps the cause, and one of these.
var (
	// ErrNotKept says that the run has failed before the transaction was complete, as it does if the transaction itself overflows a sum, fails
	// an assertion or makes a function panic. A durable job starts again without it, and without all that were submitted after it.
	ErrNotKept = coordinator.ErrNotKept
	// ErrUnknownOutcome says that it may yet take effect, or may have been logged. Give it an ID to send it again safely.
	ErrUnknownOutcome = coordinator.ErrUnknownOutcome
)

// Begin starts a transaction. Any number may be open at once, and they take effect in the order in
// which they are submitted.
func (f *Flow) Begin() *Tx { return &Tx{f.coordinator.Begin()} }

// SetID gives the transaction an ID of up to 256 bytes, so that it applies once however often it is sent, even across crashes. If one of the last 65,536
// transactions with IDs had the same, this one writes nothing and stands for that: it has that epoch, and is [Tx.Repeated].
func (tx *Tx) SetID(id string) { tx.tx.ID = id }

// Commit submits the transaction, and returns once every view reflects it. In a durable run it then survives a
// crash. If ctx ends while it waits, the transaction still takes effect. An error after the submission wraps [ErrNotKept] or [ErrUnknownOutcome].
func (tx *Tx) Commit(ctx context.Context) error { return tx.tx.Commit(ctx) }

// Submit commits the transaction without waiting for the views, and returns its epoch, for
// [Flow.Await]. It blocks only while the dataflow is far behind. If it fails, the transaction has no effect.
func (tx *Tx) Submit(ctx context.Context) (epoch uint64, err error) {
	if err := tx.tx.Submit(ctx); err != nil {
		return 0, err
	}
	return tx.Epoch(), nil
}

// Epoch returns the epoch of a transaction that has been committed or submitted, and otherwise 0.
func (tx *Tx) Epoch() uint64 { return tx.tx.Number }

// Repeated reports whether the transaction was found, on submission, to have the ID of an earlier one.
func (tx *Tx) Repeated() bool { return tx.tx.Repeated }
