package kernel

import (
	"slices"

	"github.com/gyre-dataflow/gyre/internal/diff"
	"github.com/gyre-dataflow/gyre/internal/fastpath"
)

// sorter orders entries by value and time. A key's entries come as a sorted run from each batch, so
// it merges the runs that it finds.
type sorter[T coords] struct {
	spare []entry[T]
	ends  []int // of the runs
}

// shortestRun is the length to which insertion extends a run.
const shortestRun = 24

func before[T coords](a, b *entry[T]) bool {
	return a.val < b.val || a.val == b.val && earlier(&a.time, &b.time)
}

// consolidate sorts entries, sums those that agree in value and time, and drops zero sums. It works
// in place.
func (s *sorter[T]) consolidate(entries []entry[T]) []entry[T] {
	distinct := 1
	for distinct < len(entries) && entries[distinct-1].val < entries[distinct].val {
		distinct++
	}
	if distinct >= len(entries) && fastpath.SortedValues.Take() {
		return entries
	}
	s.sort(entries)
	kept := 0
	for i := 0; i < len(entries); {
		e := entries[i]
		for i++; i < len(entries) && entries[i].val == e.val && entries[i].time == e.time; i++ {
			e.diff = diff.Add(e.diff, entries[i].diff)
		}
		if e.diff != 0 {
			entries[kept] = e
			kept++
		}
	}
	return entries[:kept]
}

func (s *sorter[T]) sort(entries []entry[T]) {
	end := leadingRun(entries)
	if end == len(entries) {
		return
	}
	for s.ends = append(s.ends[:0], end); end < len(entries); s.ends = append(s.ends, end) {
		end += leadingRun(entries[end:])
	}
	s.mergeRuns(entries, 0, s.ends)
	if cap(s.spare) > keptEntries {
		s.spare = nil
	}
}

// leadingRun sorts the start of entries, and returns how far that goes.
func leadingRun[T coords](entries []entry[T]) int {
	for i := 1; i < len(entries); i++ {
		if !before(&entries[i], &entries[i-1]) {
			continue
		}
		if i >= shortestRun {
			return i
		}
		e, j := entries[i], i
		for ; j > 0 && before(&e, &entries[j-1]); j-- {
			entries[j] = entries[j-1]
		}
		entries[j] = e
	}
	return len(entries)
}

// mergeRuns merges those from start on. It cuts them at about the middle entry, so long runs move little.
func (s *sorter[T]) mergeRuns(entries []entry[T], start int, ends []int) {
	if len(ends) == 1 {
		return
	}
	end := ends[len(ends)-1]
	cut, _ := slices.BinarySearch(ends[:len(ends)-2], (start+end)/2)
	s.mergeRuns(entries, start, ends[:cut+1])
	s.mergeRuns(entries, ends[cut], ends[cut+1:])
	s.merge(entries[start:end], ends[cut]-start)
}

// merge combines the runs on either side of middle, from the end.
func (s *sorter[T]) merge(entries []entry[T], middle int) {
	s.spare = append(s.spare[:0], entries[middle:]...)
	right := s.spare
	for len(right) > 0 && middle > 0 {
		if last := len(right) - 1; before(&right[last], &entries[middle-1]) {
			entries[middle+last] = entries[middle-1]
			middle--
		} else {
			entries[middle+last], right = right[last], right[:last]
		}
	}
	copy(entries, right)
}
