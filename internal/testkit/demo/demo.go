// Package demo runs the small dataflows of the documentation's examples.
package demo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/timely"
)

// Epochs lists, for each epoch from 0, how the count of each record changes.
type Epochs[T comparable] []map[T]int64

// InputOf returns a collection that goes through the given changes.
func InputOf[T comparable](s *timely.Scope, changes Epochs[T]) *differential.Collection[T] {
	in := differential.NewInput[T](s)
	for epoch, diffs := range changes {
		for record, diff := range diffs {
			in.UpdateAt(record, timely.Time{uint64(epoch)}, diff)
		}
	}
	return in.Collection()
}

// PrintChanges prints the time, difference and record of each net change, once the dataflow ends.
func PrintChanges[T any](c *differential.Collection[T]) {
	var updates []differential.Update[T]
	changes := differential.Updates(c.Consolidate())
	op := timely.NewOperator(c.Scope(), "printChanges")
	in := timely.NewInlet(op, changes)
	op.OnRun(func() {
		for _, data := range in.Messages() {
			updates = append(updates, data...)
		}
	})
	op.OnEnd(func() {
		slices.SortFunc(updates, func(a, b differential.Update[T]) int {
			return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(fmt.Sprint(a.Record), fmt.Sprint(b.Record)))
		})
		for _, u := range updates {
			fmt.Printf("%v %+d %v\n", u.Time, u.Diff, u.Record)
		}
	})
}

// Run runs a dataflow to its end on one worker. If that fails, it prints the cause.
func Run(build func(*timely.Scope)) {
	err := timely.Run(context.Background(), timely.Config{Workers: 1}, func(w *timely.Worker) error {
		w.Dataflow(build)
		return nil
	})
	report(cmp.Or(errors.Unwrap(err), err))
}

// Flow runs a program on two workers, and prints its error if there is one.
func Flow(build func(*timely.Scope), program func(context.Context, *differential.Flow) error) {
	report(differential.Run(context.Background(), timely.Config{Workers: 2}, build, func(flow *differential.Flow) error {
		return program(flow.Context(), flow)
	}))
}

// Worker runs a program on one worker, and prints its error if there is one.
func Worker(program func(*timely.Worker) error) {
	report(timely.Run(context.Background(), timely.Config{Workers: 1}, program))
}

func report(err error) {
	if err != nil {
		fmt.Println("error:", err)
	}
}
