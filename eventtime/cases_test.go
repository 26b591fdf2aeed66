package eventtime_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/eventtime"
	"github.com/gyre-dataflow/gyre/timely"
)

// These are small inputs that other engines have got wrong.

type total = eventtime.Result[string, int64]

func totalOf(key string, start, end, value int64) total {
	return total{Key: key, Window: window{Start: start, End: end}, Val: value}
}

// counted returns the counts in some windows, on each of several clusters.
func counted(t *testing.T, l lab, windows eventtime.Windows, script []epoch, check func(journal[total], *gate)) {
	t.Helper()
	for l.seed = range 6 {
		var results journal[total]
		var g gate
		l.run(t, script, func(b *bench) {
			out, refused := eventtime.Aggregate(b.left, windows, eventtime.Count[int](), eventtime.Trigger{})
			results.follow(b, out.Retracting())
			g.follow(b, refused)
		})
		check(results, &g)
	}
}

func TestWindowsAndSessionsOfSmallInputs(t *testing.T) {
	at := func(t int64) update { return event("k", t, 0) }
	k := func(start, end, n int64) total { return totalOf("k", start, end, n) }
	for name, c := range map[string]struct {
		windows  eventtime.Windows
		lateness int64
		script   []epoch
		want     bag[total]
		refused  int64
	}{
		"a negative time":                 {eventtime.Tumbling(5), 0, inTurn(at(-7)), bagOf(k(-10, -5, 1)), 0},
		"a time before the offset":        {eventtime.Tumbling(5).Offset(2), 0, inTurn(at(1)), bagOf(k(-3, 2, 1)), 0},
		"only the windows that are open":  {eventtime.Sliding(10, 5), 0, inTurn(at(7), watermark(10), at(8)), bagOf(k(0, 10, 1), k(5, 15, 2)), 0},
		"an end exactly at the horizon":   {eventtime.Tumbling(5), 3, inTurn(watermark(7), at(4), watermark(8), at(4)), bagOf(k(0, 5, 1)), 1},
		"sessions that touch":             {eventtime.Sessions(2), 0, inTurn(at(1), at(3), watermark(3)), bagOf(k(1, 3, 1), k(3, 5, 1)), 0},
		"the same, across the watermark":  {eventtime.Sessions(2), 0, inTurn(at(1), watermark(3), at(3)), bagOf(k(1, 3, 1), k(3, 5, 1)), 0},
		"an overlap with a final session": {eventtime.Sessions(5), 0, inTurn(at(0), watermark(6), at(3), watermark(8)), bagOf(k(0, 5, 1)), 1},
		"joining a session that is open":  {eventtime.Sessions(10), 0, inTurn(watermark(100), at(95), at(88), at(79)), bagOf(k(79, 105, 3)), 0},
		"a late bridge":                   {eventtime.Sessions(5), 20, inTurn(at(0), at(8), watermark(15), at(4)), bagOf(k(0, 13, 3)), 0},
		"a bridge removed":                {eventtime.Sessions(5), 20, inTurn(at(0), at(4), at(8), watermark(15), at(4).removed()), bagOf(k(0, 5, 1), k(8, 13, 1)), 0},
		"a chain back to a forgotten session": {
			eventtime.Sessions(5), 0, inTurn(at(0), watermark(26), watermark(27), at(27), at(23), at(19), at(15), at(11), at(7), at(3)),
			bagOf(k(0, 5, 1), k(7, 32, 6)), 1,
		},
		"the greatest times and lengths": {
			eventtime.Tumbling(1 << 60), eventtime.End, inTurn(at(1<<62), at(-1<<62)), bagOf(k(1<<62, 1<<62+1<<60, 1), k(-1<<62, -1<<62+1<<60, 1)), 0,
		},
	} {
		t.Run(name, func(t *testing.T) {
			counted(t, lab{lateness: [2]int64{c.lateness}}, c.windows, c.script, func(results journal[total], g *gate) {
				requireBag(t, "the results", results.at(finally), c.want)
				if refused := g.verdicts.at(finally)[eventtime.Refused]; refused != c.refused {
					t.Errorf("%d events were refused, want %d", refused, c.refused)
				}
			})
		})
	}
}

