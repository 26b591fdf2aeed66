package timely

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/gyre-dataflow/gyre/internal/fault"
	"github.com/gyre-dataflow/gyre/internal/keep"
	"github.com/gyre-dataflow/gyre/internal/store"
)

// This file is how a keeper takes a dataflow's state to the store and back.

// build builds the run's dataflow, and loads its state.
func (k *keeper) build(top *Scope, build func(*Scope)) {
	if k.dataflow != nil {
		fault.Raise(errors.New("a durable run can have only one dataflow"))
	}
	d := top.dataflow
	k.dataflow, d.keeper, k.stopTimer = d, k, func() {}
	k.orders, k.answers = openChannel(d, orderCodec, k.obey), openChannel(d, answerCodec, k.hear)
	k.logger = newLogger(k, top)
	op := NewOperator(top, "Checkpoint")
	op.OnRun(func() {})
	op.site, k.writer = "", op.NewErrand()
	op.OnRelease(func() { k.stopTimer() })
	build(top)

	for _, port := range d.outlets {
		if op := port.operator; op.isSource || len(op.inlets) == 0 {
			port.gate = &gate{keeper: k, port: port}
			k.gates = append(k.gates, port.gate)
		}
	}
	if err := k.restore(); err != nil {
		panic(&Error{Err: err})
	}
}

func (k *keeper) restore() error {
	outline := k.outline()
	if err := k.compare(outline); err != nil {
		return err
	}
	if k.leader != nil {
		if err := k.leader.Claim(outline); err != nil {
			return err
		}
	} else if !k.shelf.Fresh {
		if err := k.member.CheckShared(); err != nil {
			return err
		}
	}
	if k.load(); k.leader == nil {
		return nil
	}
	k.setTimer()
	return k.leader.Start()
}

// shaping is the operators without state that an outline names. The rest leave records as they are, or may come and go with the number of processes.
var shaping = []string{"Map", "FlatMap", "Filter", "Negate", "Explode"}

// outline returns a line for each state, source and shaping operator, which says what it reads. It is the same on any number of workers.
func (k *keeper) outline() (lines []string) {
	firstLine := map[*Operator]int{}
	for _, op := range k.dataflow.operators {
		states := k.shelf.States[op]
		if len(states) == 0 && (op.isSource || slices.Contains(shaping, op.name)) {
			states = []keep.State{{}}
		}
		if len(states) > 0 {
			firstLine[op] = len(k.owners)
			k.states, k.owners = append(k.states, states...), append(k.owners, slices.Repeat([]*Operator{op}, len(states))...)
		}
	}
	for i, op := range k.owners {
		line := op.name + ": " + k.states[i].Layout
		if inputs := inputsOf(op, firstLine, map[*Operator][]reading{}); firstLine[op] == i && len(inputs) > 0 {
			line = fmt.Sprint(strings.TrimSpace(line), " after ", inputs)
		}
		lines = append(lines, strings.TrimRight(line, ": "))
	}
	return lines
}

// A reading is a line of the outline, and the number of ways in which its records reach an operator.
type reading struct{ line, ways int }

func (r reading) String() string {
	if r.ways == 1 {
		return strconv.Itoa(r.line)
	}
	return fmt.Sprintf("%dx%d", r.ways, r.line)
}

// inputsOf returns the nearest operators upstream that have a line, in the order of op's inputs.
func inputsOf(op *Operator, lines map[*Operator]int, known map[*Operator][]reading) (inputs []reading) {
	known[op] = nil // A cycle ends here.
	for _, from := range op.upstream {
		more, visited := known[from]
		if line, listed := lines[from]; listed {
			more = []reading{{line, 1}}
		} else if !visited {
			more = inputsOf(from, lines, known)
		}
		for _, r := range more {
			if i := slices.IndexFunc(inputs, func(other reading) bool { return other.line == r.line }); i >= 0 {
				inputs[i].ways += r.ways
			} else {
				inputs = append(inputs, r)
			}
		}
	}
	known[op] = inputs
	return inputs
}

func (k *keeper) compare(outline []string) error {
	saved := k.shelf.Outline
	if saved == nil || slices.Equal(saved, outline) {
		return nil
	}
	i := 0
	for i < min(len(saved), len(outline)) && saved[i] == outline[i] {
		i++
	}
	had, has := "no further operator", "no further operator"
	if i < len(saved) {
		had = fmt.Sprintf("%q", saved[i])
	}
	if i < len(outline) {
		has = fmt.Sprintf("%q (%s)", outline[i], k.owners[i].site)
	}
	return fmt.Errorf("%s: %w: its dataflow has %s where this one has %s; a changed dataflow needs a new folder", k.member.Dir, store.ErrDifferentJob, had, has)
}

func (k *keeper) load() {
	stored := map[int][]keep.Stored{}
	for i, e := range k.shelf.Extents {
		read := func(use func([]byte) error) error { return k.member.Read(e, use) }
		stored[e.State] = append(stored[e.State], keep.Stored{ID: uint64(i + 1), Worker: e.Worker, Read: read})
	}
	for line, state := range k.states {
		if k.worker.running = k.owners[line]; state.Load != nil {
			if err := state.Load(stored[line]); err != nil {
				k.owners[line].Fail(err)
			}
		}
	}
	k.worker.running = nil
}

func (k *keeper) snapshot() (pieces []store.Piece) {
	for _, op := range k.dataflow.operators {
		if op.queued > 0 {
			op.Fail(errors.New("a checkpoint cannot save messages of later epochs that are left unread"))
		}
	}
	for _, check := range k.checks {
		check()
	}
	for line, state := range k.states {
		if k.worker.running = k.owners[line]; state.Save != nil {
			for _, p := range state.Save() {
				p.State = line
				pieces = append(pieces, p)
			}
		}
	}
	k.worker.running = nil
	return pieces
}
