package timely

import (
	"slices"
	"sync/atomic"
)

// report is a batch of progress on its way to the other workers. Those of a process all read the same one, since a copy for each would
// take memory in the square of their number.
type report struct {
	sender  int
	changes []change
	// unread counts the workers that have yet to release it. At 0 it is the sender's again.
	unread atomic.Int32
}

func (r *report) Len() int { return len(r.changes) }

// release is called once for each worker to which the report was sent, unless that worker has dropped the dataflow.
func (r *report) release() { r.unread.Add(-1) }

// reports is the storage of one worker's reports.
type reports struct {
	// sent is a ring of the latest, whose oldest is at next.
	sent []*report
	next int
	// decoded is the one from another process that is being applied.
	decoded report
}

// make returns a report for some readers. Each reads in order, so if any earlier one is free to be used again, the oldest is.
func (s *reports) make(sender int, changes []change, readers int) *report {
	const mostKept = 2 * mostUnreadMessages
	switch {
	case len(s.sent) > 0 && s.sent[s.next].unread.Load() == 0:
	case len(s.sent) < mostKept:
		s.sent = slices.Insert(s.sent, s.next, new(report))
	default:
		s.sent[s.next] = new(report)
	}
	r := s.sent[s.next]
	s.next++
	if s.next == len(s.sent) {
		s.next = 0
	}
	r.sender, r.changes = sender, append(r.changes[:0], changes...)
	r.unread.Store(int32(readers))
	return r
}
