package checkpoint

import (
	"context"
	"iter"
	"maps"
	"slices"

	"github.com/gyre-dataflow/gyre/arrange"
	"github.com/gyre-dataflow/gyre/internal/checkpoint/recode"
	"github.com/gyre-dataflow/gyre/internal/checkpoint/state"
	"github.com/gyre-dataflow/gyre/internal/checkpoint/store"
)

// carrier makes the revision that a plan calls for. Most blobs stay where they are, and the log is copied.
type carrier struct {
	*plan
	revision store.Revision
	pack     *store.Pack
}

// carryOver writes the blobs that have to change, and returns the revision.
func (p *plan) carryOver() (*store.Revision, error) {
	if err := p.prepareNewStates(); err != nil {
		return nil, err
	}
	c := &carrier{plan: p, revision: store.Revision{Job: p.job, Start: p.startOfRevision(), Logged: p.recovery.Logged}, pack: p.NewPack()}
	var err error
	for _, stored := range slices.Sorted(maps.Keys(p.heirs)) {
		if err = c.carry(stored, p.heirs[stored]); err != nil {
			break
		}
	}
	if err == nil && p.loss != nil {
		err = p.refuse("%v. Keep its type, or load another table from it and then list it in Upgrade.Dropped", p.loss)
	}
	slices.SortStableFunc(c.revision.Entries, state.Entry.Compare)
	return &c.revision, c.pack.Finish(err)
}

// prepareNewStates lets a new sink refuse the run while the folder is still as it was.
func (p *plan) prepareNewStates() error {
	inherited := slices.Collect(maps.Values(p.heirs))
	for _, s := range p.registry.States {
		if s.Prepare != nil && !p.unused && !slices.Contains(inherited, s.Index) {
			p.registry.Job = p.job.ID
			if err := s.Prepare(); err != nil {
				return err
			}
		}
	}
	return nil
}

// startOfRevision returns its first checkpoint, without the blobs.
func (p *plan) startOfRevision() store.Manifest {
	m := p.found.Start
	m.Blobs, m.Migrated = nil, m.Migrated && p.isSame
	switch {
	case p.restarts:
		m.Epoch, m.Derived, m.Events = 0, true, true // Nothing is all that there is to have.
	case p.isSame:
	case p.keepsEvents:
		m.Derived = false
	default: // The tables' entries then count as a part of the checkpoint.
		m.Epoch, m.Derived, m.Events = p.recovery.Logged, false, len(p.job.Program.Events) == 0
	}
	return m
}

func (c *carrier) carry(stored, heir int) error {
	blobs := slices.DeleteFunc(slices.Clone(c.found.Start.Blobs), func(e store.Extent) bool { return e.State != stored })
	entries := c.entries.All(stored)
	is := c.job.States[heir]
	switch {
	case c.conversions[stored] != nil:
		return c.convertTable(stored, heir, blobs, entries)
	case is.Kind == state.Catalog: // Its blocks are entries, whatever their epochs.
		c.keepBlobs(heir, blobs)
		var blocks [][]byte
		for _, e := range entries {
			blocks = append(blocks, e.Data)
		}
		return c.addBlob(heir, len(blocks), slices.Values(blocks))
	case is.Dormant: // No worker will take its entries into the next checkpoint.
		c.keepBlobs(heir, blobs)
		return c.foldEntries(heir, entries)
	}
	c.keepBlobs(heir, blobs)
	for _, e := range entries {
		e.State = heir
		c.revision.Entries = append(c.revision.Entries, e)
	}
	return nil
}

func (c *carrier) keepBlobs(heir int, blobs []store.Extent) {
	for _, e := range blobs {
		e.State, e.AnyBin = heir, e.AnyBin || c.job.States[heir].Dormant // It will outlast this checkpoint's workers.
		c.revision.Start.Blobs = append(c.revision.Start.Blobs, e)
	}
}

// addBlob writes one of so many blocks, unless that is none.
func (c *carrier) addBlob(heir, count int, blocks iter.Seq[[]byte]) error {
	if count == 0 {
		return nil
	}
	e, err := c.pack.Add(context.Background(), blocks)
	e.State, e.AnyBin = heir, true
	c.revision.Start.Blobs = append(c.revision.Start.Blobs, e)
	return err
}

func (c *carrier) foldEntries(heir int, entries []state.Entry) error {
	layout := recode.OfTable(c.job.States[heir].Kind, *c.job.States[heir].Schema)
	sum := layout.NewBuilder()
	for _, e := range entries {
		err := recode.ReadEntry(e, func(page *arrange.Page) {
			layout.Each(page, func(code []byte, _ uint64, diff int64) { sum.Add(code, 0, diff) })
		})
		if err != nil {
			return err
		}
	}
	pages := sum.Pages()
	return c.addBlob(heir, len(pages), arrange.Blocks(pages))
}

// convertTable writes a table again, with its new schema.
func (c *carrier) convertTable(stored, heir int, blobs []store.Extent, entries []state.Entry) error {
	was, is := c.stored.States[stored], c.job.States[heir]
	from, converted := recode.OfTable(was.Kind, *was.Schema), recode.OfTable(is.Kind, *is.Schema).NewBuilder()
	var code []byte
	convertAt := func(epoch uint64) func(*arrange.Page) {
		return func(page *arrange.Page) {
			from.Each(page, func(old []byte, _ uint64, diff int64) {
				code, _ = c.conversions[stored](code[:0], old)
				converted.Add(code, epoch, diff)
			})
		}
	}
	for _, e := range entries {
		if err := recode.ReadEntry(e, convertAt(e.Epoch)); err != nil {
			return err
		}
		c.revision.Entries = append(c.revision.Entries, state.Entry{State: heir, Epoch: e.Epoch, Data: state.Append(nil, recode.Note(converted.Pages())...)})
	}
	for _, e := range blobs {
		if err := arrange.ReadPages(func(use func([]byte) error) error { return c.ReadBlob(e, use) }, convertAt(0)); err != nil {
			return err
		}
	}
	pages := converted.Pages()
	return c.addBlob(heir, len(pages), arrange.Blocks(pages))
}
