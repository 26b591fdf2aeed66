package timelytest_test

import (
	"context"
	"fmt"
	"log"

	"github.com/gyre-dataflow/gyre/timely"
	"github.com/gyre-dataflow/gyre/timely/timelytest"
)

// Under every schedule, a worker that finds the epoch complete has seen all of it.
func ExampleRun() {
	for seed := range uint64(100) {
		sum := 0 // Only one worker runs at a time, so they can share it.
		err := timelytest.Run(context.Background(), timelytest.Config{Peers: 4, Seed: seed}, func(w *timely.Worker) error {
			var in *timely.Input[int]
			var probe *timely.Probe
			w.Dataflow(func(s *timely.Scope) {
				in = timely.NewInput[int](s)
				probe = timely.Broadcast(in.Stream()).Inspect(func(_ timely.Time, n int) { sum += n }).Probe()
			})
			in.Send(1)
			in.Close()
			if err := w.Await(probe, timely.Time{0}); err != nil || sum == 16 {
				return err
			}
			return fmt.Errorf("the sum is %d", sum)
		})
		if err != nil {
			log.Fatal(err) // It names the seed.
		}
	}
	fmt.Println("ok")
	// Output: ok
}
