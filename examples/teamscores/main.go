// Teamscores adds up each team's points in rounds of two minutes. One score comes late and corrects its round, and one too late.
package main

import (
	"context"
	"fmt"
	"log"
	"slices"

	"github.com/gyre-dataflow/gyre/cluster"
	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/eventtime"
	"github.com/gyre-dataflow/gyre/timely"
)

type score struct {
	Second int64
	Team   string
	Points int
}

// In order of arrival.
var scores = []score{
	{15, "red", 4}, {70, "blue", 6}, {50, "red", 2}, {135, "blue", 1},
	{100, "red", 9}, // late
	{410, "red", 3},
	{80, "blue", 5}, // too late
}

func main() {
	if err := cluster.Run(context.Background(), run); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, config timely.Config) error {
	table := differential.NewTable[score]("scores")
	totals := differential.NewView[eventtime.Result[string, int64]]("totals")
	refused := differential.NewView[eventtime.Event[differential.Pair[string, int]]]("refused")

	build := func(s *timely.Scope) {
		events, _ := eventtime.FromCollection(table.In(s), eventtime.Policy[score]{
			Time: func(s score) int64 { return s.Second }, Disorder: 10, Lateness: 240,
		})
		points := eventtime.Map(events, func(s score) differential.Pair[string, int] { return differential.PairOf(s.Team, s.Points) })
		rounds, tooLate := eventtime.Aggregate(points, eventtime.Tumbling(120), eventtime.Sum[int](), eventtime.Trigger{})
		totals.Show(rounds.Retracting())
		refused.Show(tooLate.Events())
	}

	return differential.Run(ctx, config, build, func(flow *differential.Flow) error {
		for _, s := range scores {
			tx := flow.Begin()
			table.Insert(tx, s)
			if err := tx.Commit(ctx); err != nil {
				return err
			}
			fmt.Println(s, "totals:", slices.Collect(totals.All()))
		}
		fmt.Println("refused:", slices.Collect(refused.All()))
		return nil
	})
}
