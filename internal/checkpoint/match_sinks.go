package checkpoint

import (
	"cmp"
	"slices"

	"github.com/gyre-dataflow/gyre/internal/checkpoint/state"
	"github.com/gyre-dataflow/gyre/internal/checkpoint/store"
)

// matchSinks pairs sinks that have the same destination or label, and then, in order, those that are left and could be the same. What a
// sink has been given cannot be found again, so one that is left over must be dropped on purpose.
func (p *plan) matchSinks() error {
	stored, heirs := sinksOf(p.stored.States), sinksOf(p.job.States)
	sameDestination := func(was, is store.State) bool { return is.Name != "" && p.nameOf(was, p.stored.States) == is.Name }
	sameLabel := func(was, is store.State) bool {
		return is.Label != "" && was.Label == is.Label && p.mayBeSameSink(was, is)
	}
	for _, same := range []func(was, is store.State) bool{sameDestination, sameLabel} {
		for _, heir := range slices.Clone(heirs) {
			at := slices.IndexFunc(stored, func(i int) bool { return same(p.stored.States[i], p.job.States[heir]) })
			if at < 0 {
				continue
			}
			if err := p.inheritSink(stored[at], heir); err != nil {
				return err
			}
			stored, heirs = slices.Delete(stored, at, at+1), slices.DeleteFunc(heirs, func(i int) bool { return i == heir })
		}
	}
	stored = slices.DeleteFunc(stored, func(i int) bool { return !p.isSame && p.isDropped(p.stored.States[i].Name, p.stored.States[i].Label) })
	return p.matchSinksInOrder(stored, heirs)
}

// mayBeSameSink reports false if two sinks are known to have different destinations.
func (p *plan) mayBeSameSink(was, is store.State) bool {
	return was.Name == "" || is.Name == "" || p.nameOf(was, p.stored.States) == is.Name
}

func (p *plan) matchSinksInOrder(stored, heirs []int) error {
	for len(stored) > 0 {
		first := p.stored.States[stored[0]]
		// A sink with no name may be any, so one of another type is taken for it too, and then refused.
		fits := func(s store.State) bool {
			return p.mayBeSameSink(first, s) && (s.Schema.String() == first.Schema.String() || first.Name+s.Name == "")
		}
		was := slices.DeleteFunc(slices.Clone(stored), func(i int) bool { return i != stored[0] && !fits(p.stored.States[i]) })
		is := slices.DeleteFunc(slices.Clone(heirs), func(i int) bool { return !fits(p.job.States[i]) })
		if len(is) != len(was) {
			is = slices.DeleteFunc(is, func(i int) bool { return p.job.States[i].Label != "" })
		}
		switch {
		case len(is) == 0 && !p.startsAfresh(first) && !p.isDropped(first.Operator):
			name := cmp.Or(first.Name, first.Label, first.Operator)
			return p.refuse("the sink %q is no longer written, and could not be brought up to date later. In durable.Options, list it in Upgrade.Dropped, or in Upgrade.Renamed if it has moved", name)
		case len(is) > 0 && len(is) != len(was):
			return p.refuse("it had %d sinks of %v where this program has %d, and there is no telling which is which; build each that is new or goes in timely.Named", len(was), first.Schema, len(is))
		}
		for n, heir := range is {
			if err := p.inheritSink(was[n], heir); err != nil {
				return err
			}
		}
		stored = slices.DeleteFunc(stored, func(i int) bool { return slices.Contains(was, i) })
		heirs = slices.DeleteFunc(heirs, func(i int) bool { return slices.Contains(is, i) })
	}
	return nil
}

func sinksOf(states []store.State) (positions []int) {
	for i, s := range states {
		if s.Kind == state.Sink {
			positions = append(positions, i)
		}
	}
	return positions
}

// startsAfresh reports whether nothing could go on from a stored sink, because its input starts again and what it has is not known.
func (p *plan) startsAfresh(was store.State) bool {
	return p.restarts || was.FromEvents && !p.keepsEvents || p.found.Start.Migrated && p.readsAgain
}

// inheritSink lets a sink go on from another, if it can.
func (p *plan) inheritSink(stored, heir int) error {
	was, is := p.stored.States[stored], p.job.States[heir]
	switch {
	case p.startsAfresh(was) || was.FromEvents != is.FromEvents && p.keepsEvents:
	case was.Schema.String() != is.Schema.String():
		return p.refuse("the sink %s has rows of %v, which cannot be taken back as rows of %v; write those to another sink", cmp.Or(was.Name, was.Label, "of this job"), was.Schema, is.Schema)
	default:
		p.inherit(stored, heir)
	}
	return nil
}
