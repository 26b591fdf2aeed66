package main

import (
	"fmt"
	"maps"
	"slices"

	"github.com/gyre-dataflow/gyre/differential"
)

// settle returns one copy of each link that has been added more often than removed, and a copy of a
// link for each removal that no addition matches. Repeats among the untimed rows are one addition.
func settle(untimed, timed *differential.Collection[link]) (present, unmatched *differential.Collection[link]) {
	balance := untimed.Distinct().Concat(timed)
	return balance.Distinct(), balance.Threshold(func(_ link, n int64) int64 { return max(-n, 0) })
}

// unmatchedWarning returns nil if every removal in the file was matched.
func unmatchedWarning(file string, unmatched tally[link]) error {
	total := unmatched.total()
	if total == 0 {
		return nil
	}
	l := slices.MinFunc(slices.Collect(maps.Keys(unmatched)), link.compare)
	example := fmt.Sprintf("%q to %q", l.Src, l.Dst)
	if l.Weight != 0 {
		example += fmt.Sprintf(" with weight %v", l.Weight)
	}
	if total == 1 {
		return fmt.Errorf("%s: 1 removal was never matched by an addition: %s", file, example)
	}
	return fmt.Errorf("%s: %d removals were never matched by an addition, such as %s", file, total, example)
}
