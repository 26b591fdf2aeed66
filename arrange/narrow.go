package arrange

import (
	"math"
	"slices"

	"github.com/gyre-dataflow/gyre/internal/column"
	"github.com/gyre-dataflow/gyre/internal/fastpath"
)

// Clock is the coordinate along which histories are cut. It is event time in a timeline, and the first time domain of a dataflow.
// If that coordinate counts a loop's iterations, the times have no clock.
const Clock = 1

// Interest says at which times a reader will look at a key.
type Interest struct {
	// Key is the position of the key among those sought.
	Key int
	// Epoch is the earliest. It serves only to tell which pages are history.
	Epoch uint64
	// Spans are the values of the [Clock]. They ascend, and do not overlap.
	Spans []column.Range
}

// repays reports whether a page with some epochs may be worth a digest. One that has the reader's own epochs is mostly needed
// as it is, unless it also has history and the reader wants only some of that.
func (in *Interest) repays(epochs column.Range) bool {
	return epochs.Max < in.Epoch || epochs.Min < in.Epoch && in.Spans[0].Max < math.MaxUint64
}

// Narrow replaces the hits of some keys by fewer updates, where it can, that accumulate to the same at the times of interest. A page
// may then be yielded many times, and only its values, times and differences may be read. The interests are in order of their keys.
//
// It must follow [Finder.Find], on the worker whose trace has the batches. The schema is theirs, and must have a clock.
func (f *Finder) Narrow(schema Schema, interests []Interest) {
	found, pages := f.hits, f.pages
	f.hits, f.pages = f.spareHits[:0], f.sparePages[:0]
	start := 0
	for _, p := range pages {
		f.narrowPage(schema, p, found[start:p.end], interests)
		start = p.end
	}
	clear(pages)
	f.spareHits, f.sparePages = found, pages
}

// narrowPage adds the hits of one page, or what replaces them.
func (f *Finder) narrowPage(schema Schema, p pageHits, hits []Hit, interests []Interest) {
	start, times := len(f.hits), p.page.Times()
	f.parts = f.parts[:0]
	var d *digest
	for _, hit := range hits {
		if hit.Hi-hit.Lo >= longHit && !times[Clock].Constant() {
			i, wanted := slices.BinarySearchFunc(interests, hit.Key, func(in Interest, key int) int { return in.Key - key })
			if wanted && interests[i].repays(times[0].Range) {
				if d == nil {
					d = p.batch.digestOf(schema, p.index)
				}
				if f.replace(d, hit, interests[i].Spans) {
					continue
				}
			}
		}
		f.hits = append(f.hits, hit)
	}
	f.endPage(p, start)
	if len(f.parts) > 0 {
		f.addParts(d)
	}
}

// digestOf returns the digest of the page at an index, which it makes if that is due.
func (b *RawBatch) digestOf(schema Schema, index int) *digest {
	if b.digests == nil {
		b.digests = make([]digest, len(b.pages))
	}
	d, p := &b.digests[index], b.pages[index]
	if !d.made && d.wasted > readsPerDigest*p.rows && fastpath.Digests.Allowed() {
		*d = newDigest(schema, p)
	}
	return d
}

// replace lists the parts that stand for a hit, or reports false if the digest does not help.
func (f *Finder) replace(d *digest, hit Hit, spans []column.Range) bool {
	parts, ok := d.appendParts(f.parts, hit, spans)
	if ok {
		f.parts = parts
	} else {
		d.wasted += hit.Hi - hit.Lo
	}
	return ok
}

// addParts adds the hits of the parts. A list of hits may have only one for each key, so there is one of the keys' first parts, one of their second, and so on.
func (f *Finder) addParts(d *digest) {
	fastpath.Digests.Note()
	slices.SortStableFunc(f.parts, func(a, b part) int { return a.list() - b.list() })
	for parts := f.parts; len(parts) > 0; {
		first, start := parts[0], len(f.hits)
		for ; len(parts) > 0 && parts[0].list() == first.list(); parts = parts[1:] {
			f.hits = append(f.hits, parts[0].Hit)
		}
		f.endPage(pageHits{page: d.pageOf(first)}, start)
	}
}
