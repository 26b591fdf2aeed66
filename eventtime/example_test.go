package eventtime_test

import (
	"fmt"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/eventtime"
	"github.com/gyre-dataflow/gyre/internal/testkit/demo"
	"github.com/gyre-dataflow/gyre/timely"
)

// A sale is the record of these examples. What they print is the epoch, the difference and the record of each change.
type sale struct {
	Minute int64
	Item   string
	Cups   int
}

func minuteOf(s sale) int64 { return s.Minute }

// oneByOne gives each sale an epoch.
func oneByOne(s *timely.Scope, all ...sale) *differential.Collection[sale] {
	var epochs demo.Epochs[sale]
	for _, each := range all {
		epochs = append(epochs, map[sale]int64{each: +1})
	}
	return demo.InputOf(s, epochs)
}

// sales returns cups by item. The watermark is the latest minute, and the lateness 10.
func sales(s *timely.Scope, all ...sale) *eventtime.Stream[differential.Pair[string, int]] {
	events, _ := eventtime.FromCollection(oneByOne(s, all...), eventtime.Policy[sale]{Time: minuteOf, Lateness: 10})
	return eventtime.Map(events, func(s sale) differential.Pair[string, int] { return differential.PairOf(s.Item, s.Cups) })
}

func printEvents[T any](s *eventtime.Stream[T]) {
	demo.PrintChanges(eventtime.ToCollection(eventtime.Timed(s)))
}

// The third is late.
var teas = []sale{{1, "tea", 2}, {6, "tea", 1}, {3, "tea", 4}}

func ExampleFromCollection() {
	demo.Run(func(s *timely.Scope) {
		events, _ := eventtime.FromCollection(oneByOne(s, teas...), eventtime.Policy[sale]{Time: minuteOf, Disorder: 2})
		printEvents(events)
	})
	// Output:
	// (0) +1 {1 {1 tea 2}}
	// (1) +1 {6 {6 tea 1}}
	// (2) +1 {3 {3 tea 4}}
}

func ExampleFromCollectionWith() {
	demo.Run(func(s *timely.Scope) {
		tills := map[string]int{"tea": 0, "cocoa": 1}
		events, _ := eventtime.FromCollectionWith(oneByOne(s, sale{9, "tea", 1}, sale{4, "cocoa", 1}), eventtime.CollectionOptions[sale]{
			Policy: eventtime.Policy[sale]{Time: minuteOf}, Partitions: 2, Partition: func(s sale) int { return tills[s.Item] },
		})
		demo.PrintChanges(differential.FromStream(events.Watermarks()))
	})
	// Output:
	// (1) +1 4
	// (2) +1 9223372036854775807
}

func ExampleRead() {
	demo.Run(func(s *timely.Scope) {
		events, _ := eventtime.Read(eventtime.NewReader(s, nil, 0), eventtime.Source[sale]{
			Policy: eventtime.Policy[sale]{Time: minuteOf}, From: eventtime.Slices(teas), Batch: 2,
		})
		demo.PrintChanges(eventtime.ToCollection(events))
	})
	// Output:
	// (0) +1 {1 tea 2}
	// (0) +1 {6 tea 1}
	// (1) +1 {3 tea 4}
}

func ExampleStream_Watermarks() {
	demo.Run(func(s *timely.Scope) {
		demo.PrintChanges(differential.FromStream(sales(s, teas...).Watermarks()))
	})
	// Output:
	// (0) +1 1
	// (1) +1 6
	// (3) +1 9223372036854775807
}

func ExampleStream_WithLateness() {
	demo.Run(func(s *timely.Scope) {
		_, refusals := eventtime.Latest(sales(s, teas...).WithLateness(2))
		demo.PrintChanges(refusals.Events())
	})
	// Output:
	// (2) +1 {3 {tea 4}}
}

