package workload

import (
	"fmt"
	"strconv"

	"github.com/gyre-dataflow/gyre/bench/internal/scramble"
)

// Checksums summarise a stream of output updates. Both are linear in the
// differences, so they depend neither on the order of the updates nor on
// whether they are consolidated.
type Checksums struct {
	// History covers record, epoch and difference.
	History Digest `json:"checksum,omitempty"`
	// Answer leaves out the epoch, so it covers only the final collection.
	Answer Digest `json:"answer_checksum"`
}

// add accounts for one update. It is not safe for concurrent use: give each
// worker its own, and merge them at the end.
func (c *Checksums) add(record, epoch uint64, diff int64) {
	hash := scramble.Mix(^record) // Record 0 is common, and would mix to 0 and count for nothing.
	c.merge(Checksums{
		History: Digest(uint64(diff) * scramble.Mix(hash+epoch)),
		Answer:  Digest(uint64(diff) * hash),
	})
}

func (c *Checksums) merge(other Checksums) {
	c.History += other.History
	c.Answer += other.Answer
}

// pack makes one record of a key and its value.
func pack(key, value uint32) uint64 { return uint64(key)<<32 | uint64(value) }

// A Digest is a wrapping sum. It is written in hexadecimal, because many JSON
// readers round numbers to 53 bits.
type Digest uint64

func (d Digest) String() string { return fmt.Sprintf("%016x", uint64(d)) }

// MarshalText never fails.
func (d Digest) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText reads what MarshalText wrote.
func (d *Digest) UnmarshalText(text []byte) error {
	n, err := strconv.ParseUint(string(text), 16, 64)
	*d = Digest(n)
	return err
}
