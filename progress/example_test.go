package progress_test

import (
	"fmt"
	"log"

	"github.com/gyre-dataflow/gyre/progress"
)

// Epoch 0 is on its third trip round a loop while the input is at epoch 1.
func ExampleTracker() {
	var g progress.Graph[progress.Time, progress.Path]
	input, body, output := g.AddLocation(0), g.AddLocation(1), g.AddLocation(0)
	g.Connect(input, body, progress.Path{})
	g.Connect(body, body, progress.Advance(1, 1))
	g.Connect(body, output, progress.Truncate(1))
	tracker, err := progress.NewTracker(&g)
	if err != nil {
		log.Fatal(err)
	}

	type change = progress.Change[progress.Time]
	tracker.Update(
		change{Location: input, Time: progress.Time{1}, Diff: +1},
		change{Location: body, Time: progress.Time{0, 2}, Diff: +1})
	tracker.Propagate()
	fmt.Println(tracker.Frontier(body), tracker.Frontier(output))

	tracker.Update(change{Location: body, Time: progress.Time{0, 2}, Diff: -1})
	tracker.Propagate()
	fmt.Println(tracker.Frontier(body), tracker.Frontier(output))
	// Output:
	// [(0, 2) (1)] [(0)]
	// [(1)] [(1)]
}

// Changes that cancel between two publications are never sent.
func ExampleView_Publish() {
	var g progress.Graph[progress.Time, progress.Path]
	at := g.AddLocation(0)
	view, err := progress.NewView(&g, 1, []progress.Change[progress.Time]{{Location: at, Diff: 1}})
	if err != nil {
		log.Fatal(err)
	}
	for epoch := range uint64(5) {
		view.Record(at, progress.Time{epoch + 1}, +1)
		view.Record(at, progress.Time{epoch}, -1)
	}
	fmt.Println(view.Publish())
	// Output: [{0 (0) -1} {0 (5) 1}]
}
