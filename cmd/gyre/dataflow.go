package main

import (
	"math"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/timely"
)

const (
	// leader is the worker that feeds the dataflow and hears its results.
	leader = 0
	// endOfTime is later than any time that an update can have.
	endOfTime = math.MaxUint64
)

// dataflow is one worker's ends of the command's dataflow. Only the leader's are used.
type dataflow struct {
	// revising says that a time has two coordinates, the revision and the event time. Otherwise one is both.
	revising bool
	// All inputs but timed are fixed from time 0.
	untimed, timed    *differential.Input[link]
	declared, sources *differential.Input[vertex]

	size      tally[part]
	unmatched tally[link]
	probes    []*timely.Probe
}

// newDataflow shows hear each change to the answer, on the leader.
func newDataflow[V comparable](w *timely.Worker, a algorithm[V], o options, hear func(result[V])) *dataflow {
	d := &dataflow{revising: o.changes && o.lateness > 0, size: tally[part]{}, unmatched: tally[link]{}}
	domains := 0
	if d.revising {
		domains = 1
	}
	w.DataflowWithDomains(domains, func(s *timely.Scope) {
		d.untimed, d.timed = differential.NewInput[link](s), differential.NewInput[link](s)
		d.declared, d.sources = differential.NewInput[vertex](s), differential.NewInput[vertex](s)
		p := problem{declared: d.declared.Collection(), sources: d.sources.Collection(), parameters: o.parameters}
		if o.updates == "" || o.window > 0 { // Nothing is removed that was not added.
			p.links = d.untimed.Collection().Concat(d.timed.Collection()).Distinct()
		} else {
			var unmatched *differential.Collection[link]
			p.links, unmatched = settle(d.untimed.Collection(), d.timed.Collection())
			gather(d, unmatched, func(u differential.Update[link]) { d.unmatched.add(u.Record, u.Diff) })
		}
		gather(d, parts(p, !o.quiet).Consolidate(), func(u differential.Update[part]) { d.size.add(u.Record, u.Diff) })
		gather(d, a.solve(p).Consolidate(), func(u differential.Update[row[V]]) {
			hear(result[V]{u.Time.Epoch(), u.Time[domains], u.Diff, u.Record.Key, u.Record.Val})
		})
	})
	return d
}

// gather shows every update of a collection to f, on the leader.
func gather[T any](d *dataflow, c *differential.Collection[T], f func(differential.Update[T])) {
	gathered := timely.Exchange(differential.Updates(c), func(differential.Update[T]) uint64 { return leader })
	d.probes = append(d.probes, gathered.Inspect(func(_ timely.Time, u differential.Update[T]) { f(u) }).Probe())
}

// frontier returns the earliest revision that is not complete.
func (d *dataflow) frontier() uint64 {
	earliest := uint64(endOfTime)
	for _, probe := range d.probes {
		for _, t := range probe.Frontier() {
			earliest = min(earliest, t.Epoch())
		}
	}
	return earliest
}
