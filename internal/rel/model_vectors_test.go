//go:build full

package rel

import (
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/gyre-dataflow/gyre/timely"
)

// Joining with meetOf must advance times as the optimal rule of proofs/Compaction.v does.
func TestMeetOfMatchesTheModel(t *testing.T) {
	text, err := os.ReadFile("../../proofs/testdata/compaction.txt")
	if err != nil {
		t.Fatal(err)
	}
	var times timely.Frontier
	for line := range strings.Lines(string(text)) {
		if list, ok := strings.CutPrefix(line, "times "); ok {
			times = modelTimes(t, list)
		} else if name, cell, ok := strings.Cut(line, "|"); ok {
			frontier := modelTimes(t, name)
			floor, _ := meetOf(frontier[:len(frontier)/2], frontier[len(frontier)/2:])
			for i, want := range modelTimes(t, cell) {
				if got := times[i].Join(floor); got != want {
					t.Fatalf("frontier %v advances %v to %v, but in the model to %v", frontier, times[i], got, want)
				}
			}
		}
	}
	if times == nil {
		t.Fatal("found no test data")
	}
}

func modelTimes(t *testing.T, list string) (times timely.Frontier) {
	t.Helper()
	for word := range strings.FieldsSeq(list) {
		var time timely.Time
		for c, part := range strings.Split(strings.Trim(word, "()"), ",") {
			var err error
			if time[c], err = strconv.ParseUint(part, 10, 64); err != nil {
				t.Fatal(err)
			}
		}
		times = append(times, time)
	}
	return times
}
