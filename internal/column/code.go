package column

import (
	"encoding/binary"
	"slices"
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

// AppendCodes appends the code of every record. They are parts of one string, so a code that is to be kept should be cloned.
// Scratch is any buffer, which it may grow.
func (r *Records) AppendCodes(codes []Code, scratch *[]byte) []Code {
	n, width := r.Len(), 8*len(r.Words)
	buffer := slices.Grow((*scratch)[:0], n*width+len(r.Bytes))
	*scratch = buffer
	if len(r.Bytes) == 0 {
		return r.appendFixedCodes(codes, buffer[:n*width])
	}
	for i := range n {
		buffer = r.AppendCode(buffer, i)
	}
	all := Code(buffer)
	for i := range n {
		length := width + len(r.Tail(i))
		codes, all = append(codes, all[:length]), all[length:]
	}
	return codes
}

// appendFixedCodes is for records without tails, whose codes can be written a column at a time. The buffer must have their length.
func (r *Records) appendFixedCodes(codes []Code, buffer []byte) []Code {
	n, width := r.Len(), 8*len(r.Words)
	for w := range r.Words {
		for i := range n {
			binary.BigEndian.PutUint64(buffer[i*width+8*w:], r.Words[w].At(i))
		}
	}
	all := Code(buffer)
	for i := range n {
		codes = append(codes, all[i*width:][:width])
	}
	return codes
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