func TestAnotherKeysEventDoesNotEndASessionEarly(t *testing.T) {
	l := lab{policy: func(p *eventtime.Policy[item]) { p.Disorder = 0 }}
	script := inTurn(event("A", 0, 0), event("B", 5, 0), event("A", 6, 0), event("B", 30, 0))
	counted(t, l, eventtime.Sessions(10), script, func(results journal[total], _ *gate) {
		requireBag(t, "before the last event", results.at(2), bag[total]{})
		requireBag(t, "after it", results.at(3), bagOf(totalOf("A", 0, 16, 2), totalOf("B", 5, 15, 1)))
	})
}

// joined is like counted, for an operator with two inputs.
func joined(t *testing.T, l lab, operator func(b *bench) (*eventtime.Stream[met], *refusals, *refusals), script []epoch, check func(journal[met], *gate)) {
	t.Helper()
	for l.seed = range 6 {
		var results journal[met]
		var g gate
		l.run(t, script, func(b *bench) {
			out, refused, _ := operator(b)
			results.follow(b, eventtime.ToCollection(out))
			g.follow(b, refused)
		})
		check(results, &g)
	}
}

func TestALeftJoinThatMatchesNeverSaysThatItDidNot(t *testing.T) {
	script := inTurn(event("k", 10, 1), event("k", 10, 2).right(), watermark(12), watermark(12).right(), watermark(20), watermark(20).right())
	joined(t, lab{}, func(b *bench) (*eventtime.Stream[met], *refusals, *refusals) {
		return eventtime.LeftJoin(b.left, b.right, eventtime.Interval{Max: 5}, meet)
	}, script, func(results journal[met], _ *gate) {
		if want := meetBoth("k", timed{At: 10, Record: 1}, timed{At: 10, Record: 2}); len(results) != 1 || results[0].Record != want {
			t.Errorf("got %v, want only %v", results, want)
		}
	})
}

func TestALateOrderJoinsTheRateOfItsTimeOrIsRefused(t *testing.T) {
	const a, b = 1, 2
	script := inTurn(event("k", 0, a).right(), event("k", 10, b).right(), watermark(20), watermark(20).right(), event("k", 5, 7))
	operator := func(b *bench) (*eventtime.Stream[met], *refusals, *refusals) { return asOfJoin.build(b.left, b.right) }
	joined(t, lab{lateness: [2]int64{15, 0}}, operator, script, func(results journal[met], _ *gate) {
		requireBag(t, "within the lateness", results.at(finally), bagOf(meetBoth("k", timed{At: 5, Record: 7}, timed{Record: a})))
	})
	joined(t, lab{lateness: [2]int64{14, 0}}, operator, script, func(results journal[met], g *gate) {
		requireBag(t, "beyond it", results.at(finally), bag[met]{})
		requireBag(t, "the side output", g.refused.at(finally), bagOf(eventtime.Event[keyed]{At: 5, Record: keyed{Key: "k", Val: 7}}))
	})
}

func TestARiseOfFiveWithinTwoMinutes(t *testing.T) {
	reading := func(degrees int, at int64) update { return event("room", at, degrees) }
	first := []update{reading(20, 0), reading(22, 30), reading(26, 60), reading(27, 120)}
	l := lab{lateness: [2]int64{200}, policy: func(p *eventtime.Policy[item]) { p.Disorder = 0 }}
	for name, c := range map[string]struct {
		rest []update
		want bag[[2]int]
	}{
		"just too slow":  {[]update{reading(31, 181)}, bagOf([2]int{20, 26}, [2]int{22, 27})},
		"just in time":   {[]update{reading(31, 180)}, bagOf([2]int{20, 26}, [2]int{22, 27}, [2]int{26, 31})},
		"a late reading": {[]update{reading(31, 181), reading(25, 45)}, bagOf([2]int{20, 25}, [2]int{22, 27})},
	} {
		joined(t, l, func(b *bench) (*eventtime.Stream[met], *refusals, *refusals) {
			return rise(120, 5).build(b.left, b.left)
		}, inTurn(append(first[:4:4], c.rest...)...), func(results journal[met], _ *gate) {
			degrees := func(epoch int) bag[[2]int] {
				pairs := bag[[2]int]{}
				for m, n := range results.at(epoch) {
					pairs.add([2]int{m.Left.Record, m.Right.Val.Record}, n)
				}
				return pairs
			}
			requireBag(t, name+", before", degrees(3), bagOf([2]int{20, 26}))
			requireBag(t, name, degrees(finally), c.want)
		})
	}
}

