package eventtime_test

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/eventtime"
	"github.com/gyre-dataflow/gyre/internal/testkit/demo"
	"github.com/gyre-dataflow/gyre/timely"
)

// The sale of minute 3 is read after that of minute 6, so revision 6 corrects the past.
func ExampleRevisions() {
	var rows []string
	demo.Run(func(s *timely.Scope) {
		minute := func(s *sale) int64 { return s.Minute }
		till := eventtime.Merge[sale]{From: eventtime.Slices(teas), Time: minute}
		sales, _ := eventtime.NewSequence(s, eventtime.Feed[sale]{Open: till.Open, Time: minute, Lateness: 10})
		cups := eventtime.Effects(sales, func(s *sale) eventtime.Effect[string] {
			return eventtime.Effect[string]{Record: s.Item, Diff: int64(s.Cups), At: s.Minute, Length: 4}
		})
		eventtime.Revisions(sales, cups).Consolidate().Inspect(func(u differential.Update[eventtime.Revised[string]]) {
			rows = append(rows, fmt.Sprintf("revision %d, minute %d: %+d %s", u.Record.Revision, u.Record.Time, u.Diff, u.Record.Record))
		})
	})
	slices.Sort(rows)
	fmt.Println(strings.Join(rows, "\n"))
	// Output:
	// revision 1, minute 1: +2 tea
	// revision 5, minute 5: -2 tea
	// revision 6, minute 3: +4 tea
	// revision 6, minute 6: +1 tea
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

func ExampleSequence_Events() {
	demo.Run(func(s *timely.Scope) {
		minute := func(s *sale) int64 { return s.Minute }
		sales, tooLate := eventtime.NewSequence(s, eventtime.Feed[sale]{Open: eventtime.Merge[sale]{From: eventtime.Slices(teas), Time: minute}.Open, Time: minute})
		tooLate.Drop()
		sales.Events().Inspect(func(u differential.Update[sale]) { fmt.Println(u.Record) })
	})
	// Output:
	// {1 tea 2}
	// {6 tea 1}
}

// A collection that leaves the sequence's scope has what holds at the last time: the cups of the last four minutes.
func ExampleEffects() {
	var total int64
	demo.Run(func(s *timely.Scope) {
		minute := func(s *sale) int64 { return s.Minute }
		till := eventtime.Merge[sale]{From: eventtime.Slices(teas), Time: minute}
		sales, _ := eventtime.NewSequence(s, eventtime.Feed[sale]{Open: till.Open, Time: minute, Lateness: 10})
		cups := eventtime.Effects(sales, func(s *sale) eventtime.Effect[string] {
			return eventtime.Effect[string]{Record: s.Item, Diff: int64(s.Cups), At: s.Minute, Length: 4}
		})
		cups.Leave().Inspect(func(u differential.Update[string]) { total += u.Diff })
	})
	fmt.Println(total)
	// Output: 5
}
