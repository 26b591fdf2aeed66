package checkpoint

import (
	"fmt"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/gyre-dataflow/gyre/internal/checkpoint/state"
	"github.com/gyre-dataflow/gyre/internal/checkpoint/store"
)

// This file describes a program's states, so that they can be found again. Nothing here depends on the number of workers or
// processes. The hashes are stored, so the names of operators and all that goes into them are part of the format.

// fingerprints has a hash for each operator, of itself and of all that it reads, but for what comes round a loop.
type fingerprints struct {
	of map[*state.Node]string
	// order is the operators that count, in the order in which they were made.
	order []*state.Node
}

func hashOf(parts ...any) string {
	return fmt.Sprintf("%016x", xxh3.HashString(fmt.Sprintf("%q", parts)))
}

func fingerprint(nodes []*state.Node) fingerprints {
	f := fingerprints{of: map[*state.Node]string{}}
	for _, n := range nodes {
		if n.Role != state.Plumbing && n.Role != state.Engine {
			f.of[n] = hashOf(n.Name, n.Parameters, layoutsOf(n.Own), f.inputsOf(n))
			f.order = append(f.order, n)
		}
	}
	return f
}

// inputsOf returns the hashes of what an operator reads. That of a feedback edge's input is empty until the whole loop has one.
func (f fingerprints) inputsOf(n *state.Node) (hashes []string) {
	for _, in := range n.Inputs {
		switch in.Role {
		case state.Engine:
		case state.Plumbing:
			hashes = append(hashes, f.inputsOf(in)...)
		default:
			hashes = append(hashes, f.of[in])
		}
	}
	return hashes
}

func layoutsOf(states []*state.State) (layouts []string) {
	for _, s := range states {
		layouts = append(layouts, string(s.Kind), s.Layout)
		for _, schema := range s.Schemas {
			layouts = append(layouts, schema.String())
		}
	}
	return layouts
}

// whole returns a hash of the dataflow. Operators that look alike may differ in their functions, so it tells them apart by position.
func (f fingerprints) whole() string {
	positions := fingerprints{of: map[*state.Node]string{}}
	for i, n := range f.order {
		positions.of[n] = fmt.Sprint(i)
	}
	var parts []any
	for _, n := range f.order {
		parts = append(parts, f.of[n], positions.inputsOf(n))
	}
	return hashOf(parts...)
}

// identity returns a hash of an operator and all that its output depends on, loops included.
func (f fingerprints) identity(n *state.Node) string {
	var parts []any
	for _, ancestor := range n.Ancestry() {
		if ancestor.Role != state.Plumbing && ancestor.Name == "Feedback" {
			parts = append(parts, f.inputsOf(ancestor))
		}
	}
	return hashOf(f.of[n], parts)
}

// describe returns the program, but for its executable, and its states. The nodes must be classified.
func describe(r *state.Registry, o *Options) (store.Program, []store.State) {
	f := fingerprint(r.Nodes)
	program := store.Program{Version: o.Version, Settings: o.Settings, Dataflow: f.whole()}
	for _, n := range f.order {
		if n.FromEvents && (n.IsSource || len(n.Own) > 0) && !slices.Contains(program.Events, n.Name) {
			program.Events = append(program.Events, n.Name)
		}
	}
	states := make([]store.State, len(r.States))
	for i, s := range r.States {
		states[i] = store.State{Kind: s.Kind, Operator: s.Node.Name, Name: s.Name, FromEvents: s.Node.FromEvents, Label: s.Label, Partial: s.Partial}
		if s.Kind.IsTable() || s.Kind == state.Sink {
			states[i].Schema = &s.Schemas[0]
		}
	}
	f.identify(r, states)
	return program, states
}

// identify gives the states that come from events their identities. Operators that look alike are told apart by their order and
// their number, so if one of them comes or goes, none is mistaken for another.
func (f fingerprints) identify(r *state.Registry, states []store.State) {
	twins, labelled := map[string][]*state.Node{}, map[string][]*state.State{}
	for _, n := range f.order {
		if n.FromEvents && len(n.Own) > 0 {
			id := f.identity(n)
			twins[id] = append(twins[id], n)
		}
	}
	for id, nodes := range twins {
		for i, n := range nodes {
			for j, s := range n.Own {
				states[s.Index].Identity = hashOf(id, fmt.Sprint(i, len(nodes), j))
			}
		}
	}
	for _, s := range r.States {
		if s.Label != "" && s.Node.FromEvents {
			labelled[s.Label] = append(labelled[s.Label], s)
		}
	}
	for label, group := range labelled {
		whole := []any{label, layoutsOf(group)}
		for _, s := range group {
			whole = append(whole, s.Node.Name, s.Node.Parameters)
		}
		for i, s := range group {
			states[s.Index].Labelled = hashOf(whole, fmt.Sprint(i))
		}
	}
}
