package eventtime_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/eventtime"
	"github.com/gyre-dataflow/gyre/graph"
)

type label = differential.Pair[int, int]

func edgeOf(at int64, val int) graph.Edge[int] { return graph.Edge[int]{Src: int(at & 7), Dst: val} }

func edgesOf(s *stream) *eventtime.Stream[graph.Edge[int]] {
	return eventtime.Map(eventtime.Timed(s), func(e eventtime.Event[keyed]) graph.Edge[int] { return edgeOf(e.At, e.Record.Val) })
}

func recentComponents(tl *eventtime.Timeline, s *stream, width int64) *differential.Collection[label] {
	edges := dropping(eventtime.Recent(tl, edgesOf(s), width))
	return graph.WCC(edges.Distinct())
}

func componentsOf(edges bag[graph.Edge[int]]) bag[label] {
	least := map[int]int{}
	for e := range edges {
		least[e.Src], least[e.Dst] = e.Src, e.Dst
	}
	for range len(least) {
		for e := range edges {
			both := min(least[e.Src], least[e.Dst])
			least[e.Src], least[e.Dst] = both, both
		}
	}
	labels := bag[label]{}
	for v, l := range least {
		labels.add(label{Key: v, Val: l}, 1)
	}
	return labels
}

func upTo[T comparable](changes bag[eventtime.Event[T]], t int64) bag[T] {
	contents := bag[T]{}
	for e, n := range changes {
		if e.At <= t {
			contents.add(e.Record, n)
		}
	}
	return contents
}

func TestEachRevisionOfAWindowedLoopEqualsRecomputation(t *testing.T) {
	forSeeds(t, 1, func(t *testing.T, rng *rand.Rand, l lab, script []epoch) {
		t.Helper()
		step, width := 1+rng.Int64N(4), 1+rng.Int64N(15)
		var changes journal[eventtime.Event[label]]
		var g gate
		l.run(t, script, func(b *bench) {
			tl := eventtime.NewTimeline(b.Scope, step)
			_, refused := eventtime.Recent(tl, b.left, width)
			out := eventtime.Changes(tl, recentComponents(tl, b.left, width))
			changes.follow(b, eventtime.ToCollection(eventtime.Timed(out)))
			g.follow(b, refused)
			requireNoRefusals(t, out)
		})
		ledger, events := newLedger(), bag[item]{}
		for e, turn := range turnsOf(script, 1) {
			l.admit(turn, events, ledger)
			ledger.require(t, &g, e)
			known := changes.at(e)
			for change := range known {
				if change.At >= turn.to || change.At%step != 0 {
					t.Fatalf("epoch %d has %v, with a watermark of %d and a step of %d", e, change, turn.to, step)
				}
			}
			for at := int64(-60); at < min(turn.to, 300); at += step {
				edges := bag[graph.Edge[int]]{}
				for i, n := range events {
					if i.at <= at && at < i.at+width {
						edges.add(edgeOf(i.at, i.Val), n)
					}
				}
				requireBag(t, fmt.Sprint("epoch ", e, ", time ", at), upTo(known, at), componentsOf(edges))
			}
		}
	})
}

func TestTwoDomainsAdvanceByThemselves(t *testing.T) {
	type sale struct {
		Second, Version int64
		Total           int
	}
	script := inTurn(
		event("tea", 1000, 2), event("tea", 1, 30).right(), event("tea", 2, 40).right(), watermark(3).right(),
		watermark(2000), event("tea", 500, 5), watermark(eventtime.End), watermark(eventtime.End).right(),
	)
	for seed := range uint64(6) {
		var sales journal[sale]
		lab{seed: seed, lateness: [2]int64{eventtime.End, 0}}.run(t, script, func(b *bench) {
			seconds := eventtime.NewTimeline(b.Scope, 1)
			versions := eventtime.NewTimeline(seconds.Scope(), 1)
			orders, _ := eventtime.Recent(seconds, b.left, eventtime.End)
			prices, _ := eventtime.Recent(versions, b.right, 1)
			totals := differential.Join(orders.Enter(versions.Scope()), prices, func(_ string, n, price int) int { return n * price })
			b.probes = append(b.probes, totals.Consolidate().Inspect(func(u differential.Update[int]) {
				sales = append(sales, differential.Update[sale]{Record: sale{seconds.At(u.Time), versions.At(u.Time), u.Record}, Time: u.Time, Diff: u.Diff})
			}).Leave().Leave().Probe())
		})
		requireBag(t, "before the orders are due", sales.at(3), bag[sale]{})
		want := bag[sale]{{1000, 1, 60}: 1, {1000, 2, 60}: -1, {1000, 2, 80}: 1}
		requireBag(t, "after them", sales.at(4), want)
		want[sale{500, 1, 150}], want[sale{500, 2, 150}], want[sale{500, 2, 200}] = 1, -1, 1
		requireBag(t, "after a late order", sales.at(5), want)
	}
}

func TestChangesAndRecentUndoEachOther(t *testing.T) {
	forSeeds(t, 1, func(t *testing.T, _ *rand.Rand, l lab, script []epoch) {
		t.Helper()
		var first, second journal[eventtime.Event[keyed]]
		l.run(t, script, func(b *bench) {
			tl, again := eventtime.NewTimeline(b.Scope, 1), eventtime.NewTimeline(b.Scope, 1)
			table := dropping(eventtime.Recent(tl, b.left, 7))
			changes := eventtime.Changes(tl, table)
			table, _ = eventtime.Recent(again, changes, eventtime.End)
			first.follow(b, eventtime.ToCollection(eventtime.Timed(changes)))
			second.follow(b, eventtime.ToCollection(eventtime.Timed(eventtime.Changes(again, table))))
		})
		for e := range script {
			requireBag(t, fmt.Sprint("epoch ", e), second.at(e), first.at(e))
		}
	})
}
