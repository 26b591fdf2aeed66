package dashboard

import (
	"cmp"
	"maps"
	"slices"

	"github.com/tidwall/btree"

	"github.com/gyre-dataflow/gyre/progress"
)

type (
	pointstamp = progress.Pointstamp[progress.Time]
	frontier   = progress.Antichain[progress.Time]
)

// anyWorker holds messages, since one worker counts each in and another counts it out.
const anyWorker = -1

// A ledger counts pointstamps as a worker that only listened would. Unlike a worker, it knows who holds each capability.
type ledger struct {
	counts map[pointstamp]map[int]int64 // by holder
	// epochs has how many of the counts are positive in each.
	epochs *btree.Map[uint64, int]
}

func newLedger() ledger { return ledger{map[pointstamp]map[int]int64{}, new(btree.Map[uint64, int])} }

func (l ledger) add(p pointstamp, holder int, delta int64) {
	if l.counts[p] == nil {
		l.counts[p] = map[int]int64{}
	}
	holders := l.counts[p]
	before := holders[holder]
	if holders[holder] += delta; holders[holder] == 0 {
		if delete(holders, holder); len(holders) == 0 {
			delete(l.counts, p)
		}
	}
	switch n, _ := l.epochs.Get(p.Time.Epoch()); {
	case before > 0 == (before+delta > 0):
	case before <= 0:
		l.epochs.Set(p.Time.Epoch(), n+1)
	case n > 1:
		l.epochs.Set(p.Time.Epoch(), n-1)
	default:
		l.epochs.Delete(p.Time.Epoch())
	}
}

func (l ledger) oldest() uint64 {
	if epoch, _, found := l.epochs.Min(); found {
		return epoch
	}
	return noEpoch
}

// A holding is a pointstamp that is outstanding.
type holding struct {
	pointstamp
	count   int64
	workers []int // empty for messages
}

// holdings returns all, earliest first.
func (l ledger) holdings() (all []holding) {
	for p, holders := range l.counts {
		h := holding{pointstamp: p}
		for _, holder := range slices.Sorted(maps.Keys(holders)) {
			if h.count += max(0, holders[holder]); holder != anyWorker && holders[holder] > 0 {
				h.workers = append(h.workers, holder)
			}
		}
		if h.count > 0 {
			all = append(all, h)
		}
	}
	slices.SortFunc(all, func(a, b holding) int { return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.Location, b.Location)) })
	return all
}

// An outlook is what a dataflow's pointstamps imply.
type outlook struct {
	*shape
	// least leaves out the holdings that an earlier one at the same point makes irrelevant.
	holdings, least []holding
	frontiers       []frontier // by point
}

func (d *dataflow) outlook() outlook {
	o := outlook{shape: d.shape}
	if !d.hasEnded() {
		o.holdings = d.stamps.holdings()
	}
	var starts []pointstamp
	earliest := make([]frontier, len(d.Points))
	for _, h := range o.holdings {
		if earliest[h.Location].Insert(h.Time) {
			o.least, starts = append(o.least, h), append(starts, h.pointstamp)
		}
	}
	o.frontiers = d.graph.Frontiers(starts...)
	return o
}

func (o outlook) frontierOf(op int) (f frontier) {
	for _, end := range o.ends[op] {
		for _, t := range o.frontiers[end] {
			f.Insert(t)
		}
	}
	slices.SortFunc(f, progress.Time.Compare)
	return f
}

// routeTo returns the operators by which a holding keeps an operator's frontier where it is, or nil if it does not.
func (o outlook) routeTo(op int, h holding) (operators []int) {
	for _, t := range o.frontierOf(op) {
		for _, end := range o.ends[op] {
			for _, p := range o.graph.Route(h.pointstamp, pointstamp{Location: progress.Location(end), Time: t}) {
				operators = append(operators, o.Points[p.Location].Operator)
			}
			if operators != nil {
				return slices.Compact(operators)
			}
		}
	}
	return nil
}
