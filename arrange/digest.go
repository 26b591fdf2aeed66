package arrange

import (
	"cmp"
	"slices"
	"sort"

	"github.com/gyre-dataflow/gyre/internal/column"
	"github.com/gyre-dataflow/gyre/internal/diff"
)

// A summary serves only readers of the present. A late change concerns a short stretch of the past, and its reader
// would go through the rest of its key's history just to see it cancel. So a page that is often read in vain gets a digest.
// That cuts each key's history into slabs along the clock, and has the sum of all that comes before each.
//
// Claim: at each time u of an [Interest], the parts of a digest that are chosen for it accumulate to what the page does.
//
//  1. Only the clock of an update is ever advanced, so its other coordinates compare with those of u as they did.
//  2. A cut's sum is the slabs before it, advanced to its start. So it equals them if u is at or after that start, and is nothing otherwise.
//  3. For each span, the choice has the slabs that overlap it. Those that it passes over, from cut i to cut j, are replaced
//     by the sum of j less the sum of i.
//  4. Cut i starts after all earlier spans, so by 2 the replacement is nothing in those, as are the slabs. Cut j starts at
//     or before this span, so from there on it equals the slabs.
//  5. The slabs after the last span are left out, and are nothing at u.
//
// A sum has only the records that are present at one end or the other of what it covers. So in each batch a span costs
// about the key's live values and its own updates, however long the history is.

const (
	// longHit is the fewest updates of one key in a page that are worth a digest.
	longHit = 8
	// readsPerDigest is about how many times a page can be read for the cost of a digest. One is made when the page has
	// been read that often in vain, so if it is never used again it has about doubled the cost.
	readsPerDigest = 4
	// leastSlab is the fewest updates in a slab. Nor is one smaller than its sum, so a digest has at most about twice its page's updates.
	leastSlab = 16
)

// digest is what the worker that owns a trace has made of one of its pages.
type digest struct {
	// wasted counts the updates that were read until it was made.
	wasted int
	made   bool
	// page has all the sums and slabs, each sorted by value and time. It has no keys. Negated is nil until it is needed.
	page, negated *Page
	// keys leaves out those whose histories are short, or hardly cancel.
	keys []digestKey
	cuts []cut
}

// digestKey is a key whose updates begin at a position in the original page. Its cuts are from lo to hi, exclusive.
type digestKey struct{ position, lo, hi int }

// cut is a point in a key's history. A key's last cut has no slab. It starts at the key's latest update, which its sum includes.
type cut struct {
	start uint64
	// In the digest's page, the sum of the updates before start is from sum to slab, and those until the next cut are from there to end.
	sum, slab, end int
}

// part is some rows of a digest that are to be read for a key.
type part struct {
	Hit
	rank    int // among the key's parts
	negated bool
}

// list returns a number that the part shares with no other of its key, and with none of the opposite sign.
func (p part) list() int {
	if p.negated {
		return -1 - p.rank
	}
	return p.rank
}

func (d *digest) pageOf(p part) *Page {
	if !p.negated {
		return d.page
	}
	if d.negated == nil {
		d.negated = d.page.Negated()
	}
	return d.negated
}

// appendParts chooses what is to stand for a hit of the original page in some spans. It reports false if the hit itself is as good.
func (d *digest) appendParts(parts []part, hit Hit, spans []column.Range) (_ []part, ok bool) {
	k, ok := slices.BinarySearchFunc(d.keys, hit.Lo, func(k digestKey, position int) int { return k.position - position })
	if !ok {
		return parts, false
	}
	cuts, before, rows := d.cuts[d.keys[k].lo:d.keys[k].hi], len(parts), 0
	add := func(lo, hi int, negated bool) {
		if lo < hi {
			parts, rows = append(parts, part{Hit{hit.Key, lo, hi}, len(parts) - before, negated}), rows+hi-lo
		}
	}
	next := 0 // The slabs before this cut are accounted for.
	for _, span := range spans {
		if first := sort.Search(len(cuts), func(j int) bool { return cuts[j].start > span.Min }) - 1; first > next {
			add(cuts[next].sum, cuts[next].slab, true)
			add(cuts[first].sum, cuts[first].slab, false)
			next = first
		}
		for ; next < len(cuts)-1 && cuts[next].start <= span.Max; next++ {
			add(cuts[next].slab, cuts[next].end, false)
		}
	}
	return parts, shrinks(hit.Hi-hit.Lo, rows)
}

// bytes returns about how much memory the digest takes.
func (d *digest) bytes() int {
	const keySize, cutSize = 24, 32
	bytes := keySize*len(d.keys) + cutSize*len(d.cuts)
	if d.page != nil {
		bytes += d.page.Bytes()
	}
	return bytes
}

