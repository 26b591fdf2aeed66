package durable_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"iter"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/durable"
	"github.com/gyre-dataflow/gyre/internal/testkit/disktest"
	"github.com/gyre-dataflow/gyre/internal/testkit/effort"
	"github.com/gyre-dataflow/gyre/timely"
	"github.com/gyre-dataflow/gyre/timely/timelytest"
)

var seeds = flag.Uint64("seeds", effort.Pick[uint64](1, 2), "how many seeds each property test tries")

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// requireError fails unless err has the cause, if that is not nil, and all the words.
func requireError(t *testing.T, err, cause error, words ...string) {
	t.Helper()
	if err == nil || cause != nil && !errors.Is(err, cause) || slices.ContainsFunc(words, func(w string) bool { return !strings.Contains(err.Error(), w) }) {
		t.Fatalf("got the error %v; want %v, with %q", err, cause, words)
	}
}

func requireSame(t *testing.T, got, want []string) {
	t.Helper()
	for i := range max(len(got), len(want)) {
		if i >= len(got) || i >= len(want) || got[i] != want[i] {
			t.Fatalf("from change %d of %d: got %q, want %q", i, len(want), got[i:min(i+4, len(got))], want[i:min(i+4, len(want))])
		}
	}
}

func writeFile(t *testing.T, path, text string) {
	t.Helper()
	must(t, os.WriteFile(path, []byte(text), 0o600))
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	must(t, err)
	return string(text)
}

// contentsOf returns the text of each file in a folder.
func contentsOf(t *testing.T, dir string) map[string]string {
	t.Helper()
	entries, err := os.ReadDir(dir)
	must(t, err)
	texts := map[string]string{}
	for _, entry := range entries {
		texts[entry.Name()] = readFile(t, filepath.Join(dir, entry.Name()))
	}
	return texts
}

// A ledger is a sink that never forgets. It has a line for each change.
type ledger[T any] struct {
	lines []string
	next  uint64
}

func (l *ledger[T]) Open(context.Context, durable.Resume) (durable.Holding, error) {
	return durable.Holding{Next: l.next}, nil
}
func (l *ledger[T]) Close() error { return nil }

func (l *ledger[T]) Commit(_ context.Context, changes []differential.Update[T], next uint64) ([]byte, error) {
	for _, u := range changes {
		l.lines = append(l.lines, fmt.Sprintf("%d %+d %v", u.Time.Epoch(), u.Diff, u.Record))
	}
	l.next = next
	return nil, nil
}

// runToEnd runs a dataflow whose sources end by themselves.
func runToEnd(ctx context.Context, config timely.Config, build func(*timely.Scope)) error {
	return timely.Run(ctx, config, func(w *timely.Worker) error {
		w.Dataflow(build)
		return nil
	})
}

// A history counts the runs that began with a checkpoint, and those that had a log to replay.
type history struct{ restored, replayed int }

// crashUntilDone runs a program again and again, on clusters of any shape, and cuts the power at a random write of each run.
func (h *history) crashUntilDone(t *testing.T, seed uint64, program func(*timely.Worker) error) {
	t.Helper()
	rng, files := rand.New(rand.NewPCG(seed, 9)), disktest.New()
	for run := 0; ; run++ {
		config := timely.Config{Workers: 1 + rng.IntN(4)}
		if rng.IntN(3) == 0 {
			config = timelytest.Config{Seed: rng.Uint64(), Peers: config.Workers + 1, Processes: 2, MaxSteps: 1 << 30}.Timely()
		}
		every := []time.Duration{1, 1, time.Millisecond, time.Hour}[rng.IntN(4)]
		config.Store = durable.Options{Every: every}.On(files).In("state")
		files.FailAfter(5 + rng.IntN(50+run))
		err := timely.Run(t.Context(), config, func(w *timely.Worker) error {
			if start := w.Recovery(); w.Index() == 0 {
				h.restored, h.replayed = h.restored+int(min(start.Saved, 1)), h.replayed+int(min(start.Logged-start.Saved, 1))
			}
			return program(w)
		})
		if files.Recover(); err == nil {
			return
		}
		requireError(t, err, syscall.ENOSPC)
		files.LosePower(rng)
	}
}

// seedsUntil yields the usual seeds, and then more until the history has what a test needs:
// whether a checkpoint is written before a crash is up to the scheduler.
func seedsUntil(t *testing.T, enough func() bool) iter.Seq[uint64] {
	t.Helper()
	const most = 500
	return func(yield func(uint64) bool) {
		for seed := uint64(0); seed < 2*(*seeds) || !enough(); seed++ {
			if seed == 2*(*seeds)+most {
				t.Fatal("the crashes tested too little")
			}
			if !yield(seed) {
				return
			}
		}
	}
}

func (h *history) hasRestored() bool { return h.restored > 0 }
func (h *history) isEventful() bool  { return h.restored > 0 && h.replayed > 0 }
