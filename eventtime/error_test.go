package eventtime_test

import (
	"strings"
	"testing"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/eventtime"
)

func TestMistakesNameTheUsersLine(t *testing.T) {
	sum := func(b *bench, windows eventtime.Windows, trigger eventtime.Trigger) {
		eventtime.Aggregate(b.left, windows, eventtime.Sum[int](), trigger)
	}
	none := func(b *bench) *differential.Collection[int64] {
		return differential.NewInput[int64](b.Scope).Collection()
	}
	inDomain := func(b *bench, domain string) *stream {
		events, _ := eventtime.FromCollection(none(b), eventtime.Policy[int64]{Time: ownTimes.Time, Domain: domain})
		return eventtime.Map(events, func(int64) keyed { return keyed{} })
	}
	for want, build := range map[string]func(*bench){
		"size or gap must be from 1 to 2^60, not 0": func(b *bench) { sum(b, eventtime.Windows{}, eventtime.Trigger{}) },
		"slide must be from 1 to 2^60, not -1":      func(b *bench) { sum(b, eventtime.Sliding(5, -1).Offset(3), eventtime.Trigger{}) },
		"sessions cannot have an offset":            func(b *bench) { sum(b, eventtime.Sessions(5).Offset(1), eventtime.Trigger{}) },
		"count must not be negative":                func(b *bench) { sum(b, eventtime.Tumbling(5), eventtime.Trigger{Late: eventtime.Firing{Count: -1}}) },
		"needs both Of and Combine":                 func(b *bench) { eventtime.Last(b.left, 1, eventtime.Aggregator[int, int]{}) },
		"the number of events must be from 1":       func(b *bench) { eventtime.Last(b.left, 0, spelling) },
		"the interval from 2 to 1 is empty":         func(b *bench) { eventtime.Join(b.left, b.right, eventtime.Interval{Min: 2, Max: 1}, meetBoth) },
		"the lateness must not be negative":         func(b *bench) { b.left.WithLateness(-1) },
		"the policy has no Time":                    func(b *bench) { eventtime.FromCollection(none(b), eventtime.Policy[int64]{}) },
		"times are just epochs":                     func(b *bench) { eventtime.FromCollection(none(b).Enter(b.Nest("loop")), ownTimes) },
		"must be set together": func(b *bench) {
			eventtime.FromCollectionWith(none(b), eventtime.CollectionOptions[int64]{Policy: ownTimes, Partitions: 2})
		},
		"a source has no origin: set From": func(b *bench) { eventtime.Read(eventtime.NewReader(b.Scope, nil, 0), source{Policy: ownTimes}) },
		"a record can hold only":           func(b *bench) { eventtime.Reorder(eventtime.KeyBy(b.left, func(keyed) *int { return nil })) },
		"cannot move an event from 7 to 6": func(b *bench) { b.left.Delay(func(e eventtime.Event[keyed]) int64 { return e.At - 1 }) },
		`domains "" and "days"`:            func(b *bench) { eventtime.AsOf(b.left, inDomain(b, "days"), meet) },
		`the domain "" cannot take a stream of "days"`: func(b *bench) {
			tl := eventtime.NewTimeline(b.Scope, 1)
			eventtime.Recent(tl, b.left, 1)
			eventtime.Recent(tl, inDomain(b, "days"), 1)
		},
		"an event at 7 cannot be valid earlier, during [6, 9)": func(b *bench) {
			eventtime.During(eventtime.NewTimeline(b.Scope, 1), b.left, func(eventtime.Event[keyed]) window { return window{Start: 6, End: 9} })
		},
		"must be in the timeline": func(b *bench) { eventtime.Changes(eventtime.NewTimeline(b.Scope, 1), none(b)) },
		"a further stream after Changes": func(b *bench) {
			tl := eventtime.NewTimeline(b.Scope, 1)
			table, _ := eventtime.Recent(tl, b.left, 1)
			eventtime.Recent(tl, eventtime.Changes(tl, table), 1)
		},
		"cannot show the removal": func(b *bench) {
			out, _ := eventtime.Aggregate(b.left, eventtime.Tumbling(10), eventtime.Max[int](), eventtime.Trigger{})
			out.Discarding()
		},
	} {
		err := lab{}.try(t, inTurn(event("k", 7, 1), event("k", 7, 1).removed()), build)
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "error_test.go:") || strings.Contains(err.Error(), "goroutine") {
			t.Errorf("got %v, want %q and the line", err, want)
		}
	}
}
