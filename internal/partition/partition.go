// Package partition says which worker owns a key. Every exchange by key, and every restore of state, goes through it.
//
// A key has a hash, which is the same in every process and release. The hash chooses one of 4,096 bins, and a [Table] gives each
// bin's owner. So the keys of a bin stay together on any number of workers, and state moves by bin.
package partition

import (
	"encoding/base64"
	"encoding/binary"
	"errors"
)

const binBits = 12

// Bins is the number of bins.
const Bins = 1 << binBits

// BinOf returns the bin of the keys with a hash.
func BinOf(hash uint64) uint64 { return hash >> (64 - binBits) }

// Table gives the owner of each bin. It never changes.
type Table struct {
	owners  [Bins]uint16
	workers int
}

// Among returns the table that deals the bins out to some workers in turn. That is also how an exchange treats any route, so
// a bin is a route to its owner.
func Among(workers int) *Table {
	t := &Table{workers: workers}
	for bin := range t.owners {
		t.owners[bin] = uint16(bin % workers)
	}
	return t
}

// Workers returns the number of workers. Those beyond [Bins] own nothing.
func (t *Table) Workers() int { return t.workers }

// Owner returns the worker that has the keys with a hash.
func (t *Table) Owner(hash uint64) int { return int(t.owners[BinOf(hash)]) }

// BinsOf returns a worker's bins.
func (t *Table) BinsOf(worker int) (s Set) {
	for bin, owner := range t.owners {
		if int(owner) == worker {
			s[bin/64] |= 1 << (bin % 64)
		}
	}
	return s
}

// Set is some bins, with a bit for each.
type Set [Bins / 64]uint64

// All returns the set of every bin.
func All() Set { return Among(1).BinsOf(0) }

// Has reports whether the keys with a hash are in the set.
func (s *Set) Has(hash uint64) bool { return s[BinOf(hash)/64]>>(BinOf(hash)%64)&1 == 1 }

// Intersect returns the bins that are in both sets.
func (s *Set) Intersect(other *Set) (both Set) {
	for i := range s {
		both[i] = s[i] & other[i]
	}
	return both
}

// MarshalText gives the bits in base 64, those of the first bins first.
func (s *Set) MarshalText() ([]byte, error) {
	bits, err := binary.Append(nil, binary.LittleEndian, s[:])
	return base64.StdEncoding.AppendEncode(nil, bits), err
}

// UnmarshalText undoes [Set.MarshalText].
func (s *Set) UnmarshalText(text []byte) error {
	bits, err := base64.StdEncoding.AppendDecode(nil, text)
	if err != nil || len(bits) != Bins/8 {
		return errors.New("want a set of 4,096 bins")
	}
	_, err = binary.Decode(bits, binary.LittleEndian, s[:])
	return err
}
