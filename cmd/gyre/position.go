package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/gyre-dataflow/gyre/graph/graphio"
)

// A position is how far a loader has come, and all that it needs to go on from there.
type position struct {
	loaded bool // GRAPH has been
	// The files' hashes. They are taken only under --state, and are 0 for no file.
	graphSum, verticesSum uint64
	mutual                bool     // by the flag, or by the file's own word
	timed                 bool     // GRAPH has a time column
	unseen                []vertex // the sources that no row has named
	// Of GRAPH's rows that wait for their times, some have been released.
	scheduled, released int64

	// rows counts the updates that have been read, and sum is their hash. A topic has offsets instead of a hash.
	rows             int64
	sum              uint64
	offsets          [][]byte
	greatest         uint64 // time read
	late, unreadable asideMark
	// closed says that the input ended here, and the last revision was printed where it cannot be taken back.
	closed bool
}

// isBeyond compares a position with one that is no later. So offsets that differ are greater.
func (p *position) isBeyond(other *position) bool {
	return p.rows > other.rows || p.released > other.released || p.closed && !other.closed || !slices.EqualFunc(p.offsets, other.offsets, bytes.Equal)
}

func (p *position) clone() position {
	c := *p
	c.unseen, c.offsets = slices.Clone(p.unseen), slices.Clone(p.offsets)
	return c
}

// hashWith adds an update to a hash. The weight is there because a header can move it.
func hashWith(sum uint64, u *graphio.Update, text []byte) uint64 {
	return xxh3.HashSeed(text, sum^math.Float64bits(u.Weight))
}

// skipRead reads past the updates that earlier runs took, and fails unless they are the same.
func (p *position) skipRead(updates *graphio.UpdateReader, in *input) error {
	remedy := "restore them, or start again with another --state"
	if _, regular := in.size(); !regular {
		remedy = "a pipe must send them again, before any new ones"
	}
	var sum uint64
	for row := range p.rows {
		u, err := updates.Read()
		if errors.Is(err, io.EOF) {
			return fmt.Errorf("%s: it has %s, and earlier runs read %d; %s", in.name, count(row, "update", "updates"), p.rows, remedy)
		} else if err != nil {
			return err
		}
		sum = hashWith(sum, &u, updates.Text())
	}
	if sum != p.sum || len(p.offsets) > 0 {
		return fmt.Errorf("%s: what earlier runs read has changed, within the first %s; %s", in.name, count(p.rows, "update", "updates"), remedy)
	}
	return nil
}

// requireSame fails unless a file has the hash that it had.
func requireSame(name string, sum, was uint64) error {
	if sum != was {
		return fmt.Errorf("%s has changed since an earlier run loaded it; restore it, or start again with another --state", name)
	}
	return nil
}

func isRegular(path string) bool {
	info, err := os.Stat(path)
	return path != standardStream && err == nil && info.Mode().IsRegular()
}
