package checkpoint

import (
	"cmp"
	"slices"

	"github.com/gyre-dataflow/gyre/internal/checkpoint/state"
	"github.com/gyre-dataflow/gyre/internal/checkpoint/store"
)

// matchEvents finds an heir for each state that comes from events. None may be lost unasked, and none that is new may miss what it needs.
func (p *plan) matchEvents() error {
	taken := map[int]bool{}
	for _, key := range []func(store.State) string{func(s store.State) string { return s.Labelled }, func(s store.State) string { return s.Identity }} {
		for i, was := range p.stored.States {
			if _, inherited := p.heirs[i]; inherited || was.Kind.IsNamed() || key(was) == "" {
				continue
			}
			if heir := slices.IndexFunc(p.job.States, func(s store.State) bool { return key(s) == key(was) }); heir >= 0 && !taken[heir] {
				p.inherit(i, heir)
				taken[heir] = true
			}
		}
	}
	for i, was := range p.stored.States {
		if _, inherited := p.heirs[i]; !inherited && was.FromEvents && !was.Kind.IsNamed() && p.hasContents(i) && !p.isDropped(was.Operator, was.Label, was.Name) {
			return p.refuse("no operator of this program can take the state of %s, since it or what it reads has changed. To keep that state, build the operator in "+
				"timely.Named in both programs. To lose it, list %q in Upgrade.Dropped, or read the sources again", was.Operator, cmp.Or(was.Label, was.Operator))
		}
	}
	return p.requireNothingMissed()
}

func (p *plan) isDropped(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return name != "" && slices.Contains(p.Dropped, name) })
}

func (p *plan) hasContents(stored int) bool {
	return slices.ContainsFunc(p.found.Start.Blobs, func(e store.Extent) bool { return e.State == stored }) ||
		p.entries.Has(stored)
}

// requireNothingMissed fails if a new state would be sent retractions of what it was never sent: the earlier output of
// an operator that keeps its state, or the earlier contents of a table.
func (p *plan) requireNothingMissed() error {
	kept := map[*state.Node][]*state.State{}
	for _, heir := range p.heirs {
		if heir < len(p.registry.States) {
			s := p.registry.States[heir]
			kept[s.Node] = append(kept[s.Node], s)
		}
	}
	for _, n := range p.registry.Nodes {
		if !n.FromEvents || len(n.Own) == 0 || kept[n] != nil {
			continue
		}
		if from := missedBy(n, kept, map[*state.Node]bool{}); from != nil {
			return p.refuse("%s (%s) is new, and would miss all that %s (%s) has given so far; read the sources again to give it that", n.Name, n.Site, from.Name, from.Site)
		}
	}
	return nil
}

// missedBy returns an operator above n whose earlier output may yet be retracted, or nil.
func missedBy(n *state.Node, kept map[*state.Node][]*state.State, seen map[*state.Node]bool) *state.Node {
	for _, in := range n.Inputs {
		switch {
		case seen[in] || in.Role == state.Engine || !in.FromEvents && n.Role == state.Joining:
			continue
		case !in.FromEvents || slices.ContainsFunc(kept[in], func(s *state.State) bool { return s.Kind == state.Trace || s.Kind == state.Keyed || s.Kind.IsTable() }):
			return in
		case kept[in] != nil:
			continue
		}
		seen[in] = true
		if from := missedBy(in, kept, seen); from != nil {
			return from
		}
	}
	return nil
}