func ExampleStream_Concat() {
	demo.Run(func(s *timely.Scope) {
		printEvents(sales(s, sale{1, "tea", 2}).Concat(sales(s, sale{4, "cocoa", 1})))
	})
	// Output:
	// (0) +1 {1 {tea 2}}
	// (0) +1 {4 {cocoa 1}}
}

func ExampleStream_Filter() {
	demo.Run(func(s *timely.Scope) {
		printEvents(sales(s, teas...).Filter(func(p differential.Pair[string, int]) bool { return p.Val > 2 }))
	})
	// Output:
	// (2) +1 {3 {tea 4}}
}

func ExampleStream_Delay() {
	demo.Run(func(s *timely.Scope) {
		printEvents(sales(s, teas[0]).Delay(func(e eventtime.Event[differential.Pair[string, int]]) int64 { return e.At + 3 }))
	})
	// Output:
	// (0) +1 {4 {tea 2}}
}

func ExampleStream_Inspect() {
	demo.Run(func(s *timely.Scope) {
		sales(s, teas[0]).Inspect(func(e eventtime.Event[differential.Pair[string, int]], diff int64) { fmt.Println(e, diff) })
	})
	// Output:
	// {1 {tea 2}} 1
}

func ExampleMap() {
	demo.Run(func(s *timely.Scope) {
		printEvents(eventtime.Map(sales(s, teas[0]), func(p differential.Pair[string, int]) int { return 30 * p.Val }))
	})
	// Output:
	// (0) +1 {1 60}
}

func ExampleKeyBy() {
	demo.Run(func(s *timely.Scope) {
		printEvents(eventtime.KeyBy(sales(s, teas[0]), func(p differential.Pair[string, int]) bool { return p.Val > 1 }))
	})
	// Output:
	// (0) +1 {1 {true {tea 2}}}
}

func ExampleFlatMap() {
	demo.Run(func(s *timely.Scope) {
		printEvents(eventtime.FlatMap(sales(s, teas[0]), func(p differential.Pair[string, int], emit func(string)) {
			for range p.Val {
				emit(p.Key)
			}
		}))
	})
	// Output:
	// (0) +2 {1 tea}
}

func ExampleTimed() {
	demo.Run(func(s *timely.Scope) {
		demo.PrintChanges(eventtime.ToCollection(eventtime.Timed(sales(s, teas[0]))))
	})
	// Output:
	// (0) +1 {1 {tea 2}}
}

func ExampleToCollection() {
	demo.Run(func(s *timely.Scope) {
		demo.PrintChanges(differential.Sum(eventtime.ToCollection(sales(s, teas[:2]...))))
	})
	// Output:
	// (0) +1 {tea 2}
	// (1) -1 {tea 2}
	// (1) +1 {tea 3}
}

func ExampleWindowed_Retracting() {
	demo.Run(func(s *timely.Scope) {
		totals, _ := eventtime.Aggregate(sales(s, teas...), eventtime.Tumbling(5), eventtime.Sum[int](), eventtime.Trigger{})
		demo.PrintChanges(totals.Retracting())
	})
	// Output:
	// (1) +1 {tea [0, 5) 2}
	// (2) -1 {tea [0, 5) 2}
	// (2) +1 {tea [0, 5) 6}
	// (3) +1 {tea [5, 10) 1}
}

func ExampleWindowed_Accumulating() {
	demo.Run(func(s *timely.Scope) {
		totals, _ := eventtime.Aggregate(sales(s, teas...), eventtime.Tumbling(5), eventtime.Sum[int](), eventtime.Trigger{})
		demo.PrintChanges(eventtime.ToCollection(totals.Accumulating()))
	})
	// Output:
	// (1) +1 {{tea [0, 5) 2} 1 on time 0}
	// (2) +1 {{tea [0, 5) 6} 2 late 1}
	// (3) +1 {{tea [5, 10) 1} 1 on time 0}
}

