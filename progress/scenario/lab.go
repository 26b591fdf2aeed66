package scenario

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gyre-dataflow/gyre/progress"
)

// lab is the state of a script.
type lab struct {
	// What is declared.
	graph       progress.Graph[progress.Time, progress.Path]
	names       []string // by location
	workerNames []string
	domains     int
	initial     []pointstamp

	// These are nil until the first command that is no declaration.
	workers  []*worker
	inFlight []pointstamp // messages
	truth    *tracker
	refused  bool // the graph has been found wanting
}

type worker struct {
	name  string
	view  *progress.View[progress.Time, progress.Path]
	held  []pointstamp
	links []link // by receiver
}

type link struct {
	to      *worker
	batches [][]change // oldest first
	delayed bool
}

func newLab() *lab { return &lab{workerNames: []string{"w0"}} }

func (l *lab) coordinates(at progress.Location) int { return 1 + l.domains + l.graph.Depth(at) }

func (l *lab) describe(p pointstamp) string { return fmt.Sprintf("%s %v", l.names[p.Location], p.Time) }

// execute changes nothing if it fails.
func (l *lab) execute(command string) (printed []string, err error) {
	w := &words{lab: l, rest: word.FindAllString(command, -1)}
	if len(w.rest) == 0 {
		return nil, nil
	}
	verb := w.rest[0]
	w.rest = w.rest[1:]
	if declare, ok := declarations[verb]; ok {
		if l.workers != nil {
			return nil, errors.New("declarations must come before all else")
		}
		return nil, declare(l, w)
	}
	ask, act, actor := questions[verb], deliveries[verb], slices.Index(l.workerNames, verb)
	if ask == nil && act == nil && actor < 0 {
		return nil, fmt.Errorf("%q is no command, and no worker (%s)", verb, strings.Join(l.workerNames, ", "))
	}
	switch err := l.start(); {
	case err != nil:
		return nil, err
	case ask != nil:
		return ask(l, w)
	case act != nil:
		return nil, l.check(act(l, w))
	}
	return nil, l.check(l.work(l.workers[actor], w))
}

// start ends the declarations, if it has not yet.
func (l *lab) start() (err error) {
	if l.workers != nil {
		return nil
	}
	if l.truth, err = progress.NewTracker(&l.graph); err != nil {
		l.refused = true
		return l.nameCycle(err)
	}
	var initial []change
	for _, p := range l.initial {
		initial = append(initial, change{Location: p.Location, Time: p.Time, Diff: 1})
	}
	for _, name := range l.workerNames {
		view, err := progress.NewView(&l.graph, len(l.workerNames), initial)
		if err != nil {
			return err
		}
		l.workers = append(l.workers, &worker{name: name, view: view, held: slices.Clone(l.initial)})
		l.truth.Update(initial...)
	}
	for _, from := range l.workers {
		for _, to := range l.workers {
			from.links = append(from.links, link{to: to})
		}
	}
	return l.check(nil)
}

func (l *lab) nameCycle(err error) error {
	cycle, ok := errors.AsType[*progress.CycleError](err)
	if !ok {
		return err
	}
	var names []string
	for _, at := range append(cycle.Cycle, cycle.Cycle[0]) {
		names = append(names, l.names[at])
	}
	return fmt.Errorf("the cycle %s does not advance time within its outermost scope", strings.Join(names, " -> "))
}

// check follows an action, unless that failed. It brings all frontiers up to date, and compares them with the truth.
func (l *lab) check(failure error) error {
	if failure != nil {
		return failure
	}
	l.truth.Propagate()
	for _, w := range l.workers {
		w.view.Propagate()
		for at := range progress.Location(l.graph.Len()) {
			if got, truth := w.view.Frontier(at), l.truth.Frontier(at); !got.Covers(truth) {
				return fmt.Errorf("%s has %v at %s, ahead of the true %v", w.name, got, l.names[at], truth)
			}
		}
	}
	return nil
}
