//go:build full

package differential_test

import (
	"errors"
	"maps"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/timely"
	"github.com/gyre-dataflow/gyre/timely/timelytest"
)

// exporter is a dataflow that shares its input.
type exporter[T any] struct {
	dataflow *timely.Dataflow
	input    *differential.Input[T]
	probe    *timely.Probe
}

func export[K, V any](w *timely.Worker) (e exporter[pair[K, V]], shared *differential.Shared[K, V]) {
	e.dataflow = w.Dataflow(func(s *timely.Scope) {
		e.input = differential.NewInput[pair[K, V]](s)
		shared, e.probe = differential.Share(e.input.Collection()), differential.Arrange(e.input.Collection()).Probe()
	})
	return e, shared
}

// finish ends an epoch, waits for it, and leaves time for compaction.
func (e exporter[T]) finish(w *timely.Worker, epoch uint64) error {
	e.input.AdvanceTo(timely.Time{epoch + 1})
	return errors.Join(w.Await(e.probe, timely.Time{epoch}), w.Step(), w.Step(), w.Step())
}

func TestAnImportSeesTheHistoryThatWasKept(t *testing.T) {
	var counts recorder[pair[string, int64]]
	var squares recorder[string]
	run(t, 2, func(w *timely.Worker) error {
		e, shared := export[string, struct{}](w)
		shared.KeepFrom(timely.Time{2})
		for epoch := range uint64(11) {
			if epoch > 0 && w.Index() == 0 {
				e.input.Insert(kv("x", struct{}{}))
			}
			if err := e.finish(w, epoch); err != nil {
				return err
			}
		}
		w.Dataflow(func(s *timely.Scope) {
			c := shared.Import(s, timely.Time{2})
			differential.Count(differential.Keys(c)).Inspect(counts.add)
			differential.Join(c, c, func(x string, _, _ struct{}) string { return x }).Inspect(squares.add)
		})
		return nil
	})
	for epoch := int64(2); epoch <= 10; epoch++ {
		time := timely.Time{uint64(epoch)}
		if got := accumulate(counts.updates, time); !maps.Equal(got, bag[pair[string, int64]]{kv("x", epoch): 1}) {
			t.Errorf("the count at %d is %v", epoch, got)
		}
		if got := accumulate(squares.updates, time)["x"]; got != epoch*epoch {
			t.Errorf("the self-join at %d has weight %d", epoch, got)
		}
	}
}

// A random program reads two imports, made at a random moment, as of the last complete time or later.
func TestProgramsOnImportsMatchTheInterpreter(t *testing.T) {
	s := scenario{size: 5, keys: 5, updates: 40, last: timely.Time{12}}
	for seed := range *seeds {
		g := generator[int16]{smallIntegers(s.size), rand.New(rand.NewPCG(seed, 0))}
		program, history := g.program(2, 2, 1), s.history(g.random)
		workers, built := 1+g.random.IntN(3), g.random.Uint64N(s.last.Epoch()+1)
		since := []timely.Time{{built}, {built + g.random.Uint64N(3)}}
		var output recorder[pair[int16, int16]]
		run(t, workers, func(w *timely.Worker) error {
			e, shared := export[int16, int16](w)
			for i := w.Index(); i < len(history); i += workers {
				e.input.UpdateAt(g.encode(history[i].Record), history[i].Time, history[i].Diff)
			}
			for epoch := range s.last.Epoch() + 1 {
				if err := e.finish(w, epoch); err != nil {
					return err
				}
				if epoch == built {
					w.Dataflow(func(s *timely.Scope) {
						program.build([]*collection[pair[int16, int16]]{shared.Import(s, since[0]), shared.Import(s, since[1])}).Inspect(output.add)
					})
					shared.Close()
				}
			}
			return nil
		})
		for _, time := range timesUpTo(timely.Time{15}) {
			inputs := []bag[cell]{{}, {}}
			for i := range inputs {
				if since[i].LessEqual(time) {
					inputs[i] = accumulate(history, time)
				}
			}
			if got, want := accumulate(recode(output.updates, g.decode), time), program.eval(inputs); !maps.Equal(got, want) {
				t.Fatalf("seed %d, since %v, at %v: %s\ngot  %v\nwant %v", seed, since, time, program.text, got, want)
			}
		}
	}
}

