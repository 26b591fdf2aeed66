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
	initial []Update[T] // does not count as being behind
	epochs  [][]Update[T]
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
	for record, count := range s.source.published.Counts() {
		s.initial = append(s.initial, Update[T]{record, timely.Time{f.snapshot.epoch}, count})
	}
	s.source.subscriptions = append(s.source.subscriptions, s)
	return s, nil
}

// Next returns the changes of the next epoch that has any, sorted by record. Subscribers share the
// slice, so it must not be changed. Next returns [io.EOF] after the last changes of a run that ended
// well, or once the subscription is closed; and otherwise fails if ctx or the run ends.
func (s *Subscription[T]) Next(ctx context.Context) ([]Update[T], error) {
	f := s.source.flow
	f.mu.Lock()
	defer f.mu.Unlock()
	if err := f.waitUntil(ctx, func() bool { return s.initial != nil || len(s.epochs) > 0 || s.closed || f.complete }); err != nil {
		return nil, err
	}
	if initial := s.initial; initial != nil {
		s.initial = nil
		return initial, nil
	}
	if len(s.epochs) == 0 {
		return nil, io.EOF
	}
	updates := s.epochs[0]
	s.epochs[0], s.epochs = nil, s.epochs[1:]
	s.setUnread(s.unread - len(updates))
	return updates, nil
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

func (s *Subscription[T]) push(updates []Update[T]) {
	s.epochs = append(s.epochs, updates)
	s.setUnread(s.unread + len(updates))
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
