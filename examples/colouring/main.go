// Colouring gives radio masts channels, so that no two in range of each other share one, as masts come into range and leave it.
package main

import (
	"context"
	"fmt"
	"log"
	"slices"

	"github.com/gyre-dataflow/gyre/cluster"
	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/graph"
	"github.com/gyre-dataflow/gyre/timely"
)

type inRange = graph.Edge[string]

var transactions = []map[inRange]int64{
	{{Src: "Coll", Dst: "Mull"}: +1, {Src: "Mull", Dst: "Tiree"}: +1},
	{{Src: "Coll", Dst: "Tiree"}: +1},
	{{Src: "Coll", Dst: "Mull"}: -1},
}

func main() {
	if err := cluster.Run(context.Background(), run); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, config timely.Config) error {
	masts, channels := differential.NewTable[inRange]("masts"), differential.NewView[differential.Pair[string, int]]("channels")
	build := func(s *timely.Scope) { channels.Show(colour(masts.In(s))) }

	return differential.Run(ctx, config, build, func(flow *differential.Flow) error {
		for _, changes := range transactions {
			tx := flow.Begin()
			for pair, diff := range changes {
				masts.Update(tx, pair, diff)
			}
			if err := tx.Commit(ctx); err != nil {
				return err
			}
			fmt.Println(slices.Collect(channels.All()))
		}
		return nil
	})
}
