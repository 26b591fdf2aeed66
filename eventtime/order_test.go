package eventtime_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/eventtime"
)

func spelt[T any](name string, c *differential.Collection[T]) *differential.Collection[string] {
	return differential.Map(c, func(record T) string { return fmt.Sprint(name, record) })
}

// everyOperator returns the results of all kinds, as text.
func everyOperator(b *bench, seed uint64) *differential.Collection[string] {
	rng := rand.New(rand.NewPCG(seed, 3))
	last, _ := eventtime.Last(b.left, 3, spelling)
	all := spelt("Last", last)
	for _, sessions := range []bool{false, true} {
		windows, _ := randomWindows(rng, sessions, 0)
		words, _ := eventtime.Aggregate(b.left, windows, spelling, eventtime.Trigger{Early: eventtime.Firing{Count: 2}})
		counts, _ := eventtime.Aggregate(b.left, windows, eventtime.Count[int](), eventtime.Trigger{})
		greatest, _ := eventtime.Aggregate(eventtime.Map(counts.Revisions(), func(r eventtime.Result[string, int64]) keyed {
			return keyed{Val: int(r.Val)}
		}), eventtime.Tumbling(20), eventtime.Max[int](), eventtime.Trigger{})
		all = all.Concat(spelt("words", words.Retracting()), spelt("counts", counts.Retracting()), spelt("greatest", greatest.Retracting()))
	}
	for _, name := range []string{"Join", "LeftJoin", "AsOf", "FollowedBy"} {
		out, _, _ := binaries[name](rng).build(b.left, b.right)
		all = all.Concat(spelt(name, eventtime.ToCollection(out)))
	}
	tl := eventtime.NewTimeline(b.Scope, 1+rng.Int64N(3))
	return all.Concat(spelt("Timeline", eventtime.ToCollection(eventtime.Timed(eventtime.Changes(tl, recentComponents(tl, b.left, 9))))))
}

func TestAnyArrivalOrderWithinTheLatenessGivesTheResultsOfTheSortedRun(t *testing.T) {
	forSeeds(t, 2, func(t *testing.T, rng *rand.Rand, l lab, script []epoch) {
		t.Helper()
		var all []update
		for _, turn := range turnsOf(script, 2) {
			all = append(all, turn.events...)
		}
		lateness := 1 + rng.Int64N(30)
		l.policy = func(p *eventtime.Policy[item]) { p.Disorder, p.Lateness = 0, lateness }
		final := func(mostDelay int64) bag[string] {
			arrival := map[update]int64{} // A removal may overtake its addition.
			for _, u := range all {
				arrival[u] = u.at + rng.Int64N(mostDelay+1)
			}
			slices.SortStableFunc(all, func(a, b update) int { return cmp.Compare(arrival[a], arrival[b]) })
			var script []epoch
			for updates := range slices.Chunk(all, 1+rng.IntN(5)) {
				script = append(script, epoch{updates: updates})
			}
			var results journal[string]
			l.run(t, script, func(b *bench) { results.follow(b, everyOperator(b, l.seed)) })
			return results.at(finally)
		}
		requireBag(t, "the results", final(lateness), final(0))
	})
}

func TestReorderSortsWhatIsWithinTheSlack(t *testing.T) {
	forSeeds(t, 1, func(t *testing.T, rng *rand.Rand, l lab, _ []epoch) {
		t.Helper()
		const n = 60
		slack, byCount := 1+rng.IntN(6), l.seed%2 == 0
		l.policy = func(p *eventtime.Policy[item]) {
			if p.Disorder, p.Lateness = int64(10*slack), 0; byCount {
				p.Disorder, p.Slack = 0, slack
			}
		}
		var updates []update
		var want []int64
		for i := range n {
			updates, want = append(updates, event("a", int64(10*i), 0)), append(want, int64(10*i))
		}
		for block := range slices.Chunk(updates, slack+1) {
			rng.Shuffle(len(block), func(i, j int) { block[i], block[j] = block[j], block[i] })
		}
		var got []int64
		var released journal[keyed]
		l.run(t, inTurn(updates...), func(b *bench) {
			sorted, _ := eventtime.Reorder(b.left)
			released.follow(b, eventtime.ToCollection(sorted.Inspect(func(e eventtime.Event[keyed], _ int64) { got = append(got, e.At) })))
		})
		if held := n - released.at(n - 1)[keyed{Key: "a"}]; !slices.Equal(got, want) || held != int64(slack+1) {
			t.Errorf("with a slack of %d it held %d, and sent %v", slack, held, got)
		}
	})
}
