package timelytest_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"go.uber.org/goleak"

	"github.com/gyre-dataflow/gyre/communication"
	"github.com/gyre-dataflow/gyre/timely"
	"github.com/gyre-dataflow/gyre/timely/timelytest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func byValue(n int) uint64 { return uint64(n) }

// countdown sends each worker's numbers round a loop, less one and to another worker on each trip.
// It notes the trips in the order in which they happen.
func countdown(trips *[]string) func(*timely.Worker) error {
	return func(w *timely.Worker) error {
		var in *timely.Input[int]
		w.Dataflow(func(s *timely.Scope) {
			in = timely.NewInput[int](s)
			loop := s.Nest("countdown")
			back := timely.NewFeedback[int](loop, 1)
			body := timely.Map(timely.Exchange(in.Stream().Enter(loop).Concat(back.Stream()), byValue), func(n int) int {
				*trips = append(*trips, fmt.Sprint(n, " on ", w.Index()))
				return n - 1
			})
			back.Connect(body.Filter(func(n int) bool { return n > 0 }))
			body.Leave().Probe()
		})
		for epoch := range uint64(3) {
			in.AdvanceTo(timely.Time{epoch})
			in.Send(4 + w.Index())
			if err := w.Step(); err != nil {
				return err
			}
		}
		return nil
	}
}

// randomConfig varies the workers and processes with the seed.
func randomConfig(seed uint64) timelytest.Config {
	workers := 2 + int(seed%3)
	return timelytest.Config{Peers: workers, Processes: 1 + int(seed/3)%workers, Seed: seed}
}

func TestALoopIsSafeAndLive(t *testing.T) {
	for seed := range uint64(200) {
		var trips []string
		config := randomConfig(seed)
		if err := timelytest.Run(t.Context(), config, countdown(&trips)); err != nil {
			t.Fatal(err)
		}
		if want := 3 * config.Peers * (7 + config.Peers) / 2; len(trips) != want {
			t.Fatalf("seed %d: %d trips, want %d", seed, len(trips), want)
		}
	}
}

func TestASeedReplaysItsRunAndNoOther(t *testing.T) {
	record := func(seed uint64) string {
		var trace bytes.Buffer
		var trips []string
		config := timelytest.Config{Peers: 4, Processes: 2, Seed: seed, Trace: &trace}
		if err := errors.Join(timelytest.Run(t.Context(), config, countdown(&trips)), checkLeast(t, config)); err != nil {
			t.Fatal(err)
		}
		return fmt.Sprint(trips, &trace)
	}
	var runs []string
	for seed := range uint64(20) {
		run := record(seed)
		if record(seed) != run || slices.Contains(runs, run) {
			t.Fatalf("seed %d gives two runs, or the run of another seed", seed)
		}
		runs = append(runs, run)
	}
}

func TestEachSendersRecordsStayInOrderButSendersInterleave(t *testing.T) {
	firsts := map[int]bool{}
	for seed := range uint64(40) {
		var got []int
		err := timelytest.Run(t.Context(), timelytest.Config{Peers: 3, Processes: 1 + int(seed%3), Seed: seed}, func(w *timely.Worker) (err error) {
			var in *timely.Input[int]
			w.Dataflow(func(s *timely.Scope) {
				in = timely.NewInput[int](s)
				timely.Exchange(in.Stream(), func(int) uint64 { return 0 }).Inspect(func(_ timely.Time, n int) { got = append(got, n) })
			})
			for i := 0; i < 20 && err == nil; i++ {
				in.Send(100*w.Index() + i)
				err = w.Step()
			}
			return err
		})
		if err != nil || len(got) != 60 {
			t.Fatalf("seed %d: %d records, and %v", seed, len(got), err)
		}
		firsts[got[0]] = true
		if slices.SortStableFunc(got, func(a, b int) int { return a/100 - b/100 }); !slices.IsSorted(got) {
			t.Fatalf("seed %d: by sender, got %v", seed, got)
		}
	}
	if len(firsts) != 3 {
		t.Errorf("only %v ever came first", firsts)
	}
}

func TestATraceListsEveryStepOfTheProtocol(t *testing.T) {
	var trace strings.Builder
	err := timelytest.Run(t.Context(), timelytest.Config{Peers: 1, Trace: &trace}, func(w *timely.Worker) error {
		w.Dataflow(func(s *timely.Scope) {
			in := timely.NewInput[int](s)
			in.AdvanceTo(timely.Time{2})
			in.Send(7)
			timely.Sink(in.Stream(), "Sink", func(in *timely.Inlet[int]) func() {
				return func() {
					for range in.Messages() {
						continue
					}
				}
			})
		})
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	requireMentions(t, trace.String(), "dataflow 0 workers 1\nlocation 0 depth 0 # \"Input (", "\nedge 0 1 keep 7 add (0)\n", "\ninitial 0 (0)\n",
		"\n0 frontier 1 (0)\n", "\n0 send 1 (2)\n0 drop 0 (0)\n0 take 1 (2)\n", "\n0 drop 1 (2)\n0 publish 0 (0) -1", "\n0 frontier 1\n")
}

func requireMentions(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in:\n%s", part, text)
		}
	}
}

// forgetful is a dataflow in which worker 1 never drops a capability.
func forgetful(w *timely.Worker) (probe *timely.Probe) {
	w.Dataflow(func(s *timely.Scope) {
		held := timely.Source(s, "Forgetful", func(out *timely.Outlet[int]) func() {
			if w.Index() == 1 {
				out.Retain(timely.Time{3})
			}
			return func() {}
		})
		probe = timely.Exchange(held, byValue).Probe()
	})
	return probe
}

