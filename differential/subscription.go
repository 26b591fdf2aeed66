package differential

import (
	"context"
	"io"
	"slices"

	"github.com/gyre-dataflow/gyre/timely"
)

// Subscription is the changes of a view, epoch by epoch, with none lost. One that falls some 65,000
// changes behind holds back the sources, and so every commit, until it catches up or is closed. It is
// safe for concurrent use.
type Subscription[T any] struct {
	source *gatherer[T]
	// Guarded by the flow's lock.
	initial *Contents[T] // nil once it is read; it does not count as being behind
	since   uint64       // the epoch of initial
	epochs  []*epochChanges
	unread  int // updates in epochs
	closed  bool
}

// Subscribe returns a subscription whose first changes insert what the view has now, if anything. It
// fails if the view is not part of the flow.
func (v *View[T]) Subscribe(f *Flow) (*Subscription[T], error) {
	i, err := f.indexOf(&v.handle)
	if err != nil {
		return nil, err
	}
	s := &Subscription[T]{source: f.views[i].(*gatherer[T])}
	f.mu.Lock()
	defer f.mu.Unlock()
	if s.source.published.Len() > 0 {
		s.initial, s.since = s.source.published, f.snapshot.epoch
	}
	s.source.subscriptions = append(s.source.subscriptions, s)
	return s, nil
}

// Next returns the changes of the next epoch that has any, sorted by record. It returns [io.EOF] after the last
// changes of a run that ended well, or once the subscription is closed; and otherwise fails if ctx or the run ends.
func (s *Subscription[T]) Next(ctx context.Context) ([]Update[T], error) {
	initial, changes, err := s.take(ctx)
	if err != nil {
		return nil, err
	}
	updates := make([]Update[T], 0, initial.Len()+len(changes.rows))
	for record, count := range initial.Counts() {
		updates = append(updates, Update[T]{record, timely.Time{changes.epoch}, count})
	}
	for _, r := range changes.rows {
		updates = append(updates, Update[T]{s.source.codec.DecodeOrdered(r.key), timely.Time{changes.epoch}, r.count})
	}
	return updates, nil
}

// take returns the next epoch as contents or as changes, so that they can be decoded without the lock.
func (s *Subscription[T]) take(ctx context.Context) (*Contents[T], *epochChanges, error) {
	f := s.source.flow
	f.mu.Lock()
	defer f.mu.Unlock()
	if err := f.waitUntil(ctx, func() bool { return s.initial != nil || len(s.epochs) > 0 || s.closed || f.complete }); err != nil {
		return nil, nil, err
	}
	if initial := s.initial; initial != nil {
		s.initial = nil
		return initial, &epochChanges{epoch: s.since}, nil
	}
	if len(s.epochs) == 0 {
		return nil, nil, io.EOF
	}
	changes := s.epochs[0]
	s.epochs[0], s.epochs = nil, s.epochs[1:]
	s.setUnread(s.unread - len(changes.rows))
	return nil, changes, nil
}

// Close drops the unread changes, and stops holding anything back. Further calls do nothing.
func (s *Subscription[T]) Close() {
	g := s.source
	g.flow.mu.Lock()
	defer g.flow.mu.Unlock()
	s.initial, s.epochs, s.closed = nil, nil, true
	s.setUnread(0)
	g.subscriptions = slices.DeleteFunc(g.subscriptions, func(other *Subscription[T]) bool { return other == s })
	g.flow.announce()
}

// push and setUnread require the flow's lock.

func (s *Subscription[T]) push(changes *epochChanges) {
	s.epochs = append(s.epochs, changes)
	s.setUnread(s.unread + len(changes.rows))
}

func (s *Subscription[T]) setUnread(n int) {
	switch f, was, is := s.source.flow, s.unread > queueLimit, n > queueLimit; {
	case is && !was:
		f.backlogs++
	case was && !is:
		f.backlogs--
		f.wake()
	}
	s.unread = n
}
