package timely

import (
	"cmp"
	"maps"
	"slices"
	"time"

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
	// Samples are rationed separately for steps, and for returns to the program, which may then stay away for long.
	stepping, returning ration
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
	if l.mu.Lock(); !l.isOpen {
		l.isOpen, l.open = true, append(l.open, l)
	}
	for _, c := range published {
		p := progress.Pointstamp[Time]{Location: c.Location, Time: c.Time}
		if l.net[p] += c.Diff; l.net[p] == 0 {
			delete(l.net, p)
		}
	}
	l.done()
}

func (l *dataflowLog) settle() (int, eventlog.Event) {
	if l.isOpen = false; len(l.net) == 0 {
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

// A ration keeps samples to a small part of a worker's time. It is the time before which there may be none.
type ration int64

// measure samples the operators' usage, if the ration allows or is nil. What was not spent in the last while may be spent at once.
func (l *dataflowLog) measure(r *ration, while time.Duration) {
	const restRatio = 300
	if !l.unmeasured {
		return
	}
	start := l.pump.now()
	if r != nil && start < int64(*r) {
		return
	}
	for _, op := range l.dataflow.operators {
		u := op.measure()
		m := eventlog.Measured{Operator: op.index, Records: u.Records, Bytes: u.Bytes, Queued: u.Queued, Refused: u.Refused}
		m.HeldBack = op.blocked || slices.ContainsFunc(l.dataflow.valves, func(v *Valve) bool { return v.shut && v.operator == op })
		if m != op.log.lastMeasured {
			op.log.lastMeasured, *op.log.measured.edit(l.workerLog) = m, m
			l.done()
		}
	}
	if l.unmeasured = false; r != nil {
		*r = ration(max(int64(*r), start-int64(while)) + restRatio*(l.pump.now()-start))
	}
}

// measureAll is for when the worker stops stepping: to sleep, or to return to its program.
func (w *Worker) measureAll(sleeping bool) {
	for i := 0; w.log != nil && i < len(w.dataflows); i++ {
		if l := w.dataflows[i].log; sleeping {
			l.measure(nil, 0)
		} else {
			l.measure(&l.returning, 2*time.Second)
		}
	}
}

func (l *dataflowLog) report(event eventlog.Event) {
	if l != nil {
		l.add(l.dataflow.id, event)
	}
}