// digester makes a digest, a key at a time.
type digester struct {
	digest
	source Updates

	// The digest's rows so far. Each is a row of the source, with another clock and difference if it is part of a sum.
	rows []int
	out  Updates

	// The rows of a key that differ only in those are of one kind, which the first of them in order stands for.
	order []int
	kinds []int   // by row, the position in order of that first
	sums  []int64 // by kind
	live  []int   // the kinds whose sums may not be zero
	byAge []int
}

func newDigest(schema Schema, p *Page) digest {
	g := digester{digest: digest{made: true}, kinds: make([]int, p.rows)}
	g.source.Reset(schema)
	p.Unpack(&g.source)
	schema.Key = column.Shape{Words: 1}
	g.out.Reset(schema)
	for k := range p.nkey {
		if lo, hi := p.start(k), p.start(k+1); hi-lo >= longHit {
			g.addKey(lo, hi)
		}
	}
	if len(g.rows) > 0 {
		g.out.Keys.Words[0].Repeat(0, len(g.rows))
		g.out.Vals.Gather(&g.source.Vals, g.rows)
		for c := range schema.Coordinates {
			if c != Clock {
				g.out.Times[c].Gather(&g.source.Times[c], g.rows)
			}
		}
		g.page = g.out.Pack()
	}
	return g.digest
}

// addKey digests the rows from lo to hi, unless few of them cancel.
func (g *digester) addKey(lo, hi int) {
	g.classify(lo, hi)
	g.accumulate(g.order)
	if !shrinks(hi-lo, len(g.live)) {
		return
	}
	firstCut, clock := len(g.cuts), &g.source.Times[Clock]
	g.addSlabs()
	g.addCut(clock.At(slices.MaxFunc(g.order, g.compareClocks)), nil)
	g.keys = append(g.keys, digestKey{lo, firstCut, len(g.cuts)})
}

// classify finds the kinds of a key's rows, and sets their sums to zero.
func (g *digester) classify(lo, hi int) {
	g.order, g.live, g.sums = g.order[:0], g.live[:0], zeroed(&g.sums, hi-lo)
	for row := lo; row < hi; {
		first := len(g.order)
		for ; row < hi && (len(g.order) == first || g.source.Vals.Compare(row-1, row) == 0); row++ {
			g.order = append(g.order, row)
		}
		slices.SortFunc(g.order[first:], g.compareButClocks)
		for i, kind := first, first; i < len(g.order); i++ {
			if g.compareButClocks(g.order[kind], g.order[i]) != 0 {
				kind = i
			}
			g.kinds[g.order[i]] = kind
		}
	}
}

func (g *digester) compareButClocks(i, j int) int {
	for c := range g.source.Times {
		if order := cmp.Compare(g.source.Times[c].At(i), g.source.Times[c].At(j)); order != 0 && c != Clock {
			return order
		}
	}
	return 0
}

func (g *digester) compareClocks(i, j int) int {
	return cmp.Compare(g.source.Times[Clock].At(i), g.source.Times[Clock].At(j))
}

// accumulate adds some rows to the sums, and leaves live with just the kinds whose sums are not zero, in order.
func (g *digester) accumulate(rows []int) {
	for _, row := range rows {
		kind := g.kinds[row]
		if g.sums[kind] == 0 {
			g.live = append(g.live, kind)
		}
		g.sums[kind] = diff.Add(g.sums[kind], int64(g.source.Diffs.At(row)))
	}
	g.live = slices.DeleteFunc(g.live, func(kind int) bool { return g.sums[kind] == 0 })
	slices.Sort(g.live)
	g.live = slices.Compact(g.live)
}

// addSlabs adds all but the last cut of a key. It sums the key again as it goes.
func (g *digester) addSlabs() {
	clear(g.sums)
	g.live, g.byAge = g.live[:0], append(g.byAge[:0], g.order...)
	slices.SortFunc(g.byAge, g.compareClocks)
	for rest := g.byAge; len(rest) > 0; {
		n := min(len(rest), max(leastSlab, len(g.live)))
		for n < len(rest) && g.compareClocks(rest[n-1], rest[n]) == 0 {
			n++
		}
		start, slab := g.source.Times[Clock].At(rest[0]), rest[:n]
		slices.Sort(slab)
		g.addCut(start, slab)
		g.accumulate(slab)
		rest = rest[n:]
	}
}

// addCut writes the sums as they stand, and then a slab.
func (g *digester) addCut(start uint64, slab []int) {
	c := cut{start: start, sum: len(g.rows)}
	for _, kind := range g.live {
		g.addRow(g.order[kind], start, uint64(g.sums[kind]))
	}
	c.slab = len(g.rows)
	for _, row := range slab {
		g.addRow(row, g.source.Times[Clock].At(row), g.source.Diffs.At(row))
	}
	c.end = len(g.rows)
	g.cuts = append(g.cuts, c)
}

func (g *digester) addRow(row int, clock, difference uint64) {
	g.rows = append(g.rows, row)
	g.out.Times[Clock].Append(clock)
	g.out.Diffs.Append(difference)
}
