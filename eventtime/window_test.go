package eventtime_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/eventtime"
)

// spelling has no inverse, and shows the order of its values.
var spelling = eventtime.Aggregator[int, string]{Of: strconv.Itoa, Combine: func(a, b string) string { return a + b }}

func fold[A any](a eventtime.Aggregator[int, A], events []item) A {
	sum := a.Of(events[0].Val)
	for _, e := range events[1:] {
		sum = a.Combine(sum, a.Of(e.Val))
	}
	return sum
}

// A windowModel keeps every event for ever, and groups them afresh when asked.
type windowModel interface {
	take(turn, ledger)
	groups(key string) map[window][]item
}

type fixedModel struct {
	size, slide, offset, lateness int64
	windows                       map[window]bag[item]
}

func (m *fixedModel) take(t turn, l ledger) {
	for _, u := range t.events {
		taken := false
		for start := u.at - m.size + 1; start <= u.at; start++ {
			if w := (window{Start: start, End: start + m.size}); (start-m.offset)%m.slide == 0 && within(w.End-1, m.lateness, t.from) {
				if taken = true; m.windows[w] == nil {
					m.windows[w] = bag[item]{}
				}
				m.windows[w].add(u.item, u.diff)
			}
		}
		l.note(u, taken)
	}
}

func (m *fixedModel) groups(key string) map[window][]item {
	groups := map[window][]item{}
	for w, events := range m.windows {
		if copies := present(events, key, 0); len(copies) > 0 {
			groups[w] = copies
		}
	}
	return groups
}

type sessionModel struct {
	gap, lateness int64
	events        bag[item]
	final         map[string]int64 // the end of each key's last final session
}

func (m *sessionModel) take(t turn, l ledger) {
	events := slices.SortedFunc(slices.Values(t.events), func(a, b update) int {
		return cmp.Or(cmp.Compare(b.diff, 0)-cmp.Compare(a.diff, 0), cmp.Compare(b.at, a.at))
	})
	for _, u := range events {
		taken := within(u.at+m.gap-1, m.lateness, t.from) || u.diff < 0 && m.events[u.item] > 0
		for w := range m.groups(u.Key) {
			taken = taken || u.diff > 0 && u.at < w.End && w.Start < u.at+m.gap
		}
		if end, found := m.final[u.Key]; l.note(u, taken && (!found || u.at >= end)) {
			m.events.add(u.item, u.diff)
		}
	}
	for _, key := range keys {
		for w := range m.groups(key) {
			if end, found := m.final[key]; !within(w.End-1, m.lateness, t.to) && (!found || w.End > end) {
				m.final[key] = w.End
			}
		}
	}
}

func (m *sessionModel) groups(key string) map[window][]item {
	groups := map[window][]item{}
	for rest := present(m.events, key, 0); len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n].at < rest[n-1].at+m.gap {
			n++
		}
		groups[window{Start: rest[0].at, End: rest[n-1].at + m.gap}], rest = rest[:n], rest[n:]
	}
	return groups
}

func randomWindows(rng *rand.Rand, sessions bool, lateness int64) (eventtime.Windows, windowModel) {
	size, slide, offset := 1+rng.Int64N(9), 1+rng.Int64N(6), rng.Int64N(21)-10
	if sessions {
		return eventtime.Sessions(slide), &sessionModel{slide, lateness, bag[item]{}, map[string]int64{}}
	}
	if rng.IntN(2) == 0 {
		slide = size
	}
	return eventtime.Sliding(size, slide).Offset(offset), &fixedModel{size, slide, offset, lateness, map[window]bag[item]{}}
}

func TestEachRevisionOfAWindowEqualsRecomputation(t *testing.T) {
	for name, sessions := range map[string]bool{"fixed": false, "sessions": true} {
		t.Run(name+" sum", func(t *testing.T) { checkWindows(t, sessions, eventtime.Sum[int]()) })
		t.Run(name+" max", func(t *testing.T) { checkWindows(t, sessions, eventtime.Max[int]()) })
		t.Run(name+" spelling", func(t *testing.T) { checkWindows(t, sessions, spelling) })
	}
}

