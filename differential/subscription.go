package differential

import (
	"context"

	"github.com/gyre-dataflow/gyre/internal/column"
	"github.com/gyre-dataflow/gyre/internal/coordinator"
	"github.com/gyre-dataflow/gyre/internal/record"
	"github.com/gyre-dataflow/gyre/timely"
)

// Subscription is the changes of a view, epoch by epoch, with none lost. It never holds a commit back. One whose unread changes take
// more than 128 MiB, not counting the largest batch of them, is cut off with [ErrFellBehind]. It is safe for concurrent use.
type Subscription[T any] struct{ changes *coordinator.Subscription }

// ErrFellBehind is returned by [Subscription.Next] once it has been cut off. A new subscription starts from the view's contents.
var ErrFellBehind = coordinator.ErrFellBehind

// Subscribe returns a subscription whose first changes insert what the view has now, if anything. It
// fails if the view is not part of the flow.
func (v *View[T]) Subscribe(f *Flow) (*Subscription[T], error) {
	changes, err := f.coordinator.Subscribe((*coordinator.View)(v))
	if err != nil {
		return nil, err
	}
	return &Subscription[T]{changes}, nil
}

// Next returns the changes of the next epoch that has any, sorted by record. It returns [io.EOF] after the last changes of a run that
// ended well or of a view that was dropped, or once the subscription is closed; and otherwise fails if ctx or the run ends.
func (s *Subscription[T]) Next(ctx context.Context) (updates []Update[T], err error) {
	var decoded []T
	err = s.changes.Next(ctx, func(epoch uint64, records *column.Records, diffs []int64) {
		decoded = (*record.Codec[T])(s.changes.Format()).Decode(decoded, records)
		for i, diff := range diffs {
			if diff != 0 {
				updates = append(updates, Update[T]{decoded[i], timely.Time{epoch}, diff})
			}
		}
	})
	return updates, err
}

// Close drops the unread changes. Further calls do nothing.
func (s *Subscription[T]) Close() { s.changes.Close() }
