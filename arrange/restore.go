package arrange

import "slices"

// Share says which keys to keep, by their hashes. Nil keeps all.
type Share func(hash uint64) bool

// Restore adds the updates in a share of a decoded page, which was part of a batch with the builder's schema. Its keys must follow all
// that were added. The builder takes the page over.
func (b *Builder) Restore(p *Page, share Share) {
	if share != nil {
		b.sharer.add(&b.Updates, b.schema, p, share)
		b.EndKey()
		return
	}
	b.keys.Reset(b.schema.Key)
	p.keys.AppendTo(&b.keys, 0, p.nkey)
	p.directory = b.drafter.directoryOf(p, &b.keys)
	b.AddPage(p)
}

// Restore gives an empty trace its updates. Every reader counts as having acknowledged them.
func (t *Spine) Restore(batches []*RawBatch) {
	t.batches, t.merges = slices.Clone(batches), make([]*merge, len(batches))
}

// Pages returns all the updates that the batcher holds.
func (b *Batcher) Pages() (pages []*Page) {
	for _, s := range b.fresh {
		pages = append(pages, s.page)
	}
	for _, g := range b.waiting.groups {
		pages = append(pages, g.page)
	}
	return pages
}

// Restore adds a share of the updates that [Batcher.Pages] gave, and brings [Batcher.Waiting] up to date.
func (b *Batcher) Restore(pages []*Page, share Share) {
	var s sharer
	var kept Updates
	for _, p := range pages {
		if share == nil {
			b.Add(p)
			continue
		}
		kept.Reset(b.schema)
		s.add(&kept, b.schema, p, share)
		if kept.Len() > 0 {
			b.Add(kept.Pack())
		}
	}
	b.Seal(frontier{{}})
}

// sharer is the storage that it takes to pick a share.
type sharer struct {
	all    Updates
	hashes []uint64
	kept   []int
}

func (s *sharer) add(dst *Updates, schema Schema, p *Page, share Share) {
	s.all.Reset(schema)
	p.Unpack(&s.all)
	s.hashes, s.kept = s.all.Keys.AppendHashes(s.hashes[:0]), s.kept[:0]
	for i, hash := range s.hashes {
		if share(hash) {
			s.kept = append(s.kept, i)
		}
	}
	if len(s.kept) > 0 {
		dst.gather(&s.all, s.kept)
	}
}