func checkWindows[A comparable](t *testing.T, sessions bool, aggregator eventtime.Aggregator[int, A]) {
	t.Helper()
	forSeeds(t, 1, func(t *testing.T, rng *rand.Rand, l lab, script []epoch) {
		t.Helper()
		windows, model := randomWindows(rng, sessions, l.lateness[0])
		trigger := eventtime.Trigger{Early: eventtime.Firing{Count: rng.Int64N(2)}, SkipUnchanged: rng.IntN(2) == 0}
		var results journal[eventtime.Result[string, A]]
		var g gate
		onlyAdds := rng.IntN(3) == 0
		if onlyAdds {
			dropRemovals(script)
		}
		l.run(t, script, func(b *bench) {
			if onlyAdds {
				b.left = eventtime.OnlyAdding(b.left)
			}
			out, refused := eventtime.Aggregate(b.left, windows, aggregator, trigger)
			results.follow(b, out.Retracting())
			if g.follow(b, refused); !sessions || onlyAdds {
				requireNoRefusals(t, out.Revisions())
			}
		})
		ledger := newLedger()
		for e, turn := range turnsOf(script, 1) {
			model.take(turn, ledger)
			want := bag[eventtime.Result[string, A]]{}
			for _, key := range keys {
				for w, events := range model.groups(key) {
					if w.End <= turn.to || trigger.Early.Count > 0 {
						want.add(eventtime.Result[string, A]{Key: key, Window: w, Val: fold(aggregator, events)}, 1)
					}
				}
			}
			ledger.require(t, &g, e)
			requireBag(t, fmt.Sprintf("epoch %d, %+v, %+v", e, windows, trigger), results.at(e), want)
		}
	})
}

// Whatever the trigger, discarding panes add up to the final results, and no two sessions that overlap are ever shown.
func TestAnyTriggerEndsWithTheSameResults(t *testing.T) {
	type result = eventtime.Result[string, int64]
	forSeeds(t, 1, func(t *testing.T, rng *rand.Rand, l lab, script []epoch) {
		t.Helper()
		sessions := l.seed%2 == 0
		windows, _ := randomWindows(rng, sessions, 0)
		trigger := eventtime.Trigger{Early: randomFiring(rng), Late: randomFiring(rng), SkipUnchanged: rng.IntN(2) == 0}
		for e := range script {
			script[e].clock = time.Minute * time.Duration(e+1)
		}
		splits := sessions && rng.IntN(2) == 0
		if sessions && !splits {
			dropRemovals(script)
		}
		var plain, triggered journal[result]
		var pieces journal[eventtime.Pane[string, int64]]
		l.run(t, script, func(b *bench) {
			out := dropping(eventtime.Aggregate(b.left, windows, eventtime.Sum[int](), eventtime.Trigger{}))
			plain.follow(b, out.Retracting())
			out = dropping(eventtime.Aggregate(b.left, windows, eventtime.Sum[int](), trigger))
			if triggered.follow(b, out.Retracting()); !splits {
				requireNoRefusals(t, out.Revisions())
			}
			pieces.follow(b, eventtime.ToCollection(out.Discarding()))
		})
		requireBag(t, "the final results", triggered.at(finally), plain.at(finally))
		got, want := bag[string]{}, bag[string]{}
		for r := range plain.at(finally) {
			want.add(r.Key, r.Val)
		}
		for _, u := range pieces {
			got.add(u.Record.Key, u.Record.Val)
		}
		requireBag(t, "the sums of the discarding panes", got, want)
		for e := range script {
			shown := triggered.at(e)
			for a := range shown {
				for b := range shown {
					if sessions && a != b && a.Key == b.Key && a.Window.Start < b.Window.End && b.Window.Start < a.Window.End {
						t.Fatalf("epoch %d shows both %v and %v", e, a, b)
					}
				}
			}
		}
	})
}

func randomFiring(rng *rand.Rand) eventtime.Firing {
	return eventtime.Firing{After: time.Minute * time.Duration(rng.IntN(4)), Count: rng.Int64N(4)}
}

func TestEachRevisionOfTheLastEventsEqualsRecomputation(t *testing.T) {
	forSeeds(t, 1, func(t *testing.T, rng *rand.Rand, l lab, script []epoch) {
		t.Helper()
		n := 1 + rng.IntN(5)
		var last journal[differential.Pair[string, string]]
		var latest journal[keyed]
		var g gate
		l.run(t, script, func(b *bench) {
			spelt, refused := eventtime.Last(b.left, n, spelling)
			table := dropping(eventtime.Latest(b.left))
			last.follow(b, spelt)
			latest.follow(b, table)
			g.follow(b, refused)
		})
		ledger, events := newLedger(), bag[item]{}
		for e, turn := range turnsOf(script, 1) {
			l.admit(turn, events, ledger, ledger)
			wantLast, wantLatest := bag[differential.Pair[string, string]]{}, bag[keyed]{}
			for _, key := range keys {
				if all := present(events, key, 0); len(all) > 0 {
					wantLast.add(differential.PairOf(key, fold(spelling, all[max(0, len(all)-n):])), 1)
					wantLatest.add(all[len(all)-1].keyed, 1)
				}
			}
			ledger.require(t, &g, e)
			requireBag(t, fmt.Sprint("the last ", n, " in epoch ", e), last.at(e), wantLast)
			requireBag(t, fmt.Sprint("the latest in epoch ", e), latest.at(e), wantLatest)
		}
	})
}

// admit adds the events that are within the lateness of their side.
func (l lab) admit(t turn, events bag[item], ledgers ...ledger) {
	for _, u := range t.events {
		if ledgers[u.side].note(u, within(u.at, l.lateness[u.side], t.from)) {
			events.add(u.item, u.diff)
		}
	}
}
