package checkpoint

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gyre-dataflow/gyre/internal/checkpoint/state"
	"github.com/gyre-dataflow/gyre/internal/checkpoint/store"
	"github.com/gyre-dataflow/gyre/internal/record"
)

// plan says what becomes of each stored state under the program that has been built.
type plan struct {
	*resumption
	registry    *state.Registry
	stored, job store.Job
	// isSame says that the program is the one that wrote the folder, and keepsEvents that the state from events goes on.
	isSame, keepsEvents bool
	// heirs has, for each stored state that is kept, its position in the job.
	heirs map[int]int
	// conversions has those of the stored tables whose records change.
	conversions map[int]record.Conversion
}

// ChangeError refuses a changed program, because the folder has state that it could neither trust nor rebuild.
type ChangeError struct {
	Dir, Difference string
	// Operators are those that have the state.
	Operators []string
}

func (e *ChangeError) Error() string {
	return fmt.Sprintf("%s: %v: %s. The state of %s comes from events, so it cannot be rebuilt from the folder. In durable.Options, set Upgrade.Events to "+
		"KeepState to apply the new code to later events only, or to ReadAgain to drop that state and read the sources from their start",
		e.Dir, store.ErrDifferentJob, e.Difference, strings.Join(e.Operators, ", "))
}

// Unwrap returns [store.ErrDifferentJob].
func (e *ChangeError) Unwrap() error { return store.ErrDifferentJob }

func (p *plan) refuse(format string, args ...any) error {
	return fmt.Errorf("%s: %w: %s", p.Dir, store.ErrDifferentJob, fmt.Sprintf(format, args...))
}

func (p *plan) match() error {
	p.heirs, p.conversions = map[int]int{}, map[int]record.Conversion{}
	if err := p.compare(); err != nil {
		return err
	}
	for i, s := range p.stored.States {
		if p.isSame && !s.Kind.IsNamed() {
			p.inherit(i, i)
		}
	}
	if err := cmp.Or(p.matchTables(), p.matchSinks()); err != nil {
		return err
	}
	p.matchCatalog()
	if p.keepsEvents && !p.isSame {
		return p.matchEvents()
	}
	return nil
}

// compare finds whether the program has changed, and fails if it may not.
func (p *plan) compare() error {
	was := p.stored.Program
	difference, err := p.differenceFrom(was)
	if err != nil {
		return err
	}
	if difference == "" && (was.Dataflow != p.job.Program.Dataflow || !slices.Equal(was.Events, p.job.Program.Events)) {
		difference = "its dataflow has other operators, connections, types or parameters"
		if p.ReadAgain && len(was.Events) > 0 && p.canStillReadAgain() {
			p.readsAgain, p.recovery.Saved = true, 0
		}
	}
	p.isSame, p.keepsEvents = difference == "", len(was.Events) > 0 && !p.readsAgain
	switch {
	case p.isSame:
		return nil
	case p.found.Start.Migrated && !p.readsAgain:
		return p.refuse("%s. The folder has just been migrated from format 1, and the program that did so must take a checkpoint before it changes", difference)
	case !p.keepsEvents || p.KeepEvents:
		return nil
	case p.ReadAgain:
		return p.refuse("%s. To read the sources again, also give the program another Version", difference)
	}
	return &ChangeError{p.Dir, difference, was.Events}
}

// canStillReadAgain reports whether the sources can start afresh, although the program was told where the run starts before the dataflow
// was known to differ. One that has no journal may have skipped what it was told is saved, and a partial table has been built as such.
func (p *plan) canStillReadAgain() bool {
	isJournal := func(s *state.State) bool { return s.Kind == state.Journal }
	maySkip := func(n *state.Node) bool { return n.IsSource && n.FromEvents && !slices.ContainsFunc(n.Own, isJournal) }
	return !slices.ContainsFunc(p.registry.Nodes, maySkip) && !slices.ContainsFunc(p.stored.States, func(s store.State) bool { return s.Partial })
}

func (p *plan) inherit(stored, heir int) {
	p.heirs[stored] = heir
	p.job.States[heir].Partial = p.stored.States[stored].Partial && p.keepsEvents
}

// keepDormant keeps a stored state that the program has no use for.
func (p *plan) keepDormant(stored int) {
	s := p.stored.States[stored]
	s.Dormant = true
	p.heirs[stored], p.job.States = len(p.job.States), append(p.job.States, s)
}

