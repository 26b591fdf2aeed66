package differential

import (
	"context"

	"github.com/gyre-dataflow/gyre/internal/coordinator"
	"github.com/gyre-dataflow/gyre/timely"
)

// Flow is a running dataflow, as the program given to [Run] sees it. It is safe for concurrent use.
type Flow struct{ coordinator *coordinator.Coordinator }

// Context returns a context that ends with the run. Its cause says why.
func (f *Flow) Context() context.Context { return f.coordinator.Context() }

// Await returns once every view reflects the transaction of the given epoch, and all before it. That may
// be one yet to be submitted. It fails if ctx or the run ends first, and for one that has been submitted, as [Tx.Commit] does.
func (f *Flow) Await(ctx context.Context, epoch uint64) error { return f.coordinator.Await(ctx, epoch) }

// Detach takes a checkpoint, and lets a durable run go on as one that is not: nothing further is kept, and when the program returns, the
// tables close and the dataflow runs to its end. The next run starts from the checkpoint. So a job can show what would follow if its input
// ended here, and still take more later. In a run that is not durable Detach does nothing.
//
// What follows reaches only those sinks that take provisional changes, and sources acknowledge none of it.
func (f *Flow) Detach(ctx context.Context) error { return f.coordinator.Detach(ctx) }

// Snapshot returns all views as of the last epoch that is complete. It copies no records, and never changes.
func (f *Flow) Snapshot() *Snapshot { return (*Snapshot)(f.coordinator.Snapshot()) }

// Snapshot is all the views of a flow as of one epoch.
type Snapshot coordinator.Snapshot

// Epoch returns the epoch of the last transaction that the snapshot reflects, which is how many have been kept in all the runs of a job.
func (s *Snapshot) Epoch() uint64 { return (*coordinator.Snapshot)(s).Number() }

// Time returns the dataflow's time as of which the snapshot was taken, as the updates of a [Subscription] bear it. Its epoch
// is [Snapshot.Epoch], unless an eventtime.Reader has made further epochs between those of the transactions.
func (s *Snapshot) Time() timely.Time { return (*coordinator.Snapshot)(s).Time() }
