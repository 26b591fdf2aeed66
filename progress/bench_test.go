package progress_test

import (
	"fmt"
	"testing"

	"github.com/gyre-dataflow/gyre/progress"
)

// One capability moves on by a round, in a loop of some length.
func BenchmarkTrackerStep(b *testing.B) {
	for _, length := range []int{2, 20} {
		b.Run(fmt.Sprint("locations=", length), func(b *testing.B) {
			var g progress.Graph[Time, Path]
			for at := g.AddLocation(0); g.Len() < length; at++ {
				g.Connect(at, g.AddLocation(0), Path{})
			}
			g.Connect(Location(length-1), 0, progress.Advance(1, 1))
			tracker, err := progress.NewTracker(&g)
			if err != nil {
				b.Fatal(err)
			}
			tracker.Update(progress.Change[Time]{Diff: +1})
			for round := uint64(0); b.Loop(); round++ {
				tracker.Update(progress.Change[Time]{Time: Time{0, round + 1}, Diff: +1}, progress.Change[Time]{Time: Time{0, round}, Diff: -1})
				tracker.Propagate()
			}
		})
	}
}
