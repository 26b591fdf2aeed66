package timely_test

import (
	"context"
	"fmt"
	"iter"
	"slices"

	"github.com/gyre-dataflow/gyre/timely"
)

func ExampleInput_Stream() {
	run(1, func(s *timely.Scope) {
		words := timely.NewInput[string](s)
		words.Stream().Inspect(show)
		words.AdvanceTo(timely.Time{3})
		words.Send("ebb")
	})
	// Output: (3) ebb
}

func ExampleStream_Probe() {
	drive(1, func(w *timely.Worker) error {
		var words *timely.Input[string]
		var probe *timely.Probe
		w.Dataflow(func(s *timely.Scope) {
			words = timely.NewInput[string](s)
			probe = words.Stream().Probe()
		})
		words.AdvanceTo(timely.Time{2})
		err := w.Await(probe, timely.Time{1})
		fmt.Println(probe.Done(timely.Time{1}), probe.Done(timely.Time{2}))
		return err
	})
	// Output: true false
}

func ExampleUnorderedInput_Stream() {
	drive(1, func(w *timely.Worker) error {
		var words *timely.UnorderedInput[string]
		var held *timely.Capability
		w.Dataflow(func(s *timely.Scope) {
			words, held = timely.NewUnorderedInput[string](s)
			words.Stream().Inspect(show)
		})
		words.SendAt(timely.Time{5}, "flow")
		words.SendAt(timely.Time{2}, "ebb")
		held.Downgrade(timely.Time{3}) // Epoch 2 is now complete.
		return nil
	})
	// Output:
	// (5) flow
	// (2) ebb
}

func ExampleFromSeq() {
	run(1, func(s *timely.Scope) { timely.FromSeq(s, slices.Values([]string{"ebb", "flow"})).Inspect(show) })
	// Output:
	// (0) ebb
	// (0) flow
}

// The source counts down, one epoch a run.
func ExampleSource() {
	run(1, func(s *timely.Scope) {
		timely.Source(s, "Countdown", func(out *timely.Outlet[int]) func() {
			held, left := out.Retain(timely.Time{}), 2
			return func() {
				out.SendAt(held.Time(), left)
				if left--; left == 0 {
					held.Drop()
					return
				}
				held.Downgrade(timely.Time{held.Time().Epoch() + 1})
				out.Operator().Activate()
			}
		}).Inspect(show)
	})
	// Output:
	// (0) 2
	// (1) 1
}

func ExampleProduce() {
	run(1, func(s *timely.Scope) {
		timely.Produce(s, func(_ context.Context, p *timely.Producer[string]) error {
			for epoch, word := range []string{"ebb", "flow"} {
				if err := p.AdvanceTo(timely.Time{uint64(epoch)}); err != nil {
					return err
				}
				if err := p.Send(word); err != nil {
					return err
				}
			}
			return nil
		}).Inspect(show)
	})
	// Output:
	// (0) ebb
	// (1) flow
}

func ExampleCapture() {
	run(1, func(s *timely.Scope) {
		timely.Capture(of(s, "ebb", "flow"), func(_ context.Context, events iter.Seq[timely.Event[string]]) error {
			for e := range events {
				if len(e.Records) > 0 {
					fmt.Println(e.Stamp, e.Records)
				} else if len(e.Frontier) == 0 {
					fmt.Println("complete")
				}
			}
			return nil
		})

	})
	// Output:
	// [(0)] [ebb flow]
	// complete
}

// Two workers record a stream, and one plays it in a later run.
func ExampleReplay() {
	var parts [2]timely.History[string]
	run(2, func(s *timely.Scope) {
		timely.Capture(epochs(s, []string{"ebb"}, []string{"flow"}), parts[s.Worker().Index()].Record)
	})
	run(1, func(s *timely.Scope) { timely.Replay(s, parts[0].Play, parts[1].Play).Inspect(show) })
	// Output:
	// (0) ebb
	// (1) flow
}

func ExampleWorker_Pace() {
	seen := 0
	drive(1, func(w *timely.Worker) error {
		var numbers *timely.Input[int]
		w.Dataflow(func(s *timely.Scope) {
			numbers = timely.NewInput[int](s)
			numbers.Stream().Inspect(func(timely.Time, int) { seen++ })
		})
		for n := range 1000 {
			numbers.Send(n)
			if err := w.Pace(); err != nil {
				return err
			}
		}
		return nil
	})
	fmt.Println(seen)
	// Output: 1000
}

// The loop would never end.
func ExampleDataflow_Drop() {
	drive(1, func(w *timely.Worker) error {
		var probe *timely.Probe
		endless := w.Dataflow(func(s *timely.Scope) {
			inner := s.Nest("endless")
			again := timely.NewFeedback[int](inner, 1)
			all := of(s, 1).Enter(inner).Concat(again.Stream())
			again.Connect(all)
			probe = all.Leave().Probe()
		})
		endless.Drop()
		fmt.Println(w.Await(probe, timely.Time{}))
		return nil
	})
	// Output: timely: the dataflow was dropped
}
