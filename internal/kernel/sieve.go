package kernel

import (
	"github.com/gyre-dataflow/gyre/arrange"
	"github.com/gyre-dataflow/gyre/internal/diff"
	"github.com/gyre-dataflow/gyre/internal/fastpath"
)

// Sieve is the fast path for a step of a delta join whose right side has no values, where times are
// just epochs. Each left update then passes as often as its key is present, so they need no sorting.
type Sieve struct {
	left  arrange.Schema
	since uint64
	rule  Rule

	batches  []*arrange.RawBatch
	all, out arrange.Updates
	finder   arrange.Finder
	counts   []int64 // for each update of all
	kept     []int
	read     int
}

// NewSieve returns a sieve for the rule [Earlier] or [NotLater].
func NewSieve(left arrange.Schema, right Input, rule Rule) *Sieve {
	return &Sieve{left: left, since: right.Since[0], rule: rule}
}

// Work returns how many updates the sieve has ever read.
func (s *Sieve) Work() int { return s.read }

// Sift returns the updates of a page, in any order, that pass. They are borrowed until the next call.
func (s *Sieve) Sift(page *arrange.Page, right []*arrange.RawBatch) *arrange.Updates {
	fastpath.Sieve.Note()
	for _, b := range right {
		if !s.rule.hides(page.Latest(), b) {
			s.batches = append(s.batches, b)
		}
	}
	s.all.Reset(s.left)
	page.Unpack(&s.all)
	s.finder.FindUnsorted(s.batches, &s.all.Keys)
	s.count()
	s.finder.Reset()
	clear(s.batches)
	s.batches, s.kept = s.batches[:0], s.kept[:0]

	for i, n := range s.counts {
		if n != 0 {
			s.kept = append(s.kept, i)
		}
	}
	s.out.Select(&s.all, s.kept)
	s.out.Diffs.Reset()
	for _, i := range s.kept {
		s.out.Diffs.Append(uint64(diff.Mul(int64(s.all.Diffs.At(i)), s.counts[i])))
	}
	return &s.out
}

// count sums, for each update, the right updates that it meets.
func (s *Sieve) count() {
	s.counts, s.read = append(s.counts[:0], make([]int64, s.all.Len())...), s.read+s.all.Len()
	for page, hits := range s.finder.All() {
		times, diffs := &page.Times()[0], page.Diffs()
		for _, hit := range hits {
			own := s.all.Times[0].At(hit.Key)
			for row := hit.Lo; row < hit.Hi; row++ {
				if t := max(times.At(row), s.since); t < own || t == own && s.rule == NotLater {
					s.counts[hit.Key] = diff.Add(s.counts[hit.Key], int64(diffs.At(row)))
				}
			}
			s.read += hit.Hi - hit.Lo
		}
	}
}
