package explore

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gyre-dataflow/gyre/progress"
)

// system is the workers, the protocol's nodes, and the links between them.
//
// A message of the dataflow is held by its receiver from the moment that it is sent. Its arrival
// changes no count, so a step for that would add states and no behaviour.
type system[T progress.Timestamp[T], S progress.Summary[T], M any] struct {
	*machine[T, S, M]
	// lists has each worker's pointstamps, sorted, and each link's messages, oldest first.
	lists lists
	// Scratch.
	next       state
	held, list []id
}

// state is a flat list, so that it can be interned: the operations left, and then three slices.
type state struct {
	all   []id
	nodes []id // a node state for each node
	held  []id // a list for each worker
	links []id // a list for each sender and then receiver
}

// emptyList is the first list to be interned.
const emptyList id = 0

func (s *state) operationsLeft() *id { return &s.all[0] }

func (sys *system[T, S, M]) newState() state {
	nodes, workers := len(sys.first), sys.config.Workers
	all := make([]id, 1+nodes+workers+nodes*nodes)
	return state{all, all[1:][:nodes], all[1+nodes:][:workers], all[1+nodes+workers:]}
}

func newSystem[T progress.Timestamp[T], S progress.Summary[T], M any](m *machine[T, S, M]) (*system[T, S, M], state) {
	sys := &system[T, S, M]{machine: m}
	sys.lists.intern(nil)
	sys.next = sys.newState()
	start := sys.newState()
	*start.operationsLeft() = id(m.config.Operations)
	copy(start.nodes, m.first)
	for worker := range start.held {
		for _, p := range m.config.Initial {
			sys.give(&start.held[worker], m.pointstamp(p))
		}
	}
	return sys, start
}

// step is a stimulus to one node, and the worker that gets any pointstamp that it creates.
type step struct {
	stimulus
	holder    int
	isMessage bool
}

// appendWorkSteps adds what the workers can do with their pointstamps.
func (sys *system[T, S, M]) appendWorkSteps(steps []step, from state) []step {
	for worker, list := range from.held {
		sys.held = sys.lists.read(sys.held, list)
		for _, p := range slices.Compact(sys.held) {
			if *from.operationsLeft() > 0 {
				steps = sys.appendGains(steps, worker, from.nodes[worker], p)
			}
			steps = append(steps, step{stimulus: stimulus{state: from.nodes[worker], verb: drops, object: p}, holder: worker})
		}
	}
	return steps
}

func (sys *system[T, S, M]) appendGains(steps []step, worker int, node, held id) []step {
	for _, g := range sys.config.gains(sys.pointstamps.values[held]) {
		s := stimulus{state: node, verb: gains, object: sys.pointstamp(g.Pointstamp)}
		for holder := range sys.config.Workers {
			if g.isMessage || holder == worker {
				steps = append(steps, step{s, holder, g.isMessage})
			}
		}
	}
	return steps
}

// appendProtocolSteps adds the publications and deliveries that would change anything. With none, the protocol is at rest.
func (sys *system[T, S, M]) appendProtocolSteps(steps []step, from state) []step {
	for node, state := range from.nodes {
		s := stimulus{state: state, verb: publishes}
		if t := sys.react(s); t.next != state || len(t.sent) > 0 {
			steps = append(steps, step{stimulus: s})
		}
		for sender := range from.nodes {
			if link := *from.link(sender, node); link != emptyList {
				sys.list = sys.lists.read(sys.list, link)
				steps = append(steps, step{stimulus: stimulus{state, receives, sys.list[0], id(sender)}})
			}
		}
	}
	return steps
}

func (s *state) link(from, to int) *id { return &s.links[from*len(s.nodes)+to] }

// take returns the state after a step, which is borrowed until the next call.
func (sys *system[T, S, M]) take(from state, s step) state {
	next, node, t := sys.next, sys.states.values[s.state].node, sys.react(s.stimulus)
	copy(next.all, from.all)
	next.nodes[node] = t.next
	switch s.verb {
	case gains:
		*next.operationsLeft()--
		sys.give(&next.held[s.holder], s.object)
	case drops:
		sys.removeFirst(&next.held[s.holder], s.object)
	case receives:
		sys.removeFirst(next.link(int(s.sender), node), s.object)
	}
	for _, e := range t.sent {
		link := next.link(node, e.to)
		sys.list = append(sys.lists.read(sys.list, *link), e.message)
		*link = sys.lists.intern(sys.list)
	}
	return next
}

func (sys *system[T, S, M]) give(held *id, pointstamp id) {
	sys.list = append(sys.lists.read(sys.list, *held), pointstamp)
	slices.Sort(sys.list)
	*held = sys.lists.intern(sys.list)
}

func (sys *system[T, S, M]) removeFirst(list *id, element id) {
	sys.list = sys.lists.read(sys.list, *list)
	at := slices.Index(sys.list, element)
	*list = sys.lists.intern(slices.Delete(sys.list, at, at+1))
}

// pointstampsOf returns what the given workers' lists hold.
func (sys *system[T, S, M]) pointstampsOf(held ...id) (all []progress.Pointstamp[T]) {
	for _, list := range held {
		for _, p := range sys.lists.read(nil, list) {
			all = append(all, sys.pointstamps.values[p])
		}
	}
	return all
}

func (sys *system[T, S, M]) describe(s step) string {
	c := sys.config
	who := c.nodeName(sys.states.values[s.state].node)
	switch {
	case s.verb == publishes:
		return who + " publishes"
	case s.verb == receives:
		return fmt.Sprintf("%s receives %s from %s", who, sys.describeMessage(sys.messages.values[s.object]), c.nodeName(int(s.sender)))
	case s.verb == drops:
		return fmt.Sprintf("%s drops %s", who, c.describe(sys.pointstamps.values[s.object]))
	case s.isMessage:
		return fmt.Sprintf("%s sends %s to worker %d", who, c.describe(sys.pointstamps.values[s.object]), s.holder)
	}
	return fmt.Sprintf("%s takes a capability for %s", who, c.describe(sys.pointstamps.values[s.object]))
}

// describeMessage names the locations in a batch. Other messages print themselves.
func (sys *system[T, S, M]) describeMessage(message M) string {
	batch, ok := any(message).(Batch[T])
	if !ok {
		return fmt.Sprint(message)
	}
	var changes []string
	for _, c := range batch {
		changes = append(changes, fmt.Sprintf("%+d for %v at %s", c.Diff, c.Time, sys.config.name(c.Location)))
	}
	return "[" + strings.Join(changes, ", ") + "]"
}
