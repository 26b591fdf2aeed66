package graphfeed

import (
	"math"

	"github.com/zeebo/xxh3"

	"github.com/gyre-dataflow/gyre/graph/graphio"
)

// A digest tells whether a file still has the updates that were taken from it. It is a part of the state's format.
//
// It does not depend on which rows were set aside, since the clock has a say in that.
type digest struct {
	// texts is a hash of all the rows. If weighted is set it is from format 1, and has their weights too.
	texts    uint64
	weighted bool
	// A header can give a row another meaning. So sample is the last row that could be read, and row its number.
	row    int64
	sample graphio.Update
}

// A digester follows the rows of a file, from the first.
type digester struct {
	count int64
	texts uint64
	// taken is the digest of the first rows, as an earlier run left it. Differs is set once they are known not to match it.
	taken     digest
	takenRows int64
	weighted  uint64
	differs   bool
}

// add is given nil for a row that cannot be read.
func (d *digester) add(u *graphio.Update, text []byte) {
	d.count++
	d.texts = xxh3.HashSeed(text, d.texts)
	if d.count <= d.takenRows {
		d.check(u, text)
	}
}

func (d *digester) check(u *graphio.Update, text []byte) {
	texts := d.texts
	if d.taken.weighted && u != nil {
		d.weighted = xxh3.HashSeed(text, d.weighted^math.Float64bits(u.Weight))
		texts = d.weighted
	}
	d.differs = d.differs || d.count == d.taken.row && (u == nil || *u != d.taken.sample) || d.count == d.takenRows && texts != d.taken.texts
}
