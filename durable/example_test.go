package durable_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/durable"
	"github.com/gyre-dataflow/gyre/eventtime"
	"github.com/gyre-dataflow/gyre/timely"
)

func temporaryFolder() (dir string, remove func()) {
	dir, err := os.MkdirTemp("", "example")
	check(err)
	return dir, func() { check(os.RemoveAll(dir)) }
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// Each run starts where the last one ended, on any number of workers.
func ExampleIn() {
	dir, remove := temporaryFolder()
	defer remove()
	words, counts := differential.NewTable[string]("words"), differential.NewView[differential.Pair[string, int64]]("counts")
	build := func(s *timely.Scope) { counts.Show(differential.Count(words.In(s))) }

	ctx := context.Background()
	for run, word := range []string{"ebb", "flow", "ebb"} {
		config := timely.Config{Workers: 1 + run, Store: durable.In(dir)}
		check(differential.Run(ctx, config, build, func(flow *differential.Flow) error {
			tx := flow.Begin()
			words.Insert(tx, word)
			return tx.Commit(ctx)
		}))
		fmt.Println(slices.Collect(counts.All()))
	}
	// Output:
	// [{ebb 1}]
	// [{ebb 1} {flow 1}]
	// [{ebb 2} {flow 1}]
}

// However often the job is run, the file has each change once.
func ExampleWrite() {
	dir, remove := temporaryFolder()
	defer remove()
	type sale struct {
		Minute int64
		Item   string
	}
	in, out := filepath.Join(dir, "sales.csv"), filepath.Join(dir, "hourly.csv")
	check(os.WriteFile(in, []byte("minute,item\n5,tea\n50,tea\n70,cake\n"), 0o600))

	for range 2 {
		check(timely.Run(context.Background(), timely.Config{Store: durable.In(filepath.Join(dir, "state"))}, func(w *timely.Worker) error {
			w.Dataflow(func(s *timely.Scope) {
				sales, _ := eventtime.Read(eventtime.NewReader(s, nil, 0), eventtime.Source[sale]{
					Policy: eventtime.Policy[sale]{Time: func(s sale) int64 { return s.Minute }},
					From:   durable.Files[sale](durable.CSV, in),
				})
				byItem := eventtime.KeyBy(sales, func(s sale) string { return s.Item })
				hourly, _ := eventtime.Aggregate(byItem, eventtime.Tumbling(60), eventtime.Count[sale](), eventtime.Trigger{})
				durable.Write(hourly.Retracting(), durable.FileSink[eventtime.Result[string, int64]](durable.CSV, out))
			})
			return nil
		}))
	}
	rows, err := os.ReadFile(out)
	check(err)
	fmt.Print(string(rows))
	// Output:
	// epoch,diff,Key,Window.Start,Window.End,Val
	// 0,1,cake,60,120,1
	// 0,1,tea,0,60,2
}

// An operator of your own keeps its state in a [timely.Keyed], and has no code for recovery.
func Example_ownOperator() {
	dir, remove := temporaryFolder()
	defer remove()
	type visit = differential.Update[string]
	visitors := differential.NewTable[string]("visitors")
	build := func(s *timely.Scope) {
		byName := timely.ByKey(func(v visit) string { return v.Record })
		timely.Unary(differential.Updates(visitors.In(s)), byName, "Greet", func(in *timely.Inlet[visit], _ *timely.Outlet[string]) func() {
			visits := timely.NewKeyed[string, int](in.Operator())
			return func() {
				for _, arrivals := range in.Messages() {
					for _, v := range arrivals {
						n, _ := visits.Get(v.Record)
						visits.Set(v.Record, n+1)
						fmt.Println(v.Record, "has been here", n, "times before")
					}
				}
			}
		})
	}
	for run := range 3 {
		check(differential.Run(context.Background(), timely.Config{Workers: 1 + run, Store: durable.In(dir)}, build, func(flow *differential.Flow) error {
			tx := flow.Begin()
			visitors.Insert(tx, "the heron")
			return tx.Commit(flow.Context())
		}))
	}
	// Output:
	// the heron has been here 0 times before
	// the heron has been here 1 times before
	// the heron has been here 2 times before
}