func TestASessionThatOutgrowsAnEarlyResultRetractsItInTime(t *testing.T) {
	script := inTurn(event("k", 0, 1), event("k", 1, 1), watermark(1), event("k", 5, 1), watermark(5), watermark(8))
	var totals journal[eventtime.Result[string, int64]]
	lab{}.run(t, script, func(b *bench) {
		sessions, _ := eventtime.Aggregate(b.left, eventtime.Sessions(5), eventtime.Count[int](), eventtime.Trigger{Early: eventtime.Firing{Count: 2}})
		sizes := eventtime.Map(sessions.Revisions(), func(r total) keyed { return keyed{Key: r.Key, Val: int(r.Val)} })
		sums, _ := eventtime.Aggregate(sizes, eventtime.Tumbling(7), eventtime.Sum[int](), eventtime.Trigger{})
		totals.follow(b, sums.Retracting())
	})
	requireBag(t, "the sums of the sessions' sizes", totals.at(finally), bagOf(totalOf("k", 7, 14, 3)))
}

func TestEachPartOfASplitSessionDiscardsItsOwnEvents(t *testing.T) {
	var panes journal[total]
	lab{}.run(t, inTurn(event("k", 0, 1), event("k", 4, 10), event("k", 8, 100), event("k", 4, 10).removed()), func(b *bench) {
		out, _ := eventtime.Aggregate(b.left, eventtime.Sessions(5), eventtime.Sum[int](), eventtime.Trigger{})
		panes.follow(b, eventtime.ToCollection(eventtime.Map(out.Discarding(), func(p eventtime.Pane[string, int64]) total { return p.Result })))
	})
	requireBag(t, "the panes", panes.at(finally), bagOf(totalOf("k", 0, 5, 1), totalOf("k", 8, 13, 100)))
}

func TestALateTriggerSpacesRevisionsOut(t *testing.T) {
	at := event("k", 1, 0)
	script := inTurn(at, watermark(5), at, at, at, watermark(20))
	var counts journal[total]
	lab{lateness: [2]int64{10}}.run(t, script, func(b *bench) {
		out, _ := eventtime.Aggregate(b.left, eventtime.Tumbling(5), eventtime.Count[int](), eventtime.Trigger{Late: eventtime.Firing{Count: 2}})
		counts.follow(b, out.Retracting())
	})
	for epoch, want := range map[int]int64{1: 1, 2: 1, 3: 3, 4: 3, 5: 4} {
		requireBag(t, fmt.Sprint("epoch ", epoch), counts.at(epoch), bagOf(totalOf("k", 0, 5, want)))
	}
}

func TestLastSumsNothingButTheLastEvents(t *testing.T) {
	var script []update
	for at := range int64(20) {
		script = append(script, event("k", at, 1<<62))
	}
	var sums journal[differential.Pair[string, int64]]
	lab{}.run(t, inTurn(script...), func(b *bench) {
		last, _ := eventtime.Last(b.left, 1, eventtime.Sum[int]())
		sums.follow(b, last)
	})
	requireBag(t, "the sum", sums.at(finally), bagOf(differential.PairOf("k", int64(1<<62))))
}

func TestTheChangesOfATimelineWaitForItsSlowestStream(t *testing.T) {
	var watermarks []int64
	lab{}.run(t, inTurn(watermark(30), watermark(10).right(), watermark(40).right(), watermark(50)), func(b *bench) {
		tl := eventtime.NewTimeline(b.Scope, 1)
		left, _ := eventtime.Recent(tl, b.left, 5)
		right, _ := eventtime.Recent(tl, b.right, 5)
		eventtime.Changes(tl, left.Concat(right)).Watermarks().Inspect(func(_ timely.Time, w int64) { watermarks = append(watermarks, w) })
	})
	if want := []int64{10, 30}; !slices.Equal(watermarks[:2], want) {
		t.Errorf("got the watermarks %v, want %v first", watermarks, want)
	}
}
