package main

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/gyre-dataflow/gyre/internal/testkit/effort"
)

// peaks returns the greatest resident set of each process by the end of its load, and then kills it. The
// figure that it would leave at its exit includes its parent's.
func peaks(t *testing.T, all ...*process) (kilobytes []float64) {
	t.Helper()
	send(t, all[0].in, "1\n")
	expect(t, all[0].out, "0 1 member_0 member_0")
	for _, p := range all {
		status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.Process.Pid))
		must(t, err)
		_, field, _ := strings.Cut(string(status), "VmHWM:")
		var peak float64
		_, err = fmt.Sscan(field, &peak)
		must(t, err)
		kilobytes = append(kilobytes, peak)
	}
	for _, p := range all {
		_ = p.Process.Kill() // It may have followed the others already.
	}
	return kilobytes
}

func TestEachOfThreeProcessesNeedsAtMostTwoThirdsOfTheMemory(t *testing.T) {
	effort.NeedsFull(t, "its input is large")
	inDirectoryWith(t, nil)
	t.Setenv("GOGC", "40") // The peak then depends less on when the collector happens to run.
	requireSilentSuccess(t, spawn(t, ".", "generate random --vertices 100000 --edges 6000000 --prefix member_ -o g"))
	const args = "wcc -w 1 --changes --updates - g"
	alone, three := peaks(t, spawn(t, ".", args))[0], peaks(t, newRack(t, 3).startAll(args)...)
	t.Logf("one alone needs %v kB, and three need %v", alone, three)
	for index, peak := range three {
		if peak > alone*2/3 { // Each has a third of the state, and about 60 MB of code and buffers.
			t.Errorf("process %d needs more than two thirds", index)
		}
	}
}