func ExampleWindowed_Discarding() {
	demo.Run(func(s *timely.Scope) {
		totals, _ := eventtime.Aggregate(sales(s, teas...), eventtime.Tumbling(5), eventtime.Sum[int](), eventtime.Trigger{})
		demo.PrintChanges(eventtime.ToCollection(totals.Discarding()))
	})
	// Output:
	// (1) +1 {{tea [0, 5) 2} 1 on time 0}
	// (2) +1 {{tea [0, 5) 4} 1 late 1}
	// (3) +1 {{tea [5, 10) 1} 1 on time 0}
}

func ExampleWindowed_Revisions() {
	demo.Run(func(s *timely.Scope) {
		totals, _ := eventtime.Aggregate(sales(s, teas...), eventtime.Tumbling(5), eventtime.Sum[int](), eventtime.Trigger{})
		cups := eventtime.Map(totals.Revisions(), func(r eventtime.Result[string, int64]) differential.Pair[string, int64] {
			return differential.PairOf(r.Key, r.Val)
		})
		busiest, _ := eventtime.Aggregate(cups, eventtime.Tumbling(60), eventtime.Max[int64](), eventtime.Trigger{})
		demo.PrintChanges(busiest.Retracting())
	})
	// Output:
	// (3) +1 {tea [0, 60) 6}
}

func ExampleSessions() {
	demo.Run(func(s *timely.Scope) {
		visits, _ := eventtime.Aggregate(sales(s, teas...), eventtime.Sessions(4), eventtime.Sum[int](), eventtime.Trigger{})
		demo.PrintChanges(visits.Retracting())
	})
	// Output:
	// (1) +1 {tea [1, 5) 2}
	// (2) -1 {tea [1, 5) 2}
	// (3) +1 {tea [1, 10) 7}
}

func ExampleRefusals_Events() {
	demo.Run(func(s *timely.Scope) {
		_, refusals := eventtime.Aggregate(sales(s, sale{30, "tea", 1}, sale{2, "tea", 5}), eventtime.Tumbling(5), eventtime.Sum[int](), eventtime.Trigger{})
		demo.PrintChanges(refusals.Events())
	})
	// Output:
	// (1) +1 {2 {tea 5}}
}

func ExampleRefusals_Verdicts() {
	demo.Run(func(s *timely.Scope) {
		_, refusals := eventtime.Aggregate(sales(s, sale{30, "tea", 1}, sale{2, "tea", 5}), eventtime.Tumbling(5), eventtime.Sum[int](), eventtime.Trigger{})
		demo.PrintChanges(refusals.Verdicts())
	})
	// Output:
	// (0) +1 accepted
	// (1) +1 refused
}

func ExampleLast() {
	demo.Run(func(s *timely.Scope) {
		lastTwo, _ := eventtime.Last(sales(s, teas...), 2, eventtime.Sum[int]())
		demo.PrintChanges(lastTwo)
	})
	// Output:
	// (0) +1 {tea 2}
	// (1) -1 {tea 2}
	// (1) +1 {tea 3}
	// (2) -1 {tea 3}
	// (2) +1 {tea 5}
}

func ExampleLatest() {
	demo.Run(func(s *timely.Scope) {
		latest, _ := eventtime.Latest(sales(s, teas...))
		demo.PrintChanges(latest)
	})
	// Output:
	// (0) +1 {tea 2}
	// (1) +1 {tea 1}
	// (1) -1 {tea 2}
}

func ExampleReorder() {
	demo.Run(func(s *timely.Scope) {
		events, _ := eventtime.FromCollection(oneByOne(s, teas...), eventtime.Policy[sale]{Time: minuteOf, Slack: 1})
		sorted, _ := eventtime.Reorder(eventtime.KeyBy(events, func(s sale) string { return s.Item }))
		sorted.Inspect(func(e eventtime.Event[differential.Pair[string, sale]], _ int64) { fmt.Println(e.At) })
	})
	// Output:
	// 1
	// 3
	// 6
}

