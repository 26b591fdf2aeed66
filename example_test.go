package gyre_test

import (
	"context"
	"fmt"
	"slices"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/graph"
	"github.com/gyre-dataflow/gyre/timely"
)

// The program of the README.
func Example() {
	ctx := context.Background()
	edges, roots := differential.NewTable[graph.Edge[int]]("edges"), differential.NewTable[int]("roots")
	reached := differential.NewView[int]("reached")
	build := func(s *timely.Scope) { reached.Show(graph.Reach(edges.In(s), roots.In(s))) }

	err := differential.Run(ctx, timely.Config{}, build, func(flow *differential.Flow) error {
		tx := flow.Begin()
		roots.Insert(tx, 1)
		edges.Insert(tx, graph.Edge[int]{Src: 1, Dst: 2})
		if err := tx.Commit(ctx); err != nil { // It returns once every view reflects it.
			return err
		}
		fmt.Println(slices.Collect(reached.All())) // [1 2]
		return nil
	})
	if err != nil {
		fmt.Println(err)
	}
	// Output: [1 2]
}
