package timely

import (
	"cmp"
	"maps"
	"slices"

	"github.com/gyre-dataflow/gyre/progress"
	"github.com/gyre-dataflow/gyre/timely/eventlog"
)

// A dataflowLog reports a dataflow's shape, progress and size. It is nil in a run without listeners.
type dataflowLog struct {
	*workerLog
	dataflow *Dataflow
	streams  []*point

	// net is the progress that has yet to be reported. The log's lock guards it, and isOpen.
	net    map[progress.Pointstamp[Time]]int64
	isOpen bool
	// recorded is what a detailed log has seen since the last operator's run.
	recorded []change

	unmeasured bool // some operator has run
	// Samples between steps have a budget of their own, so that they leave something for the moment when
	// the worker stops stepping, to sleep or to return to its program.
	stepping, stopping sampleBudget
}

// begin reports the dataflow as it was built. A point that is tracked has its location for a number.
func (l *dataflowLog) begin() {
	d, built := l.dataflow, new(eventlog.Built)
	scopes := map[*Scope]int{}
	var indexOf func(*Scope) int
	indexOf = func(s *Scope) int {
		if _, known := scopes[s]; !known && s != nil {
			parent := indexOf(s.parent)
			scopes[s], built.Scopes = len(built.Scopes), append(built.Scopes, eventlog.Scope{Name: s.title, Parent: parent, Coordinates: s.coordinates})
		}
		return scopes[s]
	}
	indexOf(d.top)
	for _, op := range d.operators {
		built.Operators = append(built.Operators, eventlog.Operator{Name: op.name, Site: op.site, Scope: indexOf(op.scope), Fused: op.logic == nil, Arranged: op.isIndexed})
	}
	points, numbers := slices.Concat(d.points, slices.DeleteFunc(l.streams, func(p *point) bool { return p.tracked })), map[*point]int{}
	for i, p := range points {
		numbers[p], p.log = i, new(pointLog)
		p.log.sent.start(d, eventlog.Sent{Point: i})
		p.log.received.start(d, eventlog.Received{Point: i})
		built.Points = append(built.Points, eventlog.Point{Operator: p.operator.index, Kind: p.kind()})
	}
	for i, p := range points {
		for _, h := range p.next {
			keep, add := h.path.Parts()
			built.Hops = append(built.Hops, eventlog.Hop{From: i, To: numbers[h.to], Keep: keep, Add: add})
		}
	}
	l.streams, l.net = nil, map[progress.Pointstamp[Time]]int64{}
	l.add(d.id, built)
}

func (p *point) kind() eventlog.PointKind {
	switch {
	case p.isInlet:
		return eventlog.Inlet
	case p.operator.logic != nil:
		return eventlog.Outlet
	}
	return eventlog.Pass
}

// progress reports changes at a moment when the worker could have published them. A detailed log has more such moments: after each operator's run.
func (l *dataflowLog) progress(published []change) {
	if l.pump.detailed {
		published, l.recorded = l.recorded, l.recorded[:0]
	}
	if len(published) == 0 {
		return
	}
	l.mu.Lock()
	if !l.isOpen {
		l.isOpen, l.open = true, append(l.open, l)
	}
	for _, c := range published {
		p := progress.Pointstamp[Time]{Location: c.Location, Time: c.Time}
		l.net[p] += c.Diff
		if l.net[p] == 0 {
			delete(l.net, p)
		}
	}
	l.done()
}

func (l *dataflowLog) settle() (int, eventlog.Event) {
	l.isOpen = false
	if len(l.net) == 0 {
		return 0, nil
	}
	var changes []change
	for _, p := range slices.SortedFunc(maps.Keys(l.net), func(a, b progress.Pointstamp[Time]) int {
		return cmp.Or(cmp.Compare(a.Location, b.Location), a.Time.Compare(b.Time))
	}) {
		changes = append(changes, change{Location: p.Location, Time: p.Time, Diff: l.net[p]})
	}
	clear(l.net)
	return l.dataflow.id, &eventlog.Progressed{Changes: changes}
}

func (l *dataflowLog) report(event eventlog.Event) {
	if l != nil {
		l.add(l.dataflow.id, event)
	}
}
