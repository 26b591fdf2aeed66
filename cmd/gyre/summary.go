package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/internal/named"
	"github.com/gyre-dataflow/gyre/internal/plural"
)

func summaryOf(size *differential.Contents[named.Part], elapsed time.Duration, headline string) string {
	line := fmt.Sprintf("%s, %s, %.2f s",
		plural.Count(size.Count(named.VertexPart), "vertex", "vertices"), plural.Count(size.Count(named.EdgePart), "edge", "edges"), elapsed.Seconds())
	if headline == "" {
		return line
	}
	return line + "; " + headline
}

// unmatchedWarning returns nil if every removal in the file was matched.
func unmatchedWarning(file string, unmatched *differential.Contents[named.Link]) error {
	var total int64
	var example string
	for l, n := range unmatched.Counts() {
		if total == 0 {
			example = fmt.Sprintf("%q to %q", l.Src, l.Dst)
		}
		if total == 0 && l.Weight != 0 {
			example += fmt.Sprintf(" with weight %v", l.Weight)
		}
		total += n
	}
	switch total {
	case 0:
		return nil
	case 1:
		return fmt.Errorf("%s: 1 removal was never matched by an addition: %s", file, example)
	}
	return fmt.Errorf("%s: %d removals were never matched by an addition, such as %s", file, total, example)
}

// A summary adds up the rows of an answer, which come in order, for its headline.
type summary[V comparable] struct {
	// word is never called for an empty answer.
	word func(*summary[V]) string
	// beats, unless nil, says that the headline needs only the first row that no other beats. Otherwise it needs how many rows have each value.
	beats  func(a, b V) bool
	best   row[V]
	counts map[V]int64
	total  int64
}

// relevant leaves out of a row what the headline does not need.
func (s *summary[V]) relevant(r row[V]) row[V] {
	if s.beats == nil {
		r.Key = vertex{}
	}
	return r
}

func (s *summary[V]) add(r row[V], n int64) {
	switch {
	case s.beats == nil && s.counts == nil:
		s.counts = map[V]int64{r.Val: n}
	case s.beats == nil:
		s.counts[r.Val] += n
	case s.total == 0 || s.beats(r.Val, s.best.Val):
		s.best = r
	}
	s.total += n
}

func (s *summary[V]) headline() string {
	if s.total == 0 {
		return ""
	}
	return s.word(s)
}

// valuesOf returns them in falling order.
func valuesOf[V cmp.Ordered](s *summary[V]) []V {
	return slices.SortedFunc(maps.Keys(s.counts), func(a, b V) int { return cmp.Compare(b, a) })
}

func farthest[V uint32 | float64](measure string) summary[V] {
	return summary[V]{word: func(s *summary[V]) string {
		return fmt.Sprintf("%d reached, greatest %s %s", s.total, measure, appendReal(tsv, nil, float64(valuesOf(s)[0])))
	}}
}

func groups(one, many string) summary[vertex] {
	return summary[vertex]{word: func(s *summary[vertex]) string {
		return fmt.Sprintf("%s, the largest of %d", plural.Count(int64(len(s.counts)), one, many), slices.Max(slices.Collect(maps.Values(s.counts))))
	}}
}

var highestRank = summary[float64]{beats: func(a, b float64) bool { return a > b }, word: func(s *summary[float64]) string {
	return fmt.Sprintf("highest rank %.4g, at %q", s.best.Val, s.best.Key)
}}

var meanClustering = summary[float64]{word: func(s *summary[float64]) string {
	var sum float64
	for _, value := range valuesOf(s) { // In a fixed order, for the same rounding in every run.
		sum += value * float64(s.counts[value])
	}
	return fmt.Sprintf("mean clustering %.4f", sum/float64(s.total))
}}

var allTriangles = summary[int64]{word: func(s *summary[int64]) string {
	var corners int64
	for value, n := range s.counts {
		corners += value * n
	}
	return plural.Count(corners/3, "triangle", "triangles")
}}

var highestCore = summary[int64]{word: func(s *summary[int64]) string {
	core := valuesOf(s)[0]
	return fmt.Sprintf("highest core %d, with %s", core, plural.Count(s.counts[core], "vertex", "vertices"))
}}
