package dashboard

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/gyre-dataflow/gyre/timely/eventlog"
)

const (
	mostWorkers = 1 << 12
	// mostEnded is how many dataflows are remembered after their ends.
	mostEnded = 16
)

// A model is what some events add up to. The live page and a replay differ only in where theirs come from.
type model struct {
	run       eventlog.Run
	dataflows map[int]*dataflow
	// newest is the number of the last dataflow that was built, or -1.
	newest  int
	traffic map[int]eventlog.Transferred // by process
	// running is the operator that each worker is stuck in, if any.
	running map[int]stint

	began, latest int64 // the times of the first event and the last
	checkpointed  int64 // 0 if there has been no checkpoint
	failure       string
}

type stint struct {
	dataflow int
	eventlog.Running
}

func newModel(run eventlog.Run) (*model, error) {
	if run.Processes < 1 || run.Workers < run.Processes || run.Workers > mostWorkers || run.Workers%run.Processes != 0 {
		return nil, fmt.Errorf("a run of %d workers in %d processes cannot be shown", run.Workers, run.Processes)
	}
	return &model{run: run, dataflows: map[int]*dataflow{}, newest: -1, traffic: map[int]eventlog.Transferred{}, running: map[int]stint{}}, nil
}

var errOutOfRange = errors.New("an event names a worker, a dataflow, an operator or a point that does not exist")

func within(i, n int) bool { return 0 <= i && i < n }

func (m *model) apply(r eventlog.Record) error {
	if !within(r.Worker, m.run.Workers) {
		return errOutOfRange
	}
	if m.latest = max(m.latest, r.At); m.began == 0 {
		m.began = r.At
	}
	switch e := r.Event.(type) {
	case *eventlog.Transferred:
		m.traffic[r.Worker/(m.run.Workers/m.run.Processes)] = *e
		return nil
	case *eventlog.Failed:
		m.failure = e.Error
		return nil
	case *eventlog.Running:
		m.running[r.Worker] = stint{r.Dataflow, *e}
		return nil
	case *eventlog.Checkpointed:
		m.checkpointed = r.At
	case *eventlog.Built:
		return m.build(r, e)
	}
	if delete(m.running, r.Worker); r.Dataflow > m.newest {
		return errOutOfRange
	}
	if d := m.dataflows[r.Dataflow]; d != nil {
		return d.apply(r)
	}
	return nil
}

// build takes the first worker's word for a dataflow.
func (m *model) build(r eventlog.Record, built *eventlog.Built) error {
	if r.Dataflow <= m.newest {
		return nil
	}
	s, err := newShape(built)
	if err != nil {
		return err
	}
	m.dataflows[r.Dataflow], m.newest = newDataflow(r, s, m.run.Workers), r.Dataflow
	ended := slices.DeleteFunc(m.inOrder(), func(d *dataflow) bool { return !d.hasEnded() })
	for _, d := range ended[:max(0, len(ended)-mostEnded)] {
		delete(m.dataflows, d.id)
	}
	return nil
}

func (m *model) inOrder() []*dataflow {
	return slices.SortedFunc(maps.Values(m.dataflows), func(a, b *dataflow) int { return a.id - b.id })
}

// main returns the dataflow that is most worth showing, or nil if there is none.
func (m *model) main() (best *dataflow) {
	for _, d := range m.inOrder() {
		if best == nil || best.hasEnded() && !d.hasEnded() || best.hasEnded() == d.hasEnded() && len(d.Operators) >= len(best.Operators) {
			best = d
		}
	}
	return best
}

// age is never negative, although the clocks of machines differ.
func age(now, then int64) time.Duration { return time.Duration(max(0, now-then)) }
