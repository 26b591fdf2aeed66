package eventtime_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/gyre-dataflow/gyre/eventtime"
	"github.com/gyre-dataflow/gyre/timely"
	"github.com/gyre-dataflow/gyre/timely/timelytest"
)

func requireRefusal(t *testing.T, err error, words ...string) {
	t.Helper()
	if !errors.Is(err, eventtime.ErrRefused) {
		t.Fatalf("got %v, want a refusal with %q", err, words)
	}
	for _, want := range words {
		if !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestATimeInTheWrongUnitFailsTheRun(t *testing.T) {
	for seed := range uint64(4) {
		err := timelytest.Run(t.Context(), timelytest.Config{Seed: seed, Peers: 3, Processes: 2}, func(w *timely.Worker) error {
			w.Dataflow(func(s *timely.Scope) {
				policy := ownTimes
				policy.Disorder = 5
				events, _ := eventtime.Read(eventtime.NewReader(s, nil, 0), source{Policy: policy, Name: "clicks", From: eventtime.Slices([]int64{1700, 1701000, 1702, 1703}), Batch: 3})
				eventtime.Aggregate(eventtime.Map(events, func(int64) keyed { return keyed{Key: "k", Val: int(seed)} }), eventtime.Tumbling(10), eventtime.Sum[int](), eventtime.Trigger{})
			})
			return nil
		})
		requireRefusal(t, err, "refusals_test.go:", "} at 1703 is too late", "1701000 at 1701000 in partition 0 of clicks, index 1 moved the watermark to 1700995")
	}
}

func TestEveryOperatorFailsOnARefusalThatIsNotClaimed(t *testing.T) {
	script := []epoch{{updates: []update{event("mover", 900, 1), event("other", 1000, 1).right()}}, {updates: []update{event("k", 3, 7)}}}
	for name, build := range map[string]func(*bench) *refusals{
		"windows": func(b *bench) *refusals {
			_, r := eventtime.Aggregate(b.left, eventtime.Sliding(10, 5), eventtime.Sum[int](), eventtime.Trigger{})
			return r
		},
		"sessions": func(b *bench) *refusals {
			_, r := eventtime.Aggregate(b.left, eventtime.Sessions(10), eventtime.Sum[int](), eventtime.Trigger{})
			return r
		},
		"Last":    func(b *bench) *refusals { _, r := eventtime.Latest(b.left); return r },
		"Reorder": func(b *bench) *refusals { _, r := eventtime.Reorder(b.right.Concat(b.left)); return r },
		"Recent": func(b *bench) *refusals {
			_, r := eventtime.Recent(eventtime.NewTimeline(b.Scope, 1), b.left, 5)
			return r
		},
		"first input": func(b *bench) *refusals {
			_, r, other := eventtime.AsOf(b.left, b.right, meet)
			other.Drop()
			return r
		},
		"second input": func(b *bench) *refusals {
			_, other, r := eventtime.AsOf(b.right, b.left, meet)
			other.Drop()
			return r
		},
	} {
		t.Run(name, func(t *testing.T) {
			l := lab{seed: 5, policy: func(p *eventtime.Policy[item]) { p.Disorder = 0 }}
			requireRefusal(t, l.try(t, script, func(b *bench) { build(b) }), "{k 7} at 3", "{mover 1}} at 900 moved the watermark to 900")
			l.run(t, script, func(b *bench) { build(b).Drop() })
			l.run(t, script, func(b *bench) { build(b).Events() })
			l.run(t, script, func(b *bench) { build(b).Verdicts() })
		})
	}
}

func TestASourceFailsOnARefusalThatIsNotClaimed(t *testing.T) {
	policy := ownTimes
	policy.NotAfter = func(time.Time) int64 { return 100 }
	for at, want := range map[int64]string{101: "101 at 101 is after 100", -1<<62 - 1: "beyond ±2^62"} {
		requireRefusal(t, lab{}.try(t, nil, func(b *bench) {
			eventtime.Read(eventtime.NewReader(b.Scope, nil, 0), source{Policy: policy, From: eventtime.Slices([]int64{at})})
		}), want)
	}
}

func TestARefusalQuotesLittleOfALargeRecord(t *testing.T) {
	err := lab{}.try(t, inTurn(watermark(10), event(strings.Repeat("é", 1000), 1, 0)), func(b *bench) { eventtime.Reorder(b.left) })
	requireRefusal(t, err, "éé… at 1 ")
	if len(err.Error()) > 600 {
		t.Errorf("the error has %d bytes", len(err.Error()))
	}
}

func TestAnEventBetweenWindowsFailsNothing(t *testing.T) {
	lab{}.run(t, inTurn(event("k", 7, 1)), func(b *bench) {
		eventtime.Aggregate(b.left, eventtime.Sliding(5, 10), eventtime.Sum[int](), eventtime.Trigger{})
	})
}

func TestTheRemovalOfAPrematureEventIsRefusedToo(t *testing.T) {
	early := event("k", 50, 7)
	script := []epoch{
		{time.Second, []update{early, early, event("k", 60, 9).removed()}},
		{time.Minute, []update{event("k", 55, 1), early, early.removed(), event("k", 60, 9)}},
		{time.Hour, []update{early.removed()}},
		{time.Hour, []update{early.removed()}},
	}
	for seed := range uint64(6) {
		var sums journal[eventtime.Result[string, int64]]
		l := lab{seed: seed, policy: func(p *eventtime.Policy[item]) { p.NotAfter = time.Time.Unix }}
		l.run(t, script, func(b *bench) {
			out, _ := eventtime.Aggregate(b.left, eventtime.Tumbling(100), eventtime.Sum[int](), eventtime.Trigger{Early: eventtime.Firing{Count: 1}})
			sums.follow(b, out.Retracting())
		})
		for epoch, want := range map[int]int64{1: 8, 2: 8, finally: 1} {
			requireBag(t, "the sum", sums.at(epoch), bagOf(eventtime.Result[string, int64]{Key: "k", Window: window{End: 100}, Val: want}))
		}
	}
}
