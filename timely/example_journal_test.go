package timely_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/gyre-dataflow/gyre/durable"
	"github.com/gyre-dataflow/gyre/timely"
)

// A source notes what it could not find again, and shows nothing before that is logged.
func ExampleDataflow_Logged() {
	dir, err := os.MkdirTemp("", "example")
	for _, weather := range []string{"fog", "sun"} {
		err = errors.Join(err, timely.Run(context.Background(), timely.Config{Workers: 1, Store: durable.In(dir)}, func(w *timely.Worker) error {
			var journal *timely.Journal[string]
			var logged *timely.Probe
			w.Dataflow(func(s *timely.Scope) {
				op := timely.NewOperator(s, "Weather")
				op.OnRun(func() {})
				journal, logged = timely.NewJournal[string](op), s.Dataflow().Logged().Probe()
			})
			past, today := journal.Recall(w.Recovery().Logged), w.Recovery().Logged
			journal.Note(today, weather)
			journal.Close()
			defer fmt.Println(weather, "after", past)
			return w.Await(logged, timely.Time{today})
		}))
	}
	if err := errors.Join(err, os.RemoveAll(dir)); err != nil {
		log.Fatal(err)
	}
	// Output:
	// fog after []
	// sun after [fog]
}