func TestDroppingAnIndexDropsItsImporters(t *testing.T) {
	run(t, 2, func(w *timely.Worker) error {
		e, shared := export[int, int](w)
		var probe *timely.Probe
		w.Dataflow(func(s *timely.Scope) { probe = shared.Import(s, timely.Time{}).Probe() })
		if w.Index() == 0 {
			e.dataflow.Drop()
		}
		if err := w.Await(probe, timely.Time{}); !errors.Is(err, timely.ErrDropped) {
			t.Errorf("got %v, want ErrDropped", err)
		}
		return nil
	})
}

func TestAHandleMayCloseWhileItsImportIsBeingBuilt(t *testing.T) {
	var least recorder[cell]
	run(t, 1, func(w *timely.Worker) error {
		e, shared := export[int, int](w)
		e.input.Insert(kv(1, 2))
		err := e.finish(w, 0)
		w.Dataflow(func(s *timely.Scope) {
			c := shared.Import(s, timely.Time{})
			shared.Close()
			differential.Min(c).Inspect(least.add)
		})
		return err
	})
	least.expect(t, "(0) {1 2} +1")
}

func TestSharingTooLateIsAnError(t *testing.T) {
	err := timely.Run(t.Context(), timely.Config{Workers: 1}, func(w *timely.Worker) error {
		e, _ := export[int, int](w)
		differential.Share(e.input.Collection())
		return nil
	})
	if err == nil || !strings.Contains(err.Error(), "only while its dataflow is being built") {
		t.Errorf("got %v", err)
	}
}

func TestABlockedSinkBehindAnImportHoldsTheSourceBack(t *testing.T) {
	for seed := range uint64(4) {
		blockASinkBehindAnImport(t, timelytest.Config{Peers: 2, Seed: seed})
	}
}

func blockASinkBehindAnImport(t *testing.T, config timelytest.Config) {
	t.Helper()
	const epochs, size = 400, 1000
	synctest.Test(t, func(t *testing.T) {
		var sent [2]atomic.Int64
		var received atomic.Int64
		var released atomic.Bool
		wakers := make(chan *timely.Waker, 2)
		go func() {
			first, second := <-wakers, <-wakers
			synctest.Wait()
			// One worker may get far ahead of the other, since epochs that are still open never count.
			if closed := min(sent[0].Load(), sent[1].Load()); closed > epochs*size/4 {
				t.Errorf("each worker sent %d records to a blocked sink", closed)
			}
			released.Store(true)
			first.Close()
			second.Close()
		}()
		err := timelytest.Run(t.Context(), config, func(w *timely.Worker) error {
			e, shared := export[int, int](w)
			w.Dataflow(func(s *timely.Scope) {
				timely.Sink(differential.Updates(shared.Import(s, timely.Time{})), "Slow", func(in *timely.Inlet[update[cell]]) func() {
					wakers <- in.Operator().NewWaker()
					return func() {
						if in.Operator().SetBlocked(!released.Load()); released.Load() {
							for _, updates := range in.Messages() {
								received.Add(int64(len(updates)))
							}
						}
					}
				})
			})
			for epoch := range epochs {
				for i := w.Index(); i < size; i += 2 {
					e.input.Insert(kv(i, epoch))
					sent[w.Index()].Add(1)
				}
				e.input.AdvanceTo(timely.Time{uint64(epoch + 1)})
				if err := w.Pace(); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil || received.Load() != epochs*size {
			t.Errorf("%d of %d records arrived, and the run returned %v", received.Load(), epochs*size, err)
		}
	})
}
