package column

import (
	"encoding/binary"
	"slices"
	"strings"
)

// Code is one record by itself: each of its words, big-endian, and then its tail. The codes of one shape compare as their records
// do, and none is empty.
type Code string

// Word returns word w of the record.
func (c Code) Word(w int) uint64 {
	b := c[8*w:][:8]
	return uint64(b[0])<<56 | uint64(b[1])<<48 | uint64(b[2])<<40 | uint64(b[3])<<32 | uint64(b[4])<<24 | uint64(b[5])<<16 | uint64(b[6])<<8 | uint64(b[7])
}

// Hash returns what [Records.AppendHashes] gives a record of a shape that is not prefixed.
func (c Code) Hash(shape Shape) (hash uint64) {
	for w := range shape.Words {
		hash = Mix(hash, c.Word(w))
	}
	return hash
}

// AppendCode appends the code of record i.
func (r *Records) AppendCode(dst []byte, i int) []byte {
	for w := range r.Words {
		dst = binary.BigEndian.AppendUint64(dst, r.Words[w].At(i))
	}
	return append(dst, r.Tail(i)...)
}

// Codes is the codes of some records, end to end. It never changes.
type Codes struct {
	all Code
	// ends is nil if no record has a tail. Each code then has the width.
	ends  []int
	width int
}

// At returns the code of record i. It shares the memory of all the others, so one that is to be kept should be cloned.
func (c *Codes) At(i int) Code {
	switch {
	case c.ends == nil:
		return c.all[i*c.width:][:c.width]
	case i == 0:
		return c.all[:c.ends[0]]
	}
	return c.all[c.ends[i-1]:c.ends[i]]
}

// Codes returns the code of every record. Scratch is any buffer, which it may grow.
func (r *Records) Codes(scratch *[]byte) Codes {
	n, width := r.Len(), 8*len(r.Words)
	words := slices.Grow((*scratch)[:0], n*width)[:n*width]
	*scratch = words
	for w := range r.Words {
		for i := range n {
			binary.BigEndian.PutUint64(words[i*width+8*w:], r.Words[w].At(i))
		}
	}
	if len(r.Bytes) == 0 {
		return Codes{all: Code(words), width: width}
	}
	var all strings.Builder
	all.Grow(len(words) + len(r.Bytes))
	ends := make([]int, n)
	for i := range n {
		all.Write(words[i*width:][:width])
		all.Write(r.Tail(i))
		ends[i] = all.Len()
	}
	return Codes{all: Code(all.String()), ends: ends}
}

// AddCode adds the record with a code.
func (r *Records) AddCode(c Code) {
	for w := range r.Words {
		r.Words[w].Append(c.Word(w))
	}
	if r.hasTail {
		r.Bytes = append(r.Bytes, c[8*len(r.Words):]...)
		r.Ends.Append(uint64(len(r.Bytes)))
	}
}
