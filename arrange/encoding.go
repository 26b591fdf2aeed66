package arrange

import (
	"math"

	"github.com/gyre-dataflow/gyre/internal/column"
	"github.com/gyre-dataflow/gyre/internal/wire"
	"github.com/gyre-dataflow/gyre/progress"
)

// AppendBinary appends the page's packed columns, in a form that is the same on every machine.
func (p *Page) AppendBinary(dst []byte) ([]byte, error) {
	times := p.Times()
	for _, n := range [...]int{p.rows, p.nkey, len(p.keys.Words), len(p.vals.Words), len(times)} {
		dst = wire.AppendInt(dst, n)
	}
	dst = p.vals.Encode(p.extra.Encode(p.keys.Encode(dst, p.nkey), p.nkey), p.rows)
	for c := range times {
		dst = times[c].Encode(dst, p.rows)
	}
	return p.diffs.Encode(dst, p.rows), nil
}

// UnmarshalBinary makes a new page a copy of the one that AppendBinary wrote, fit to be unpacked or added
// to a [Batcher]. It allocates in proportion to data.
func (p *Page) UnmarshalBinary(data []byte) error {
	const mostRows = math.MaxInt32 / 8
	mostWords := len(data) // A column takes at least a byte.
	room := column.Room(len(data))
	r := wire.NewReader(room[:copy(room, data)])
	p.rows, p.packedBytes = r.Below(mostRows), len(data)
	p.nkey = r.Below(p.rows + 1)
	k, v, coordinates := r.Below(mostWords), r.Below(mostWords), r.Below(progress.MaxCoordinates+1)
	r.Require(min(p.nkey, k, v, coordinates) > 0)

	p.words = make([]column.Packed, k+v+coordinates)
	p.keys.Decode(r, p.nkey, p.words[:k])
	p.extra.Decode(r, p.nkey)
	r.Require(p.extra.RisesTo(p.nkey, uint64(p.rows-p.nkey)))
	p.vals.Decode(r, p.rows, p.words[k:k+v])
	for c := range coordinates {
		p.words[k+v+c].Decode(r, p.rows)
	}
	p.diffs.Decode(r, p.rows)
	return r.Finish()
}
