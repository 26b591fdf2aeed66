package checkpoint

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/gyre-dataflow/gyre/internal/checkpoint/state"
	"github.com/gyre-dataflow/gyre/internal/checkpoint/store"
	"github.com/gyre-dataflow/gyre/timely"
)

// wal is the operator that writes the journals to the write-ahead log, on the first worker. All the epochs that complete during one sync share the next.
type wal struct {
	operator *timely.Operator
	leader   *store.Leader // nil on other workers
	journals []*timely.Inlet[state.Entry]
	out      *timely.Outlet[struct{}]
	held     *timely.CapabilitySet
	task     *timely.Errand

	// What earlier runs logged is in the segments, and in past once a journal has asked for it.
	log      store.Log
	segments []store.Segment
	past     *store.Past

	pending []state.Entry
	// logged is the first epoch that is not in the log, or on its way there.
	logged uint64
	// amendments wait for the next frame. Their callbacks are in unwritten until then, and in unsynced until that is on disk.
	amendments          []state.Entry
	unwritten, unsynced []func()
	// amended says that there has been one since the last cut, so that a checkpoint would shorten the log.
	amended bool
	// wantsCut says that a new segment must come before any further frame.
	wantsCut, cutting bool
	segment           uint64 // the number of the newest
	// detached says that epochs pass without being written.
	detached bool
}

func newWAL(top *timely.Scope, leader *store.Leader, logged uint64) *wal {
	op := timely.NewEngineOperator(top, "Log")
	w := &wal{operator: op, leader: leader, out: timely.NewOutlet[struct{}](op), task: op.NewErrand(), logged: logged}
	w.held = w.out.NewCapabilitySet()
	if leader == nil {
		op.OnRun(func() {})
	} else {
		w.held.Replace(timely.Frontier{{logged}})
		op.OnRun(w.run)
	}
	return w
}

func (w *wal) listen(entries *timely.Stream[state.Entry]) {
	in := timely.NewExchangeInlet(w.operator, entries, func(state.Entry) uint64 { return 0 })
	in.Watch()
	w.journals = append(w.journals, in)
}

func (w *wal) start(log store.Log, segments []store.Segment) { w.log, w.segments = log, segments }

func (w *wal) Past(s *state.State) []state.Entry {
	if w.past == nil {
		var err error
		if w.past, err = w.log.Past(w.segments); err != nil {
			w.operator.Fail(err)
		}
	}
	return w.past.Take(s.Index)
}

func (w *wal) Amend(s *state.State, data []byte, done func()) {
	w.amendments = append(w.amendments, state.Entry{State: s.Index, Epoch: max(w.logged, 1) - 1, Data: data})
	w.unwritten, w.amended = append(w.unwritten, done), true
	w.operator.Activate()
}

func (w *wal) cut() {
	w.wantsCut, w.amended = true, false
	w.operator.Activate()
}

func (w *wal) hasCut() bool { return !w.wantsCut && !w.cutting }

func (w *wal) run() {
	end, open := w.receive()
	if w.task.Busy() {
		return
	}
	w.finishWrite()
	switch {
	case w.wantsCut:
		w.wantsCut, w.cutting = false, true
		w.task.Start(func(context.Context) (err error) {
			w.segment, err = w.leader.Cut()
			return err
		})
	case end > w.logged || len(w.amendments) > 0:
		w.append(max(end, w.logged))
	case !open:
		w.held.Replace(nil)
	}
	w.operator.SetBlocked(w.task.Busy()) // A slow disk holds the sources back.
}

// finishWrite passes on the news that all which has been written is on disk.
func (w *wal) finishWrite() {
	w.cutting = false
	if len(w.held.Times()) > 0 {
		w.held.Replace(timely.Frontier{{w.logged}})
	}
	for _, done := range w.unsynced {
		done()
	}
	w.unsynced = nil
}

func (w *wal) append(end uint64) {
	slices.SortStableFunc(w.pending, state.Entry.Compare)
	n, _ := slices.BinarySearchFunc(w.pending, end, func(e state.Entry, end uint64) int { return cmp.Compare(e.Epoch, end) })
	entries := append(w.amendments, w.pending[:n]...)
	w.pending, w.logged = slices.Delete(w.pending, 0, n), end
	w.amendments, w.unwritten, w.unsynced = nil, nil, w.unwritten
	if w.detached {
		w.operator.Activate()
		return
	}
	w.task.Start(func(context.Context) error { return w.leader.Append(entries, end) })
}

// receive returns the first epoch that is not ready to be logged, and whether any journal is open.
func (w *wal) receive() (end uint64, open bool) {
	end = math.MaxUint64
	for _, in := range w.journals {
		for _, entries := range in.Messages() {
			w.pending = append(w.pending, entries...)
		}
		for _, t := range in.Frontier() {
			end, open = min(end, t.Epoch()), true
		}
	}
	if !open {
		end = w.logged
		for _, e := range w.pending {
			end = max(end, e.Epoch+1)
		}
	}
	return end, open
}
