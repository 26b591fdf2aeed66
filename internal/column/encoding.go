package column

import (
	"encoding/binary"

	"github.com/gyre-dataflow/gyre/internal/wire"
)

// Encode appends the column, which has n words: its range, and then its packed bytes as they are.
func (p *Packed) Encode(dst []byte, n int) []byte {
	dst = binary.AppendUvarint(binary.AppendUvarint(dst, p.Min), p.Max-p.Min)
	return append(dst, p.data[:n*p.width]...)
}

// Decode reads a column of n words. It keeps the reader's bytes, whose storage must run on as [Room]'s does.
func (p *Packed) Decode(r *wire.Reader, n int) {
	p.Min = r.Uint()
	p.Max = p.Min + r.Uint()
	p.chooseWidth()
	p.data = r.Take(n * p.width)
	if len(p.data) == 0 {
		p.data, p.width, p.mask = noRoom[:], 0, 0 // Safe to read, even if the reader has failed.
	}
}

// Encode appends the records, of which there are n.
func (p *PackedRecords) Encode(dst []byte, n int) []byte {
	for w := range p.Words {
		dst = p.Words[w].Encode(dst, n)
	}
	if p.tails == nil {
		return wire.AppendInt(dst, 0)
	}
	return p.tails.ends.Encode(wire.AppendBytes(dst, p.tails.bytes), n)
}

// Decode is like [Packed.Decode]. It takes over words, as Plan does.
func (p *PackedRecords) Decode(r *wire.Reader, n int, words []Packed) {
	p.Words = words
	for w := range words {
		words[w].Decode(r, n)
	}
	if bytes := r.Bytes(); len(bytes) > 0 {
		p.tails = &packedTails{bytes: bytes}
		p.tails.ends.Decode(r, n)
		r.Require(p.tails.ends.RisesTo(n, uint64(len(bytes))))
	}
}

// RisesTo reports whether the n words never fall, and end at last.
func (p *Packed) RisesTo(n int, last uint64) bool {
	for i := 1; i < n && !p.Constant(); i++ {
		if p.At(i) < p.At(i-1) {
			return false
		}
	}
	return n > 0 && p.At(n-1) == last
}
