package timely_test

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/gyre-dataflow/gyre/communication"
	"github.com/gyre-dataflow/gyre/timely"
)

func TestADataflowMayBeBuiltLateOnOneWorker(t *testing.T) {
	first, second := newTally(), newTally()
	mustRun(t, 3, func(w *timely.Worker) error {
		early, probe := pipeline(w, func(s *Stream) *Stream { return timely.Exchange(s, byValue).Inspect(first.add) })
		finishFirst := func() error {
			early.Send(w.Index())
			early.Close()
			return w.Await(probe, Time{})
		}
		if w.Index() == 0 {
			if err := finishFirst(); err != nil {
				return err
			}
		}
		late, _ := pipeline(w, func(s *Stream) *Stream { return timely.Exchange(s, byValue).Inspect(second.add) })
		late.Send(0)
		if w.Index() == 0 {
			return nil
		}
		// Worker 0 cannot build the second dataflow until after this step has sent to it.
		if err := w.Step(); err != nil {
			return err
		}
		return finishFirst()
	})
	first.check(t, map[sighting]int{{Record: 0}: 1, {Record: 1}: 1, {Record: 2}: 1})
	second.check(t, map[sighting]int{{Record: 0}: 3})
}

func TestAWakerRunsItsOperator(t *testing.T) {
	const records = 300
	onClusters(t, func(t *testing.T, workers int) {
		t.Helper()
		got := newTally()
		var feeders sync.WaitGroup
		defer feeders.Wait()
		mustRun(t, workers, func(w *timely.Worker) error {
			w.Dataflow(func(s *timely.Scope) {
				op := timely.NewOperator(s, "Source")
				out := timely.NewOutlet[int](op)
				held, waker := out.Retain(Time{}), op.NewWaker()
				var offered atomic.Int64
				var sent int64
				op.OnRun(func() {
					for ; sent < offered.Load(); sent++ {
						out.SendAt(Time{}, int(sent))
					}
					if sent == records {
						held.Drop()
					}
				})
				timely.Exchange(out.Stream(), byValue).Inspect(got.add)
				feeders.Go(func() {
					defer waker.Close()
					for range records {
						waker.Wake()
						runtime.Gosched()
						offered.Add(1) // Only Close announces the last.
					}
				})
			})
			return nil
		})
		if n := got.at(Time{}); n != records*workers {
			t.Errorf("%d records arrived, want %d", n, records*workers)
		}
	})
}

func TestAWakerPutsOffAStallUntilItCloses(t *testing.T) {
	var feeder sync.WaitGroup
	defer feeder.Wait()
	var asked, answered atomic.Int64
	const rounds = 500
	err := timely.Run(t.Context(), timely.Config{Workers: 1}, func(w *timely.Worker) error {
		waker, questions := w.NewWaker(), make(chan int64, 1)
		feeder.Go(func() {
			defer waker.Close()
			for q := range questions {
				answered.Store(q)
				waker.Wake()
			}
		})
		var err error
		for err == nil && asked.Load() < rounds {
			questions <- asked.Add(1)
			err = w.StepUntil(func() bool { return answered.Load() == asked.Load() })
		}
		if close(questions); err != nil {
			t.Errorf("round %d: %v", asked.Load(), err)
			return err
		}
		return w.StepUntil(func() bool { return false })
	})
	if !errors.Is(err, communication.ErrStalled) {
		t.Errorf("got %v, want a stall", err)
	}
}

func TestCancellingStopsAnEndlessLoop(t *testing.T) {
	onClusters(t, func(t *testing.T, workers int) {
		t.Helper()
		errEnough := errors.New("enough")
		ctx, cancel := context.WithCancelCause(t.Context())
		defer cancel(nil)
		err := timely.Run(ctx, timely.Config{Workers: workers}, func(w *timely.Worker) error {
			in, _ := pipeline(w, func(s *Stream) *Stream {
				return loop(s, positive, func(s *Stream) *Stream {
					return timely.Exchange(subtract(-1)(s), byValue).Inspect(func(_ Time, n int) {
						if n == 100 {
							cancel(errEnough)
						}
					})
				})
			})
			in.Send(1)
			return nil
		})
		if !errors.Is(err, errEnough) {
			t.Errorf("got %v, want the cause of the cancellation", err)
		}
	})
}

func TestACallThatCancellingCutsShortDoesNotHideTheCause(t *testing.T) {
	errEnough, errBroken := errors.New("enough"), errors.New("broken")
	failIn := func(w *timely.Worker, err error) error {
		w.Dataflow(func(s *timely.Scope) { timely.NewOperator(s, "Caller").Fail(err) })
		return nil
	}
	for name, c := range map[string]struct {
		then func(*timely.Worker) error
		want error
	}{
		"in the program": {func(w *timely.Worker) error { return w.Context().Err() }, errEnough},
		"in an operator": {func(w *timely.Worker) error { return failIn(w, w.Context().Err()) }, errEnough},
		"another error":  {func(w *timely.Worker) error { return failIn(w, errBroken) }, errBroken},
	} {
		ctx, cancel := context.WithCancelCause(t.Context())
		err := timely.Run(ctx, timely.Config{Workers: 1}, func(w *timely.Worker) error {
			cancel(errEnough)
			return c.then(w)
		})
		if !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
	}
}

func TestOneWorkersErrorStopsTheOthers(t *testing.T) {
	errBroken := errors.New("broken")
	err := timely.Run(t.Context(), timely.Config{Workers: 3}, func(w *timely.Worker) error {
		switch w.Index() {
		case 0:
			return errBroken
		case 1:
			defer w.NewWaker().Close()
			return w.StepUntil(func() bool { return false })
		}
		for {
			_ = w.Step() // Even a program that ignores the error is stopped.
		}
	})
	if !errors.Is(err, errBroken) {
		t.Errorf("got %v, want %v", err, errBroken)
	}
}
