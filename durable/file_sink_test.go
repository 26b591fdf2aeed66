package durable_test

import (
	"context"
	"errors"
	"os"
	"testing"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/durable"
	"github.com/gyre-dataflow/gyre/timely"
)

// writePath runs a program on a network whose sink is the file "out".
func writePath(t *testing.T, store *timely.Store, program func(*network, *differential.Flow) error) error {
	t.Helper()
	n := newNetwork()
	n.sink = durable.FileSink[int64](durable.CSV, "out")
	return differential.Run(t.Context(), timely.Config{Workers: 1, Store: store}, n.build, func(flow *differential.Flow) error { return program(n, flow) })
}

func upTo(vertex int64) func(*network, *differential.Flow) error {
	return func(n *network, flow *differential.Flow) error { return n.extend(flow, vertex, func(int64) {}) }
}

func requireOut(t *testing.T, want string) {
	t.Helper()
	if got := readFile(t, "out"); got != want {
		t.Fatalf("the file has %q, want %q", got, want)
	}
}

func TestANewFolderLeavesTheResultsOfAnotherAlone(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, writePath(t, durable.In("state"), upTo(3)))
	for range 2 {
		requireError(t, writePath(t, durable.In("staet"), upTo(1)), nil, "out is not empty")
		requireOut(t, pathRows(3))
	}
	must(t, os.Remove("out"))
	must(t, writePath(t, durable.In("staet"), upTo(1)))
	requireOut(t, pathRows(1))
}

func TestARunThatIsNotDurableReplacesResultsOnlyWithItsOwn(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, writePath(t, nil, upTo(3)))
	requireError(t, writePath(t, nil, func(_ *network, flow *differential.Flow) error {
		return errors.Join(flow.Begin().Commit(t.Context()), errKilled)
	}), errKilled)
	requireOut(t, pathRows(3))
	must(t, writePath(t, nil, upTo(1)))
	requireOut(t, pathRows(1))
	must(t, writePath(t, nil, upTo(0)))
	requireOut(t, "epoch,diff,record\n")
}

func TestAnOutputThatIsChangedDuringARunFailsIt(t *testing.T) {
	overwrite := func(text string) func() error {
		return func() error { return os.WriteFile("out", []byte(text), 0o600) }
	}
	for name, harm := range map[string]func() error{
		"removed":     func() error { return os.Remove("out") },
		"rotated":     func() error { return errors.Join(os.Rename("out", "out.1"), overwrite("")()) },
		"truncated":   overwrite(""),
		"extended":    overwrite(pathRows(2)),
		"overwritten": overwrite(flipped(pathRows(1), 20)),
	} {
		t.Run(name, func(t *testing.T) {
			for _, last := range []int64{1, 2} { // With 1, no change follows the harm.
				t.Chdir(t.TempDir())
				err := runToEnd(t.Context(), timely.Config{Workers: 1}, func(s *timely.Scope) {
					in := differential.NewInput[int64](s)
					in.UpdateAt(0, timely.Time{1}, 1)
					for v := range last {
						in.UpdateAt(v+1, timely.Time{uint64(v + 1)}, 1)
					}
					durable.Write(in.Collection(), &harmedSink{durable.FileSink[int64](durable.CSV, "out"), harm})
				})
				requireError(t, err, nil, "out ")
			}
		})
	}
}

// A harmedSink calls harm once it has committed the first two changes.
type harmedSink struct {
	durable.Sink[int64]
	harm func() error
}

func (s *harmedSink) Commit(ctx context.Context, changes []differential.Update[int64], next uint64) ([]byte, error) {
	if s.harm == nil {
		return s.Sink.Commit(ctx, changes, next)
	}
	receipt, err := s.Sink.Commit(ctx, changes[:2], 2)
	err, s.harm = errors.Join(err, s.harm()), nil
	if err != nil || len(changes) == 2 {
		return receipt, err
	}
	return s.Sink.Commit(ctx, changes[2:], next)
}