func TestAStuckRunSaysWhy(t *testing.T) {
	for name, c := range map[string]struct {
		want error
		wait func(*timely.Worker, *timely.Probe) error
	}{
		"awaiting":  {communication.ErrStalled, func(w *timely.Worker, p *timely.Probe) error { return w.Await(p, timely.Time{5}) }},
		"finishing": {communication.ErrStalled, func(*timely.Worker, *timely.Probe) error { return nil }},
		"spinning": {timelytest.ErrStuck, func(w *timely.Worker, p *timely.Probe) (err error) {
			for err == nil && !p.Done(timely.Time{5}) {
				err = w.Step()
			}
			return err
		}},
		"with a silent waker": {timelytest.ErrStuck, func(w *timely.Worker, _ *timely.Probe) error {
			w.NewWaker()
			return nil
		}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				err := timelytest.Run(t.Context(), timelytest.Config{Peers: 3, Seed: 41, MaxSteps: 5000}, func(w *timely.Worker) error {
					return c.wait(w, forgetful(w))
				})
				if !errors.Is(err, c.want) {
					t.Fatalf("got %v, want %v", err, c.want)
				}
				requireMentions(t, err.Error(), "Seed 41, Peers 3, Processes 1", "(3) is not complete at Probe (", "\n  Forgetful (",
					"\n    -> Exchange (", "\nworker 1 holds [(3)] at Forgetful (")
			})
		})
	}
}

func TestADroppedDataflowIsNotBlamed(t *testing.T) {
	err := timely.Run(t.Context(), timelytest.Config{Peers: 3, Seed: 9}.Timely(), func(w *timely.Worker) error {
		w.Dataflow(func(s *timely.Scope) { timely.NewInput[int](s) }).Drop()
		forgetful(w)
		return nil
	})
	if err == nil || strings.Contains(err.Error(), "Input") {
		t.Fatalf("got %v", err)
	}
	requireMentions(t, err.Error(), "Seed 9", "worker 1 holds")
}

func TestAnEndlessLoopRunsOutOfSteps(t *testing.T) {
	err := timelytest.Run(t.Context(), timelytest.Config{MaxSteps: 1000}, func(w *timely.Worker) error {
		w.Dataflow(func(s *timely.Scope) {
			loop := s.Nest("endless")
			back := timely.NewFeedback[int](loop, 1)
			body := timely.Exchange(timely.FromSeq(s, slices.Values([]int{1})).Enter(loop).Concat(back.Stream()), byValue)
			back.Connect(body)
			body.Leave().Probe()
		})
		return nil
	})
	if !errors.Is(err, timelytest.ErrStuck) {
		t.Fatalf("got %v", err)
	}
	requireMentions(t, err.Error(), "it has taken 1000 steps", "(0) is not complete at Probe (", "has not read a message at (0, ", "-> Leave (")
}

func TestAnotherGoroutineMayFeedTheWorkers(t *testing.T) {
	sum := 0
	err := timelytest.Run(t.Context(), timelytest.Config{Peers: 3}, func(w *timely.Worker) error {
		w.Dataflow(func(s *timely.Scope) {
			fed := timely.Produce(s, func(_ context.Context, p *timely.Producer[int]) error { return p.Send(1, 2, 3) })
			timely.Exchange(fed, byValue).Inspect(func(_ timely.Time, n int) { sum += n })
		})
		return nil
	})
	if err != nil || sum != 18 {
		t.Errorf("got %d and %v, want 18", sum, err)
	}
}

func TestAFailureOnOneWorkerStopsTheOthers(t *testing.T) {
	errMine := errors.New("mine")
	run := func(fail func(cancel context.CancelCauseFunc) error) error {
		ctx, cancel := context.WithCancelCause(t.Context())
		defer cancel(nil)
		return timelytest.Run(ctx, timelytest.Config{Peers: 3, Seed: 5}, func(w *timely.Worker) error {
			w.NewWaker()
			if forgetful(w); w.Index() != 1 {
				return nil
			}
			return errors.Join(w.Step(), fail(cancel))
		})
	}
	for name, fail := range map[string]func(context.CancelCauseFunc) error{
		"an error":       func(context.CancelCauseFunc) error { return errMine },
		"a panic":        func(context.CancelCauseFunc) error { panic(errMine) },
		"a cancellation": func(cancel context.CancelCauseFunc) error { cancel(errMine); return nil },
	} {
		if err := run(fail); !errors.Is(err, errMine) || !strings.Contains(err.Error(), "Seed 5") {
			t.Errorf("after %s, got %v", name, err)
		}
	}

	returned := make(chan bool)
	go func() {
		defer close(returned)
		_ = run(func(context.CancelCauseFunc) error { runtime.Goexit(); return nil })
		returned <- true
	}()
	if <-returned {
		t.Error("Goexit, as in t.Fatal, did not end the goroutine that called Run")
	}
}

func TestImpossibleConfigurationsAreErrors(t *testing.T) {
	for _, config := range []timelytest.Config{{Peers: -1}, {Peers: 2, Processes: 3}, {Processes: -1}, {MaxSteps: -1}, {Patience: -1}} {
		if err := timelytest.Run(t.Context(), config, func(*timely.Worker) error { return nil }); err == nil {
			t.Errorf("%+v ran", config)
		}
	}
}
