package timely

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/gyre-dataflow/gyre/internal/store"
)

// logger is the operator that writes the journals to the log, on the first worker. All the epochs that complete during one sync share the next.
type logger struct {
	keeper   *keeper
	operator *Operator
	journals []*Inlet[store.Entry]
	out      *Outlet[struct{}]
	held     *CapabilitySet
	errand   *Errand
	past     map[int][]store.Entry // by journal; nil until one asks

	pending []store.Entry
	// logged is the first epoch that is not in the log, or on its way there.
	logged uint64
	// wantsCut says that a new segment must come before any further frame.
	wantsCut, cutting bool
	segment           uint64 // the number of the newest
}

func newLogger(k *keeper, top *Scope) *logger {
	op := NewOperator(top, "Log")
	op.site = ""
	l := &logger{keeper: k, operator: op, out: NewOutlet[struct{}](op), errand: op.NewErrand(), logged: k.shelf.Logged}
	if l.held = l.out.NewCapabilitySet(); k.leader == nil {
		op.OnRun(func() {})
	} else {
		l.held.Replace(Frontier{{l.logged}})
		op.OnRun(l.run)
	}
	return l
}

// listen returns the number of a new journal.
func (l *logger) listen(entries *Stream[store.Entry]) int {
	l.journals = append(l.journals, newWatchedInlet(l.operator, entries, func(store.Entry) uint64 { return 0 }))
	return len(l.journals) - 1
}

func (l *logger) takePast(journal int) []store.Entry {
	if l.past == nil {
		entries, err := l.keeper.member.Past()
		if err != nil {
			l.operator.Fail(err)
		}
		l.past = map[int][]store.Entry{}
		for _, e := range entries {
			l.past[e.Journal] = append(l.past[e.Journal], e)
		}
	}
	defer delete(l.past, journal)
	return l.past[journal]
}

func (l *logger) cut() {
	l.wantsCut = true
	l.operator.Activate()
}

func (l *logger) hasCut() bool { return !l.wantsCut && !l.cutting }

func (l *logger) run() {
	end, open := l.receive()
	if l.errand.Busy() {
		return
	}
	defer func() { l.operator.SetBlocked(l.errand.Busy()) }() // A slow disk holds the sources back.
	if l.cutting = false; len(l.held.Times()) > 0 {
		l.held.Replace(Frontier{{l.logged}})
	}
	switch leader := l.keeper.leader; {
	case l.wantsCut:
		l.wantsCut, l.cutting = false, true
		l.errand.Start(func(context.Context) (err error) {
			l.segment, err = leader.Cut()
			return err
		})
	case end > l.logged:
		entries := l.takeBefore(end)
		l.errand.Start(func(context.Context) error { return leader.Append(entries, end) })
		l.logged = end
	case !open:
		l.held.Replace(nil)
	}
}

// receive returns the first epoch that is not ready to be logged, and whether any journal is open.
func (l *logger) receive() (end uint64, open bool) {
	end = unheld
	for _, in := range l.journals {
		for _, entries := range in.Messages() {
			if epoch := entries[0].Epoch; epoch < l.keeper.shelf.Committed {
				l.operator.Fail(fmt.Errorf("%s: %w: a sink has the results of epoch %d, which the log lacks; is the folder an old copy?", l.keeper.member.Dir, store.ErrDamaged, epoch))
			}
			l.pending = append(l.pending, entries...)
		}
		for _, t := range in.Frontier() {
			end, open = min(end, t.Epoch()), true
		}
	}
	if !open {
		end = l.logged
		for _, e := range l.pending {
			end = max(end, e.Epoch+1)
		}
	}
	return end, open
}

func (l *logger) takeBefore(end uint64) (entries []store.Entry) {
	slices.SortStableFunc(l.pending, func(a, b store.Entry) int { return cmp.Compare(a.Epoch, b.Epoch) })
	n, _ := slices.BinarySearchFunc(l.pending, end, func(e store.Entry, end uint64) int { return cmp.Compare(e.Epoch, end) })
	entries, l.pending = l.pending[:n], slices.Clone(l.pending[n:])
	return entries
}