func ExampleJoin() {
	demo.Run(func(s *timely.Scope) {
		ordered, served := sales(s, sale{1, "tea", 2}), sales(s, sale{4, "tea", 2}, sale{9, "tea", 2})
		waits, _, _ := eventtime.Join(ordered, served, eventtime.Interval{Max: 5}, func(item string, a, b eventtime.Event[int]) string {
			return fmt.Sprint(item, " took ", b.At-a.At)
		})
		printEvents(waits)
	})
	// Output:
	// (0) +1 {1 tea took 3}
}

func ExampleLeftJoin() {
	demo.Run(func(s *timely.Scope) {
		ordered, served := sales(s, sale{1, "tea", 2}), sales(s, sale{8, "cocoa", 1}, sale{9, "cocoa", 1}, sale{4, "tea", 2})
		outcomes, _, _ := eventtime.LeftJoin(ordered, served, eventtime.Interval{Max: 5},
			func(_ string, _ eventtime.Event[int], b differential.Maybe[eventtime.Event[int]]) bool { return b.OK })
		printEvents(outcomes)
	})
	// Output:
	// (1) +1 {1 false}
	// (2) -1 {1 false}
	// (2) +1 {1 true}
}

func ExampleAsOf() {
	demo.Run(func(s *timely.Scope) {
		prices := sales(s, sale{0, "tea", 30}, sale{8, "tea", 50}, sale{4, "tea", 40})
		bills, _, _ := eventtime.AsOf(sales(s, sale{5, "tea", 2}), prices,
			func(_ string, cups eventtime.Event[int], price differential.Maybe[eventtime.Event[int]]) int {
				return cups.Record * price.Val.Record
			})
		printEvents(bills)
	})
	// Output:
	// (1) +1 {5 60}
	// (2) -1 {5 60}
	// (2) +1 {5 80}
}

func ExampleFollowedBy() {
	demo.Run(func(s *timely.Scope) {
		all := sales(s, teas...)
		rises, _, _ := eventtime.FollowedBy(all, all, 5, func(a, b int) bool { return b > a })
		demo.PrintChanges(eventtime.ToCollection(rises))
	})
	// Output:
	// (2) +1 {tea {1 2} {3 4}}
}

func ExampleRecent() {
	demo.Run(func(s *timely.Scope) {
		minutes := eventtime.NewTimeline(s, 1)
		recent, _ := eventtime.Recent(minutes, sales(s, teas[0]), 3)
		printEvents(eventtime.Changes(minutes, recent))
	})
	// Output:
	// (1) +1 {1 {tea 2}}
	// (1) -1 {4 {tea 2}}
}

func ExampleDuring() {
	demo.Run(func(s *timely.Scope) {
		minutes := eventtime.NewTimeline(s, 1)
		drinkable, _ := eventtime.During(minutes, sales(s, teas[0]), func(e eventtime.Event[differential.Pair[string, int]]) eventtime.Window {
			return eventtime.Window{Start: e.At + 2, End: e.At + 7}
		})
		printEvents(eventtime.Changes(minutes, drinkable))
	})
	// Output:
	// (1) +1 {3 {tea 2}}
	// (1) -1 {8 {tea 2}}
}

func ExampleChanges() {
	demo.Run(func(s *timely.Scope) {
		minutes := eventtime.NewTimeline(s, 1)
		all, _ := eventtime.Recent(minutes, sales(s, teas...), eventtime.End)
		printEvents(eventtime.Changes(minutes, differential.Sum(all)))
	})
	// Output:
	// (1) +1 {1 {tea 2}}
	// (2) -1 {3 {tea 2}}
	// (2) +1 {3 {tea 6}}
	// (3) -1 {6 {tea 6}}
	// (3) +1 {6 {tea 7}}
}

func ExampleRefusals_Drop() {
	demo.Run(func(s *timely.Scope) {
		latest, refusals := eventtime.Latest(sales(s, teas...).WithLateness(2))
		refusals.Drop() // Otherwise the third sale would fail the run.
		demo.PrintChanges(latest)
	})
	// Output:
	// (0) +1 {tea 2}
	// (1) +1 {tea 1}
	// (1) -1 {tea 2}
}