// tableNamed returns the position of the stored table that is to have a name, or -1.
func (o *Options) tableNamed(stored []store.State, name string) int {
	if i := slices.IndexFunc(stored, func(s store.State) bool { return s.Kind.IsTable() && s.Name == name }); i >= 0 {
		return i
	}
	return slices.IndexFunc(stored, func(s store.State) bool { return s.Kind.IsTable() && o.Renamed[s.Name] == name && name != "" })
}

func (p *plan) matchTables() error {
	var added []string
	for heir, s := range p.job.States {
		if !s.Kind.IsTable() {
			continue
		}
		i := p.tableNamed(p.stored.States, s.Name)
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

func (p *plan) matchCatalog() {
	isCatalog := func(s store.State) bool { return s.Kind == state.Catalog }
	stored, heir := slices.IndexFunc(p.stored.States, isCatalog), slices.IndexFunc(p.job.States, isCatalog)
	switch {
	case stored >= 0 && heir >= 0:
		p.inherit(stored, heir)
	case stored >= 0:
		p.keepDormant(stored)
	}
}

// matchSinks pairs sinks that have the same name, and then, in order, those that are left with the same type.
func (p *plan) matchSinks() error {
	stored, heirs := sinksOf(p.stored.States), sinksOf(p.job.States)
	for _, key := range []func(store.State) string{func(s store.State) string { return s.Label }, func(s store.State) string { return s.Name }} {
		for _, heir := range slices.Clone(heirs) {
			name := key(p.job.States[heir])
			at := slices.IndexFunc(stored, func(i int) bool { return name != "" && key(p.stored.States[i]) == name })
			if at < 0 {
				continue
			}
			if err := p.inheritSink(stored[at], heir); err != nil {
				return err
			}
			stored, heirs = slices.Delete(stored, at, at+1), slices.DeleteFunc(heirs, func(i int) bool { return i == heir })
		}
	}
	stored = slices.DeleteFunc(stored, func(i int) bool { return p.isDropped(p.stored.States[i]) && !p.isSame })
	return p.matchSinksInOrder(stored, heirs)
}

func (p *plan) matchSinksInOrder(stored, heirs []int) error {
	for len(stored) > 0 {
		first := p.stored.States[stored[0]]
		// A sink with no name may be any, so one of another type is taken for it too, and then refused.
		fits := func(s store.State) bool { return s.Schema.String() == first.Schema.String() || first.Name+s.Name == "" }
		was := slices.DeleteFunc(slices.Clone(stored), func(i int) bool { return !fits(p.stored.States[i]) })
		is := slices.DeleteFunc(slices.Clone(heirs), func(i int) bool { return !fits(p.job.States[i]) })
		if len(is) > 0 && len(is) != len(was) {
			is = slices.DeleteFunc(is, func(i int) bool { return p.job.States[i].Label != "" })
		}
		if len(is) > 0 && len(is) != len(was) {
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

// inheritSink lets a sink go on from another, if it is known what that has, or if its input goes on too. Otherwise the sink starts afresh.
func (p *plan) inheritSink(stored, heir int) error {
	was, is := p.stored.States[stored], p.job.States[heir]
	switch {
	case p.restarts || was.FromEvents && !p.keepsEvents || was.FromEvents != is.FromEvents && p.keepsEvents || p.found.Start.Migrated && p.readsAgain:
	case was.Schema.String() != is.Schema.String():
		return p.refuse("the sink %s has rows of %v, which cannot be taken back as rows of %v; write those to another sink", cmp.Or(was.Name, was.Label, "of this job"), was.Schema, is.Schema)
	default:
		p.inherit(stored, heir)
	}
	return nil
}

func (p *plan) isDropped(s store.State) bool {
	return slices.ContainsFunc(p.Dropped, func(name string) bool { return name != "" && (name == s.Operator || name == s.Label || name == s.Name) })
}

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
		if _, inherited := p.heirs[i]; !inherited && was.FromEvents && !was.Kind.IsNamed() && p.hasContents(i) && !p.isDropped(was) {
			return p.refuse("no operator of this program can take the state of %s, since it or what it reads has changed. To keep that state, build the operator in "+
				"timely.Named in both programs. To lose it, list %q in Upgrade.Dropped, or read the sources again", was.Operator, cmp.Or(was.Label, was.Operator))
		}
	}
	return p.requireNothingMissed()
}

func (p *plan) hasContents(stored int) bool {
	return slices.ContainsFunc(p.found.Start.Blobs, func(e store.Extent) bool { return e.State == stored }) ||
		slices.ContainsFunc(p.entries, func(e state.Entry) bool { return e.State == stored })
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
