package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gyre-dataflow/gyre/bench/internal/report"
	"github.com/gyre-dataflow/gyre/bench/internal/workload"
)

type (
	job         = workload.Job
	measurement = report.Measurement
)

func named(name string) workload.Workload {
	all := workload.All()
	return all[slices.IndexFunc(all, func(w workload.Workload) bool { return w.Name == name })]
}

// runFake runs a workload of 100 rounds twice on every engine, without
// processes. All measurements agree, except as tamper changes them.
func runFake(t *testing.T, tamper func(job, *measurement) error) (report.Run, error) {
	t.Helper()
	w := named("bfs-latency")
	w.Name = "fake"
	h := harness{engines: workload.Engines(), workers: []int{1, 2}, repeat: 2}
	h.measure = func(_ context.Context, _ workload.Workload, j job) (m measurement, err error) {
		if m.Answer = 7; j.Engine.Incremental() {
			m.History, m.Rounds = 9, countdown(100)
		}
		err = tamper(j, &m)
		return m, err
	}
	return h.runWorkload(t.Context(), w, workload.Size{Rounds: 100})
}

func TestWorkersAreDividedAmongProcesses(t *testing.T) {
	for _, c := range []struct {
		name  string
		hosts int
		want  string
	}{
		{"bfs-load", 0, "1/1 2/1 3/1"}, {"exchange", 0, "2/1 3/1"}, {"exchange-tcp", 0, "2/2 4/2"}, {"bfs-load", 3, "3/3 6/3 9/3"},
	} {
		var got []string
		for _, j := range (harness{engines: []workload.Engine{workload.Rust}, workers: []int{1, 2, 3}, hosts: c.hosts}).jobs(named(c.name), workload.Size{}) {
			got = append(got, fmt.Sprint(j.Workers, "/", j.Processes))
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s on %d hosts: got %v, want %s", c.name, c.hosts, got, c.want)
		}
	}
}

func TestKnownChecksumsBindTheFirstRunToo(t *testing.T) {
	var v verifier
	v.expect(workload.Checksums{Answer: 1})
	if err := v.admit(job{Engine: workload.Plain}, workload.Outcome{}); !strings.Contains(fmt.Sprint(err), "quick.json gave") {
		t.Errorf("got %v", err)
	}
}

func TestEnginesAlternate(t *testing.T) {
	var order []string
	if _, err := runFake(t, func(j job, _ *measurement) error {
		order = append(order, fmt.Sprintf("%s %d", j.Engine, j.Workers))
		return nil
	}); err != nil {
		t.Fatal(err)
	}
	want := "gyre 1, rust 1, gyre 2, rust 2, plain 1, plain 1, rust 2, gyre 2, rust 1, gyre 1"
	if got := strings.Join(order, ", "); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestRecordCollectsRepeats(t *testing.T) {
	runs := 0
	records, err := runFake(t, func(_ job, m *measurement) error {
		runs++
		m.Seconds, m.PeakRSS = float64(runs), int64(100-runs)
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	r := records[0]
	if !slices.Equal(r.Seconds, []float64{1, 10}) || r.PeakRSS != 99 || len(r.Latencies) != 2 || r.Latencies[1]["p50"] != 50e-9 || r.Latencies[1]["p99"] != 99e-9 {
		t.Errorf("got seconds %v, peak RSS %d, latencies %v", r.Seconds, r.PeakRSS, r.Latencies)
	}
}

func TestOneBadMeasurementFailsTheRun(t *testing.T) {
	changeHistory := func(m *measurement) error { m.History++; return nil }
	changeAnswer := func(m *measurement) error { m.Answer++; return nil }
	for _, tc := range []struct {
		run    int // In the order of TestEnginesAlternate, from 1.
		tamper func(*measurement) error
		want   string
	}{
		{2, changeHistory, "fake on rust, workers=1: output histories differ"},
		{3, changeHistory, "fake on gyre, workers=2: output histories differ"},
		{10, changeHistory, "fake on gyre, workers=1: output histories differ"},
		{4, changeAnswer, "fake on rust, workers=2: final answers differ"},
		{5, changeAnswer, "fake on plain, workers=1: final answers differ"},
		{1, func(m *measurement) error { m.Rounds = nil; return nil }, "timed 0 rounds, want 100"},
		{2, func(*measurement) error { return errors.New("killed") }, "fake on rust, workers=1: killed"},
	} {
		runs := 0
		_, err := runFake(t, func(_ job, m *measurement) error {
			if runs++; runs == tc.run {
				return tc.tamper(m)
			}
			return nil
		})
		if err == nil || !strings.Contains(err.Error(), tc.want) {
			t.Errorf("run %d: got error %v, want %q", tc.run, err, tc.want)
		}
	}
}

// countdown returns n, n-1, ..., 1.
func countdown(n int) (samples []time.Duration) {
	for ; n > 0; n-- {
		samples = append(samples, time.Duration(n))
	}
	return samples
}
