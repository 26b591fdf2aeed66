package proofs_test

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/gyre-dataflow/gyre/progress"
)

func TestTimesMatchTheModel(t *testing.T) {
	for _, tb := range readTables(t, "times.txt") {
		others := tb.times()
		for _, row := range tb.rows {
			a := parseTime(row[0])
			requireRow(t, row,
				spaced(others, func(b Time) string { return bit(a.LessEqual(b)) }),
				showAll(each(others, a.Join)), showAll(each(others, a.Meet)))
		}
	}
}

func TestPathsMatchTheModel(t *testing.T) {
	for _, tb := range readTables(t, "paths.txt") {
		for _, row := range tb.rows {
			path := parsePath(strings.Fields(row[0]))
			requireRow(t, row, bit(path.Advances()), spaced(tb.times(), func(from Time) string {
				if to, ok := path.Apply(from); ok {
					return show(to)
				}
				return "-"
			}))
		}
	}
}

func TestCycleVerdictsMatchTheModel(t *testing.T) {
	for _, tb := range readTables(t, "cycles.txt") {
		pairs := slices.Collect(slices.Chunk(tb.declared["edge"], 2))
		verdicts := strings.Join(slices.Concat(tb.rows...), "")
		for index := 0; ; index++ {
			edges, ok := chooseEdges(pairs, index)
			if !ok {
				break
			}
			want := must(strconv.ParseUint(verdicts[index/4:][:1], 16, 4))&(8>>(index%4)) != 0
			if _, err := progress.NewTracker(tb.graph(edges)); (err == nil) != want {
				t.Fatalf("locations %v, edges %v: NewTracker returned %v, but the model's verdict is %t",
					tb.declared["location"], edges, err, want)
			}
		}
	}
}

// chooseEdges reads index in base 3, and reports false if it has more digits than there are pairs.
func chooseEdges(pairs [][][]string, index int) (edges [][]string, ok bool) {
	for _, pair := range slices.Backward(pairs) {
		if digit := index % 3; digit > 0 {
			edges = append(edges, pair[digit-1])
		}
		index /= 3
	}
	return edges, index == 0
}

// A frontier must not depend on history, so each row is tried on a new tracker, and on one that
// goes through all the rows in a shuffled order.
func TestFrontiersMatchTheModel(t *testing.T) {
	for _, tb := range readTables(t, "frontiers.txt") {
		g := tb.graph(tb.declared["edge"])
		pointstamps := slices.Collect(slices.Chunk(tb.declared["pointstamps"][0], 2))
		update := func(tracker *Tracker, row []string, sign int64) {
			for i, n := range signs(row[0]) {
				tracker.Update(change(pointstamps[i], sign*n))
			}
		}
		used := must(progress.NewTracker(g))
		for _, i := range rand.New(rand.NewPCG(1, 1)).Perm(len(tb.rows)) {
			row := tb.rows[i]
			for _, tracker := range []*Tracker{must(progress.NewTracker(g)), used} {
				update(tracker, row, +1)
				requireRow(t, row, frontiers(g, tracker)...)
				update(tracker, row, -1)
			}
		}
	}
}

// change takes a location and a time as words.
func change(pointstamp []string, delta int64) Change {
	return Change{Location: location(pointstamp[0]), Time: parseTime(pointstamp[1]), Diff: delta}
}

func frontiers(g *Graph, tracker *Tracker) (all []string) {
	tracker.Propagate()
	for at := range progress.Location(g.Len()) {
		all = append(all, showAll(tracker.Frontier(at)))
	}
	return all
}
