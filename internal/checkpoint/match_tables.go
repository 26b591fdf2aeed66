package checkpoint

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gyre-dataflow/gyre/internal/checkpoint/state"
	"github.com/gyre-dataflow/gyre/internal/checkpoint/store"
	"github.com/gyre-dataflow/gyre/internal/record"
)

// tableNamed returns the position of the stored table that is to have a name, or -1.
func (o *Options) tableNamed(stored []store.State, name string) int {
	return slices.IndexFunc(stored, func(s store.State) bool { return s.Kind.IsTable() && o.nameOf(s, stored) == name })
}

// nameOf returns the name that a stored table or sink is to have. A renaming has been applied already if another has its new name.
func (o *Options) nameOf(s store.State, stored []store.State) string {
	renamed, found := o.Renamed[s.Name]
	if !found || slices.ContainsFunc(stored, func(other store.State) bool { return other.Kind.IsNamed() && other.Name == renamed }) {
		return s.Name
	}
	return renamed
}

func (p *plan) matchTables() error {
	var added []string
	for heir, s := range p.job.States {
		if !s.Kind.IsTable() {
			continue
		}
		i := p.tableNamed(p.stored.States, s.Name)
		if first, _, isTwin := strings.Cut(s.Name, state.Twin); isTwin && i < 0 && p.declares(first) {
			return p.refuse("two tables have the name %q, and each is stored by its name", first)
		}
		if _, taken := p.heirs[i]; i < 0 || taken {
			added = append(added, s.Name)
		} else if err := p.inheritTable(i, heir); err != nil {
			return err
		}
	}
	added = slices.DeleteFunc(added, func(name string) bool { return slices.Contains(p.Added, name) })
	for i, s := range p.stored.States {
		_, inherited := p.heirs[i]
		switch {
		case !s.Kind.IsTable() || inherited || s.Partial && p.readsAgain:
		case slices.Contains(p.Dropped, s.Name) && !p.declares(s.Name):
		case len(added) > 0 && !s.Dormant:
			return p.refuse("the table %q is no longer used, and the table %q is new. In durable.Options, list the old one in Upgrade.Renamed or Upgrade.Dropped, or the new one in Upgrade.Added",
				s.Name, added[0])
		default:
			p.keepDormant(i)
		}
	}
	return nil
}

func (p *plan) declares(table string) bool {
	return slices.ContainsFunc(p.job.States, func(s store.State) bool { return s.Kind.IsTable() && s.Name == table && !s.Dormant })
}

func (p *plan) inheritTable(stored, heir int) error {
	was, is := p.stored.States[stored], p.job.States[heir]
	switch {
	case was.Partial && p.readsAgain: // The program loads it again.
		return nil
	case was.Kind == is.Kind && was.Schema.String() == is.Schema.String():
		p.inherit(stored, heir)
		return nil
	case was.Partial:
		return p.refuse("the table %q has only what was written since format 1, so its type cannot change until it has been loaded again", was.Name)
	case was.Kind == state.Table && is.Kind == state.KeyedTable:
		return p.refuse("the table %q is now keyed, and may have several values for a key; load a table of another name from it", was.Name)
	}
	changes := p.Changes
	changes.OnLoss = func(err error) { p.loss = cmp.Or(p.loss, err) }
	if is.Kind == state.KeyedTable { // Two keys could become one.
		changes.Dropped = slices.DeleteFunc(slices.Clone(changes.Dropped), func(path string) bool { return strings.HasPrefix(path, was.Name+".Key.") })
	}
	conversion, err := record.NewConversion(*was.Schema, *is.Schema, was.Name, changes)
	if err != nil {
		return p.refuse("%v. In durable.Options, list a field that has another name in Upgrade.Renamed, and one that is not wanted in Upgrade.Dropped; a key cannot lose fields", err)
	}
	p.inherit(stored, heir)
	p.conversions[stored] = conversion
	return nil
}
