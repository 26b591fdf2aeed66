//go:build full

package workload

import (
	"os"
	"path/filepath"
	"testing"
)

func TestStopwatchRecordsLapsAndProfiles(t *testing.T) {
	clock := stopwatch{cpuProfile: filepath.Join(t.TempDir(), "cpu"), heapProfile: filepath.Join(t.TempDir(), "heap")}
	clock.start()
	if clock.err != nil {
		t.Skipf("the test binary is itself being profiled: %v", clock.err)
	}
	clock.lap()
	clock.lap()
	clock.stop()
	if len(clock.laps) != 2 || clock.laps[0]+clock.laps[1] > clock.elapsed {
		t.Errorf("got laps %v, want two within %v", clock.laps, clock.elapsed)
	}
	for _, path := range []string{clock.cpuProfile, clock.heapProfile} {
		if profile, err := os.ReadFile(path); len(profile) == 0 || clock.err != nil {
			t.Errorf("%s is empty: %v, %v", path, err, clock.err)
		}
	}
}
