package eventtime_test

import (
	"fmt"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/eventtime"
	"github.com/gyre-dataflow/gyre/internal/testkit/demo"
	"github.com/gyre-dataflow/gyre/timely"
)

// The sale of minute 3 is read after that of minute 6, so revision 6 corrects the past.
func ExampleRevisions() {
	demo.Run(func(s *timely.Scope) {
		minute := func(s *sale) int64 { return s.Minute }
		till := eventtime.Merge[sale]{From: eventtime.Slices(teas), Time: minute}
		sales, _ := eventtime.NewSequence(s, eventtime.Feed[sale]{Open: till.Open, Time: minute, Lateness: 10})
		cups := eventtime.Effects(sales, func(s *sale) eventtime.Effect[string] {
			return eventtime.Effect[string]{Record: s.Item, Diff: int64(s.Cups), At: s.Minute, Length: 4}
		})
		eventtime.Revisions(sales, cups).Consolidate().Inspect(func(u differential.Update[eventtime.Revised[string]]) {
			fmt.Printf("revision %d: %+d %s at %d\n", u.Record.Revision, u.Diff, u.Record.Record, u.Record.Time)
		})
	})
	// Output:
	// revision 1: +2 tea at 1
	// revision 5: -2 tea at 5
	// revision 6: +4 tea at 3
	// revision 6: +1 tea at 6
}

func ExampleMerge() {
	demo.Run(func(s *timely.Scope) {
		minute := func(s *sale) int64 { return s.Minute }
		tills := eventtime.Merge[sale]{From: eventtime.Slices([]sale{{1, "tea", 2}, {6, "tea", 1}}, []sale{{3, "cocoa", 4}}), Time: minute}
		sales, _ := eventtime.NewSequence(s, eventtime.Feed[sale]{Open: tills.Open, Time: minute})
		sales.Events().Inspect(func(u differential.Update[sale]) { fmt.Println(u.Record) })
	})
	// Output:
	// {1 tea 2}
	// {3 cocoa 4}
	// {6 tea 1}
}
