// Messages finds the circles of teams that have written to each other in the past week, for every day. A message
// that turns up late corrects the days that it affects.
package main

import (
	"context"
	"fmt"
	"log"
	"maps"
	"slices"

	"github.com/gyre-dataflow/gyre/cluster"
	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/eventtime"
	"github.com/gyre-dataflow/gyre/graph"
	"github.com/gyre-dataflow/gyre/timely"
)

type message struct {
	Day int64
	graph.Edge[string]
}

// A label pairs a team with the first of its circle.
type label = differential.Pair[string, string]

func sent(day int64, from, to string) message {
	return message{day, graph.Edge[string]{Src: from, Dst: to}}
}

// In order of arrival.
var arrivals = []message{
	sent(1, "design", "build"), sent(2, "sales", "support"), sent(10, "legal", "sales"),
	sent(4, "support", "design"), // six days late
}

func main() {
	if err := cluster.Run(context.Background(), run); err != nil {
		log.Fatal(err)
	}
}

func circles(s *timely.Scope, messages *differential.Collection[message]) *eventtime.Stream[label] {
	events, _ := eventtime.FromCollection(messages, eventtime.Policy[message]{
		Time: func(m message) int64 { return m.Day }, Lateness: 14,
	})
	days := eventtime.NewTimeline(s, 1)
	week, _ := eventtime.Recent(days, events, 7)
	edges := differential.Map(week, func(m message) graph.Edge[string] { return m.Edge })
	return eventtime.Changes(days, graph.WCC(edges))
}

func run(ctx context.Context, config timely.Config) error {
	messages, changes := differential.NewTable[message]("messages"), differential.NewView[eventtime.Event[label]]("changes")
	build := func(s *timely.Scope) {
		changes.Show(eventtime.ToCollection(eventtime.Timed(circles(s, messages.In(s)))))
	}

	return differential.Run(ctx, config, build, func(flow *differential.Flow) error {
		for i, m := range arrivals {
			tx := flow.Begin()
			messages.Insert(tx, m)
			if err := tx.Commit(ctx); err != nil {
				return err
			}
			if i >= 2 {
				fmt.Println("after", m)
				for _, day := range []int64{3, 5, 9} {
					fmt.Println("  day", day, on(day, changes.Now()))
				}
			}
		}
		return nil
	})
}

// on adds up the changes until a day, and lists the members of each circle.
func on(day int64, changes *differential.Contents[eventtime.Event[label]]) map[string][]string {
	counts := map[label]int64{}
	for change, n := range changes.Counts() {
		if change.At <= day {
			counts[change.Record] += n
		}
	}
	members := map[string][]string{}
	for _, l := range slices.SortedFunc(maps.Keys(counts), differential.Comparer[label]()) {
		if counts[l] > 0 {
			members[l.Val] = append(members[l.Val], l.Key)
		}
	}
	return members
}
