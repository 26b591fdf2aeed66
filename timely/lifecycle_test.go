package timely_test

import (
	"context"
	"errors"
	"iter"
	"runtime"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
	"weak"

	"github.com/gyre-dataflow/gyre/communication"
	"github.com/gyre-dataflow/gyre/timely"
)

// endless passes records from worker to worker for ever.
func endless(s *Stream) *Stream {
	return loop(s, func(int) bool { return true }, func(s *Stream) *Stream {
		return timely.Exchange(timely.Map(s, func(n int) int { return n + 1 }), byValue)
	})
}

func naturals(yield func(int) bool) {
	for n := 0; yield(n); {
		n++
	}
}

func produceNothing(ctx context.Context, _ *timely.Producer[int]) error {
	<-ctx.Done()
	return ctx.Err()
}

func TestDroppingAnEndlessLoopLeavesOtherDataflowsRunning(t *testing.T) {
	for _, workers := range []int{1, 2, 3, 8} {
		seen := newTally()
		mustRun(t, workers, func(w *timely.Worker) error {
			var stuck *timely.Probe
			doomed := w.Dataflow(func(s *timely.Scope) { stuck = endless(of(s, 1, 2, 3)).Probe() })
			in, probe := pipeline(w, func(s *Stream) *Stream { return timely.Exchange(s, byValue).Inspect(seen.add) })
			for epoch := range uint64(10) {
				if epoch == 5 && w.Index() == workers-1 {
					doomed.Drop()
				}
				in.Send(w.Index())
				in.AdvanceTo(Time{epoch + 1})
				if err := w.Await(probe, Time{epoch}); err != nil {
					return err
				}
			}
			if err := w.Await(stuck, Time{}); !errors.Is(err, timely.ErrDropped) || stuck.Done(Time{}) {
				t.Errorf("%d workers: Await returned %v, at frontier %v", workers, err, stuck.Frontier())
			}
			return nil
		})
		if got := seen.at(Time{9}); got != workers {
			t.Errorf("%d workers: the last epoch has %d records", workers, got)
		}
	}
}

func liveHeap() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestBuildingAndDroppingKeepsMemoryLevel(t *testing.T) {
	var heap []int
	mustRun(t, 3, func(w *timely.Worker) error {
		clock, probe := pipeline(w, itself)
		for round := range uint64(600) {
			d := w.Dataflow(func(s *timely.Scope) {
				queued := timely.Broadcast(of(s, make([]int, 4*batch)...).Concat(timely.Produce(s, produceNothing)))
				timely.Sink(queued, "Deaf", func(*timely.Inlet[int]) func() { return func() {} })
			})
			clock.AdvanceTo(Time{round + 1})
			if err := w.Await(probe, Time{round}); err != nil {
				return err
			}
			if d.Drop(); w.Index() == 0 && round%500 == 99 {
				heap = append(heap, liveHeap())
			}
		}
		return nil
	})
	if growth := heap[1] - heap[0]; growth > 2<<20 {
		t.Errorf("the heap grew by %d bytes", growth)
	}
}

func TestHandlesOfADroppedDataflowKeepNoRecordsAlive(t *testing.T) {
	mustRun(t, 1, func(w *timely.Worker) error {
		var in *timely.Input[*[64]byte]
		var probe *timely.Probe
		d := w.Dataflow(func(s *timely.Scope) {
			in = timely.NewInput[*[64]byte](s)
			probe = timely.Sink(timely.Map(in.Stream(), itself), "Deaf", func(*timely.Inlet[*[64]byte]) func() { return func() {} })
		})
		record := new([64]byte)
		gone := weak.Make(record)
		in.Send(record)
		err := w.Step()
		d.Drop()
		err = errors.Join(err, w.Step())
		if runtime.GC(); gone.Value() != nil {
			t.Error("a queued record outlived its dataflow")
		}
		runtime.KeepAlive(in)
		runtime.KeepAlive(probe)
		return err
	})
}

func TestADroppedDataflowHoldsNothingBack(t *testing.T) {
	mustRun(t, 1, func(w *timely.Worker) error {
		in, _ := pipeline(w, readLate)
		d := in.Stream().Scope().Dataflow()
		for range 100 {
			in.Send(make([]int, batch)...)
		}
		if err := w.Step(); err != nil || !d.HeldBack() {
			t.Errorf("Step returned %v, and HeldBack %t", err, d.HeldBack())
		}
		if d.Drop(); d.HeldBack() {
			t.Error("a dropped dataflow is held back")
		}
		return nil
	})
}

func TestEndedAndIdleOperatorsDoNotHideAStall(t *testing.T) {
	err := timely.Run(t.Context(), timely.Config{Workers: 3}, func(w *timely.Worker) error {
		w.Dataflow(func(s *timely.Scope) { source(timely.NewOperator(s, "Sleeper")).Operator().NewWaker() }).Drop()
		_, probe := pipeline(w, func(s *Stream) *Stream {
			timely.Capture(s, new(timely.History[int]).Record)
			return s.Concat(timely.Produce(s.Scope(), func(context.Context, *timely.Producer[int]) error { return nil }))
		})
		return w.Await(probe, Time{})
	})
	if !errors.Is(err, communication.ErrStalled) {
		t.Errorf("got %v, want a stall", err)
	}
}

// The bubble's clock moves only while every goroutine in it is asleep.
func TestAnIdleRunTakesNoSteps(t *testing.T) {
	for _, workers := range []int{1, 3} {
		synctest.Test(t, func(t *testing.T) {
			var steps atomic.Int64
			ctx, cancel := context.WithCancel(t.Context())
			go func() {
				defer cancel()
				synctest.Wait()
				before := steps.Load()
				if time.Sleep(time.Hour); steps.Load() != before {
					t.Errorf("%d workers took %d steps while idle", workers, steps.Load()-before)
				}
			}()
			err := timely.Run(ctx, timely.Config{Workers: workers}, func(w *timely.Worker) error {
				w.Dataflow(func(s *timely.Scope) {
					timely.Produce(s, produceNothing)
					timely.Capture(timely.FromSeq(s, naturals), func(ctx context.Context, _ iter.Seq[timely.Event[int]]) error {
						<-ctx.Done()
						return nil
					})

				})
				return w.StepUntil(func() bool { return steps.Add(1) < 0 })
			})
			if !errors.Is(err, context.Canceled) {
				t.Errorf("got %v, want a cancellation", err)
			}
		})
	}
}

func TestUsageCountsStateAndQueues(t *testing.T) {
	mustRun(t, 1, func(w *timely.Worker) error {
		in, probe := pipeline(w, func(s *Stream) *Stream {
			readLate(s)
			return timely.StateMachine(s, itself, func(*bool, int, func(int)) bool { return true })
		})
		d := in.Stream().Scope().Dataflow()
		in.Send(1, 2, 2)
		in.AdvanceTo(Time{1})
		if err := w.Await(probe, Time{}); err != nil {
			return err
		}
		if u := d.Usage(); len(u) != 2 || u[0].Operator != "ReadLate" || u[0].Queued != 3 || u[1].Records != 2 || u[1].Queued != 0 {
			t.Errorf("got %+v, want 3 records queued and 2 stored", u)
		}
		in.Close()
		return w.StepUntil(func() bool { return len(d.Usage()) == 0 })
	})
}
