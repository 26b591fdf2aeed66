package coordinator

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/gyre-dataflow/gyre/arrange"
	"github.com/gyre-dataflow/gyre/internal/column"
	"github.com/gyre-dataflow/gyre/internal/record"
	"github.com/gyre-dataflow/gyre/timely"
)

// mostBehind is how many bytes of batches a subscription may keep alive, beside those of its largest publication.
const mostBehind = 128 << 20

// ErrFellBehind ends a subscription that has passed that limit.
var ErrFellBehind = fmt.Errorf("differential: the subscriber fell more than %d MiB behind, and was cut off; subscribe again", mostBehind>>20)

// Subscription is the changes of a view, epoch by epoch. It shares the view's batches, and never holds the dataflow back.
type Subscription struct {
	coordinator *Coordinator
	source      *viewState
	// turn is held by the call of Next that may use epochs, which is what is left of the last publication that was taken.
	turn   chan struct{}
	epochs []epochChanges

	// The coordinator's lock guards the rest.
	initial *Contents // nil once it is read; it does not count as being behind
	since   uint64    // the epoch of initial
	unread  []changes
	// bytes is the size of what is unread, and largest that of the largest publication since nothing was.
	bytes, largest int
	err            error
}

// changes is a publication: the updates of some batches in the epochs after one, and through another.
type changes struct {
	batches        []*arrange.RawBatch
	after, through uint64
	bytes          int
}

type epochChanges struct {
	epoch uint64
	pages []*arrange.Page
}

// Subscribe returns a subscription whose first changes insert what the view has now, if anything.
func (c *Coordinator) Subscribe(view *View) (*Subscription, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	v := c.views[view]
	if v == nil || !v.revealed {
		return nil, view.errAbsent()
	}
	s := &Subscription{coordinator: c, source: v, turn: make(chan struct{}, 1), since: c.epoch}
	if v.contents.Len() > 0 {
		s.initial = v.contents
	}
	v.subscriptions = append(v.subscriptions, s)
	return s, nil
}

// push adds a publication, and reports whether the subscription goes on.
func (s *Subscription) push(batches []*arrange.RawBatch, after, through uint64) bool {
	if s.err != nil {
		return false
	}
	next := changes{after: after, through: through}
	for _, b := range batches {
		if b.Earliest().Epoch() <= through {
			next.batches = append(next.batches, b)
		}
		if epoch := b.Earliest().Epoch(); after < epoch && epoch <= through {
			next.bytes += b.Bytes()
		}
	}
	s.unread, s.bytes, s.largest = append(s.unread, next), s.bytes+next.bytes, max(s.largest, next.bytes)
	if s.bytes-s.largest > mostBehind {
		s.initial, s.unread, s.err = nil, nil, ErrFellBehind
	}
	return s.err == nil
}

// Format returns that of the records which [Subscription.Next] lends.
func (s *Subscription) Format() *record.Format { return s.source.layout.whole }

// Next lends use the changes of the next epoch that has any, in order, a block at a time. Some of their differences may be zero.
func (s *Subscription) Next(ctx context.Context, use func(epoch uint64, records *column.Records, diffs []int64)) error {
	select {
	case s.turn <- struct{}{}:
	default:
		select {
		case s.turn <- struct{}{}:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	defer func() { <-s.turn }()
	for {
		initial, next, err := s.take(ctx)
		switch {
		case err != nil:
			s.epochs = nil
			return err
		case initial != nil:
			for records, counts := range initial.From(nil) {
				use(s.since, records, counts)
			}
			return nil
		}
		s.split(next)
		if len(s.epochs) > 0 {
			s.lend(s.epochs[0], use)
			s.epochs[0], s.epochs = epochChanges{}, s.epochs[1:]
			return nil
		}
	}
}

// take returns the first contents, or else the next publication unless some epochs are in hand, so that they can be read without the lock.
func (s *Subscription) take(ctx context.Context) (initial *Contents, next changes, err error) {
	c := s.coordinator
	c.mu.Lock()
	defer c.mu.Unlock()
	err = c.waitUntil(ctx, func() bool {
		return s.initial != nil || len(s.epochs)+len(s.unread) > 0 || s.err != nil || c.complete || !s.source.revealed
	})
	switch {
	case err != nil || s.err != nil:
		return nil, next, cmp.Or(s.err, err)
	case s.initial != nil || len(s.epochs) > 0:
		initial, s.initial = s.initial, nil
		return initial, next, nil
	case len(s.unread) == 0:
		return nil, next, io.EOF
	}
	next, s.unread[0] = s.unread[0], changes{}
	s.unread, s.bytes = s.unread[1:], s.bytes-next.bytes
	if len(s.unread) == 0 {
		s.largest = 0
	}
	return nil, next, nil
}

func (s *Subscription) split(next changes) {
	schema := s.source.layout.schema()
	for epoch, pages := range arrange.ByEpoch(schema, arrange.Merge(schema, next.batches, timely.Time{})) {
		if next.after < epoch && epoch <= next.through {
			s.epochs = append(s.epochs, epochChanges{epoch, pages})
		}
	}
}

func (s *Subscription) lend(e epochChanges, use func(uint64, *column.Records, []int64)) {
	var u arrange.Updates
	var diffs []int64
	for _, page := range e.pages {
		u.Reset(s.source.layout.schema())
		page.Unpack(&u)
		diffs = slices.Grow(diffs[:0], u.Len())[:u.Len()]
		for i := range diffs {
			diffs[i] = int64(u.Diffs.At(i))
		}
		use(e.epoch, &u.Keys, diffs)
	}
}

// Close drops the unread changes. Further calls do nothing.
func (s *Subscription) Close() {
	c := s.coordinator
	c.mu.Lock()
	defer c.mu.Unlock()
	s.initial, s.unread, s.err = nil, nil, io.EOF
	s.source.subscriptions = slices.DeleteFunc(s.source.subscriptions, func(other *Subscription) bool { return other == s })
	c.announce()
}
