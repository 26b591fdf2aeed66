// Roomalert reports each rise of 5 degrees within 2 minutes. A late reading replaces an alert by an earlier one.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/gyre-dataflow/gyre/cluster"
	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/eventtime"
	"github.com/gyre-dataflow/gyre/timely"
)

type reading struct {
	Second  int64
	Room    string
	Degrees int
}

type alert = eventtime.Match[string, reading, reading]

// In order of arrival.
var readings = []reading{
	{0, "cellar", 12}, {10, "kitchen", 19}, {90, "kitchen", 25}, {130, "cellar", 18}, {140, "kitchen", 26},
	{55, "kitchen", 24}, // late
	{250, "cellar", 23},
}

func main() {
	if err := cluster.Run(context.Background(), run); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, config timely.Config) error {
	return timely.Run(ctx, config, func(w *timely.Worker) error {
		w.Dataflow(func(s *timely.Scope) {
			events, _ := eventtime.Read(eventtime.NewReader(s, nil, 0), eventtime.Source[reading]{
				Policy: eventtime.Policy[reading]{Time: func(r reading) int64 { return r.Second }, Lateness: 300},
				From:   eventtime.Slices(readings), // or eventtime.Channels, for a live feed
				Batch:  1,
			})
			byRoom := eventtime.KeyBy(events, func(r reading) string { return r.Room })
			alerts, _, _ := eventtime.FollowedBy(byRoom, byRoom, 120, func(a, b reading) bool { return b.Degrees >= a.Degrees+5 })
			show(differential.Updates(eventtime.ToCollection(alerts)))
		})
		return nil
	})
}

// show prints each epoch's changes on the first worker, retractions first.
func show(changes *timely.Stream[differential.Update[alert]]) {
	lines := timely.Map(changes, func(u differential.Update[alert]) string {
		a, b := u.Record.First.Record, u.Record.Then.Record
		return fmt.Sprintf("%s: %s, from %d° at %d s to %d° at %d s", map[int64]string{-1: "cancel", +1: "raise"}[u.Diff], a.Room, a.Degrees, a.Second, b.Degrees, b.Second)
	})
	sorted := timely.StateMachine(lines, func(string) int { return 0 }, func(_ *struct{}, line string, emit func(string)) bool {
		emit(line)
		return false
	})
	gathered := timely.Exchange(sorted, func(string) uint64 { return 0 })
	gathered.Inspect(func(_ timely.Time, line string) { fmt.Println(line) })
}
