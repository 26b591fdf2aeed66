package main

import (
	"math"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/timely"
)

const (
	// leader is the worker that feeds the dataflow and hears its results.
	leader = 0
	// endOfTime is later than any time that an update can have, and than any turn.
	endOfTime = math.MaxUint64
	// durableTurn is how many epochs a turn has under --state.
	durableTurn = 1 << 24
)

// dataflow is one worker's ends of the command's dataflow. Only the leader's are used.
//
// Revisions take turns, numbered from 0. A turn is one epoch or, under --state, a run of them: a checkpoint
// stands between epochs, and must be possible while a revision is incomplete.
type dataflow struct {
	turnLength uint64
	// revising says that a time has the event time as a second coordinate.
	revising bool
	// All inputs but timed are fixed from epoch 0.
	untimed, timed    *differential.Input[link]
	declared, sources *differential.Input[vertex]

	size      tally[part]
	unmatched tally[link]
	probes    []*timely.Probe
}

func newDataflow(o options) *dataflow {
	d := &dataflow{turnLength: 1, revising: o.changes && o.lateness > 0, size: tally[part]{}, unmatched: tally[link]{}}
	if o.state != "" {
		d.turnLength = durableTurn
	}
	return d
}

func (d *dataflow) domains() int {
	if d.revising {
		return 1
	}
	return 0
}

// build shows hear each change to the answer, on the leader, when its turn is complete. Under --state its shape
// depends on no flag that a later run may change.
func build[V comparable](d *dataflow, s *timely.Scope, a algorithm[V], o options, hear func(differential.Update[row[V]])) {
	d.untimed, d.timed = differential.NewInput[link](s), differential.NewInput[link](s)
	d.declared, d.sources = differential.NewInput[vertex](s), differential.NewInput[vertex](s)
	p := problem{declared: d.declared.Collection(), sources: d.sources.Collection(), parameters: o.parameters}
	if o.updates == "" && o.state == "" || o.window > 0 { // Nothing is removed that was not added.
		p.links = d.untimed.Collection().Concat(d.timed.Collection()).Distinct()
	} else {
		var unmatched *differential.Collection[link]
		p.links, unmatched = settle(d.untimed.Collection(), d.timed.Collection())
		gather(d, unmatched, func(u differential.Update[link]) { d.unmatched.add(u.Record, u.Diff) })
	}
	gather(d, parts(p, o.summarises()).Consolidate(), func(u differential.Update[part]) { d.size.add(u.Record, u.Diff) })
	answer := a.solve(p)
	if d.turnLength > 1 {
		answer = answer.Delay(func(t timely.Time, _ row[V]) timely.Time {
			return t.Join(timely.Time{d.firstEpoch(d.turnOf(t)+1) - 1})
		})
	}
	gather(d, answer.Consolidate(), hear)
}

func (d *dataflow) turnOf(t timely.Time) uint64   { return t.Epoch() / d.turnLength }
func (d *dataflow) firstEpoch(turn uint64) uint64 { return turn * d.turnLength }

// gather shows every update of a collection to f, on the leader.
func gather[T any](d *dataflow, c *differential.Collection[T], f func(differential.Update[T])) {
	gathered := timely.Exchange(differential.Updates(c), func(differential.Update[T]) uint64 { return leader })
	d.probes = append(d.probes, gathered.Inspect(func(_ timely.Time, u differential.Update[T]) { f(u) }).Probe())
}

// frontier returns the earliest turn that is not complete.
func (d *dataflow) frontier() uint64 {
	if epoch := d.unheard(); epoch != endOfTime {
		return epoch / d.turnLength
	}
	return endOfTime
}

// unheard returns the earliest epoch of which the leader may yet hear.
func (d *dataflow) unheard() uint64 {
	earliest := uint64(endOfTime)
	for _, probe := range d.probes {
		for _, t := range probe.Frontier() {
			earliest = min(earliest, t.Epoch())
		}
	}
	return earliest
}
