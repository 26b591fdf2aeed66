package arrange

import "github.com/gyre-dataflow/gyre/internal/column"

// Cursor lists the keys of some batches in order, a block at a time. A [Finder] then says
// where their updates are. The zero value has no keys.
type Cursor struct {
	positions []position
	heads     []column.Row // the key at each position
}

// Reset puts the cursor before the first key of the batches. It keeps no reference to the
// slice, and lets go of each batch at its end.
func (c *Cursor) Reset(batches ...*RawBatch) {
	clear(c.positions)
	c.positions = c.positions[:0]
	for i, b := range batches {
		c.positions = append(c.positions, b.start())
		if i == len(c.heads) {
			c.heads = append(c.heads, column.Row{})
		}
		c.positions[i].read(&c.heads[i])
	}
}

// Seek moves the cursor on to the first key that is not before the given one.
func (c *Cursor) Seek(key *column.Row) {
	for i := len(c.positions) - 1; i >= 0; i-- {
		c.positions[i].seek(key)
		c.arrive(i)
	}
}

// Next adds further keys to keys, each once, until it has limit of them or none is left.
// It reports whether it added any.
func (c *Cursor) Next(keys *column.Records, limit int) bool {
	before := keys.Len()
	for keys.Len() < limit && len(c.positions) > 0 {
		first, second := c.leastTwo()
		p := &c.positions[first]
		end := min(p.page.nkey, p.key+limit-keys.Len())
		if second >= 0 {
			end, _ = p.page.keys.Search(p.key, end, &c.heads[second])
		}
		p.page.keys.AppendTo(keys, p.key, end)
		// If the two are at the same key, the first skips it and the second will list it.
		p.key = max(p.key, end-1)
		c.advance(first)
	}
	return keys.Len() > before
}

// leastTwo returns the positions with the least keys. The second is -1 if there is only one.
func (c *Cursor) leastTwo() (first, second int) {
	second = -1
	for i := 1; i < len(c.positions); i++ {
		if c.heads[i].Compare(&c.heads[first]) < 0 {
			first, second = i, first
		} else if second < 0 || c.heads[i].Compare(&c.heads[second]) < 0 {
			second = i
		}
	}
	return first, second
}

func (c *Cursor) advance(i int) {
	c.positions[i].advance()
	c.arrive(i)
}

// arrive reads the key to which a position has moved, or removes the position if it is at its end.
func (c *Cursor) arrive(i int) {
	if p := &c.positions[i]; !p.done() {
		p.read(&c.heads[i])
		return
	}
	last := len(c.positions) - 1
	c.positions[i], c.positions[last] = c.positions[last], position{}
	c.heads[i], c.heads[last] = c.heads[last], column.Row{Words: c.heads[i].Words}
	c.positions = c.positions[:last]
}

// position is a key of a batch, or its end.
type position struct {
	batch *RawBatch
	page  *Page
	index int // of page
	key   int // within page; past its keys only in the last page
}

func (b *RawBatch) start() position { return position{batch: b, page: b.pages[0]} }

func (p *position) done() bool { return p.key == p.page.nkey }

func (p *position) read(key *column.Row) { p.page.keys.Read(key, p.key) }

func (p *position) advance() {
	p.key++
	if p.done() && p.index+1 < len(p.batch.pages) {
		p.turnTo(p.index + 1)
	}
}

func (p *position) turnTo(index int) {
	p.page, p.index, p.key = p.batch.pages[index], index, 0
}

// seek moves to the first key that is not before the given one, and reports whether it is that one.
func (p *position) seek(key *column.Row) (found bool) {
	if index, _ := p.batch.fences.Search(p.index, len(p.batch.pages)-1, key); index > p.index {
		p.turnTo(index)
	}
	p.key, found = p.page.keys.Search(p.key, p.page.nkey, key)
	return found
}

// pass moves to the first key after the given one.
func (p *position) pass(key *column.Row) {
	if p.seek(key) {
		p.advance()
	}
}
