//go:build full || race

// These jobs use so many types that they take long to compile.

package durable_test

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/durable"
	"github.com/gyre-dataflow/gyre/eventtime"
	"github.com/gyre-dataflow/gyre/graph"
	"github.com/gyre-dataflow/gyre/timely"
)

// A message adds an edge, or with a negative Diff removes one.
type message struct{ At, Src, Dst, Diff int64 }

type lines = differential.Collection[string]

// randomMessages returns partitions of different lengths, in which some are late and some too late.
func randomMessages(seed uint64) (partitions [][]message) {
	rng := rand.New(rand.NewPCG(seed, 1))
	for p := range 3 {
		var all []message
		for i := range 100 + 25*p {
			m := message{int64(i) + 30 - rng.Int64N(8) - 20*int64(rng.IntN(12)/11), rng.Int64N(14), rng.Int64N(14), +1}
			if i >= 7 && i%2 == 1 {
				m.Src, m.Dst, m.Diff = all[i-7].Src, all[i-7].Dst, -1
			} else if i >= 20 {
				m.Src, m.Dst = m.Src%5, m.Dst%4
			}
			all = append(all, m)
		}
		partitions = append(partitions, all)
	}
	return partitions
}

// material is a source in several guises.
type material struct {
	*timely.Scope
	messages *eventtime.Stream[message]
}

var messageTimes = eventtime.Policy[message]{Time: func(m message) int64 { return m.At }, Disorder: 2, Lateness: 6}

func materialOf(s *timely.Scope, from eventtime.Origin[message]) material {
	reader := eventtime.NewReader(s, func() time.Time { return time.Unix(1, 0) }, time.Millisecond)
	events, _ := eventtime.Read(reader, eventtime.Source[message]{Policy: messageTimes, From: from, Batch: 2})
	return material{s, events}
}

func (m material) edges() *differential.Collection[edge] {
	return differential.Explode(eventtime.ToCollection(m.messages), func(m message, emit func(edge, int64)) { emit(edge{Src: m.Src, Dst: m.Dst}, m.Diff) }).Distinct()
}

func (m material) pairs() *differential.Collection[keyed] { return graph.Successors(m.edges()) }

func (m material) events(diff int64) *eventtime.Stream[keyed] {
	return eventtime.Map(m.messages.Filter(func(m message) bool { return m.Diff == diff }), func(m message) keyed { return keyed{Key: m.Src % 5, Val: m.Dst} })
}

func (m material) records() *timely.Stream[message] {
	return timely.Map(differential.Updates(eventtime.ToCollection(m.messages)), func(u differential.Update[message]) message { return u.Record })
}

func spelt[T any](c *differential.Collection[T]) *lines {
	return differential.Map(c, func(record T) string { return fmt.Sprint(record) })
}

func timed[T any](s *eventtime.Stream[T]) *lines {
	return spelt(eventtime.ToCollection(eventtime.Timed(s)))
}

func windowed[A any](windows eventtime.Windows, aggregator eventtime.Aggregator[int64, A], trigger eventtime.Trigger) func(material) *lines {
	return func(m material) *lines {
		w, refusals := eventtime.Aggregate(m.events(+1), windows, aggregator, trigger)
		return spelt(w.Retracting()).Concat(timed(w.Accumulating()), timed(w.Discarding()), spelt(refusals.Events()), spelt(refusals.Verdicts()))
	}
}

// dropping returns an operator's result, and drops what it refuses.
func dropping[R any](result R, refusals interface{ Drop() }) R {
	refusals.Drop()
	return result
}

func droppingBoth[R any](result R, left, right interface{ Drop() }) R {
	return dropping(dropping(result, left), right)
}

func laterBy[T any](epochs uint64) func(timely.Time, T) timely.Time {
	return func(t timely.Time, _ T) timely.Time { return timely.Time{t.Epoch() + epochs} }
}

func sourceOf(m message) int64 { return m.Src }

// jobs has every kind of operator that keeps state.
var jobs = map[string]func(material) *lines{
	"scc":       func(m material) *lines { return spelt(graph.SCC(m.edges())) },
	"wcc":       func(m material) *lines { return spelt(graph.WCC(m.edges())) },
	"closure":   func(m material) *lines { return spelt(graph.Closure(m.edges())) },
	"kcore":     func(m material) *lines { return spelt(graph.KCore(m.edges())) },
	"triangles": func(m material) *lines { return spelt(graph.Triangles(m.edges())) },
	"pagerank":  func(m material) *lines { return spelt(graph.PageRank(m.edges(), graph.Vertices(m.edges()), 3, 0.85)) },
	"bfs": func(m material) *lines {
		sources := differential.NewInput[int64](m.Scope)
		if m.Worker().Index() == 0 {
			sources.Insert(0)
		}
		return spelt(graph.BFS(m.edges(), sources.Collection()))
	},
	"reductions": func(m material) *lines {
		p := m.pairs()
		return spelt(differential.Sum(p)).Concat(spelt(differential.Count(differential.Keys(p))), spelt(differential.Min(p)), spelt(differential.TopK(p, 2)))
	},
	"joins": func(m material) *lines {
		p := m.pairs()
		outer := differential.FullJoin(p, differential.Swap(p), func(k int64, a, b differential.Maybe[int64]) string { return fmt.Sprint(k, a, b) })
		return outer.Concat(spelt(differential.Antijoin(p, differential.Values(p).Distinct())))
	},
	"the future": func(m material) *lines {
		p := m.pairs()
		ahead := p.Delay(laterBy[keyed](7))
		joined := differential.Join(ahead, p, func(k, a, b int64) keyed { return keyed{Key: k, Val: a + b} })
		deltas := differential.DeltaJoin(differential.DeltaOf(ahead, 1), p, 0, func(k keyed) int64 { return k.Val }, func(k keyed, v int64) int64 { return k.Key + v })
		return spelt(differential.Max(joined)).Concat(spelt(ahead), spelt(differential.Count(ahead)), spelt(deltas.OneSided()))
	},
	"timely": func(m material) *lines {
		sums := timely.StateMachine(timely.Delay(m.records(), laterBy[message](3)), sourceOf, func(sum *int64, m message, emit func(keyed)) bool {
			*sum += m.Dst
			emit(keyed{Key: m.Src, Val: *sum})
			return *sum < 30
		})
		counts := timely.Aggregate(m.records(), sourceOf, func(key int64, all []message) keyed { return keyed{Key: -key, Val: int64(len(all))} })
		return spelt(differential.FromStream(sums)).Concat(spelt(differential.FromStream(counts)))
	},
	"tumbling": windowed(eventtime.Tumbling(9), eventtime.Sum[int64](), eventtime.Trigger{Early: eventtime.Firing{Count: 2}}),
	"sliding":  windowed(eventtime.Sliding(12, 4), eventtime.Max[int64](), eventtime.Trigger{Late: eventtime.Firing{Count: 2}}),
	"sessions": windowed(eventtime.Sessions(3), eventtime.Count[int64](), eventtime.Trigger{}),
	"events of the future": func(m material) *lines {
		// The input closes at once, so its events reach the join long before their epochs are complete.
		in := differential.NewInput[keyed](m.Scope)
		for i := int64(0); i < 40 && m.Worker().Index() == 0; i++ {
			in.Insert(keyed{Key: i % 5, Val: 3 * i})
		}
		ahead := in.Collection().Delay(func(t timely.Time, k keyed) timely.Time { return timely.Time{t.Epoch() + uint64(k.Val/2)} })
		early, _ := eventtime.FromCollection(ahead, eventtime.Policy[keyed]{Time: func(k keyed) int64 { return k.Val }, Lateness: 6})
		both := func(key int64, a, b eventtime.Event[int64]) string { return fmt.Sprint(key, a, b) }
		within := eventtime.Interval{Min: -20, Max: 20}
		first, second := droppingBoth(eventtime.Join(early, m.events(+1), within, both)), droppingBoth(eventtime.Join(m.events(+1), early, within, both))
		return timed(first).Concat(timed(second))
	},
	"forgotten sessions": func(m material) *lines {
		apart := eventtime.Map(eventtime.Timed(m.events(+1)), func(e eventtime.Event[keyed]) keyed { return keyed{Key: e.At / 2, Val: e.Record.Val} })
		return spelt(dropping(eventtime.Aggregate(apart, eventtime.Sessions(1), eventtime.Count[int64](), eventtime.Trigger{})).Retracting())
	},
	"windows of revisions": func(m material) *lines {
		first := dropping(eventtime.Aggregate(m.events(+1), eventtime.Tumbling(4), eventtime.Sum[int64](), eventtime.Trigger{}))
		totals := eventtime.Map(first.Revisions(), func(r eventtime.Result[int64, int64]) keyed { return keyed{Key: r.Key % 4, Val: r.Val} })
		second := dropping(eventtime.Aggregate(totals, eventtime.Sessions(4), eventtime.Max[int64](), eventtime.Trigger{}))
		return spelt(second.Retracting()).Concat(timed(second.Accumulating()))
	},
	"interval join": func(m material) *lines {
		joined := droppingBoth(eventtime.LeftJoin(m.events(+1), m.events(-1), eventtime.Interval{Min: -1, Max: 3},
			func(k int64, a eventtime.Event[int64], b differential.Maybe[eventtime.Event[int64]]) string {
				return fmt.Sprint(k, a, b)
			}))
		return timed(joined)
	},
	"as of": func(m material) *lines {
		joined := droppingBoth(eventtime.AsOf(m.events(+1), m.events(-1),
			func(k int64, a eventtime.Event[int64], b differential.Maybe[eventtime.Event[int64]]) string {
				return fmt.Sprint(k, a, b)
			}))
		return timed(joined)
	},
	"pattern": func(m material) *lines {
		matches := droppingBoth(eventtime.FollowedBy(m.events(+1), m.events(-1), 5, func(a, b int64) bool { return a <= b }))
		return timed(matches)
	},
	"order": func(m material) *lines {
		last := dropping(eventtime.Last(m.events(+1), 3, eventtime.Sum[int64]()))
		latest := dropping(eventtime.Latest(m.events(-1)))
		sorted := dropping(eventtime.Reorder(m.events(+1).Concat(m.events(-1))))
		return spelt(last).Concat(spelt(latest), timed(sorted))
	},
	"timeline": func(m material) *lines {
		line := eventtime.NewTimeline(m.Scope, 4)
		recent := dropping(eventtime.Recent(line, eventtime.Map(m.messages, func(m message) edge { return edge{Src: m.Src, Dst: m.Dst} }), 6))
		return timed(eventtime.Changes(line, graph.WCC(recent)))
	},
	"events of a collection": func(m material) *lines {
		events, _ := eventtime.FromCollectionWith(eventtime.ToCollection(m.messages), eventtime.CollectionOptions[message]{
			Policy: eventtime.Policy[message]{Time: messageTimes.Time, Slack: 2, Lateness: 5}, Partitions: 2, Partition: func(m message) int { return int(m.Src % 2) },
		})
		return windowed(eventtime.Tumbling(7), eventtime.Count[int64](), eventtime.Trigger{})(material{m.Scope, events})
	},
}

// The packages' own tests compare an undisturbed run with an oracle.
func TestEveryOperatorGivesTheSameChangesAcrossCrashes(t *testing.T) {
	var all history
	for name, job := range jobs {
		t.Run(name, func(t *testing.T) {
			for seed := range *seeds {
				from := eventtime.Slices(randomMessages(seed)...)
				into := func(sink *ledger[string]) func(*timely.Worker) error {
					return func(w *timely.Worker) error {
						w.Dataflow(func(s *timely.Scope) { durable.Write(job(materialOf(s, from)), sink) })
						return nil
					}
				}
				var got, want ledger[string]
				if must(t, timely.Run(t.Context(), timely.Config{Workers: 1}, into(&want))); len(want.lines) < 20 {
					t.Fatalf("the job has only the changes %q", want.lines)
				}
				all.crashUntilDone(t, seed+uint64(len(want.lines)), into(&got))
				requireSame(t, got.lines, want.lines)
			}
		})
	}
	if !all.isEventful() {
		t.Errorf("the crashes tested too little: %+v", all)
	}
}

func TestInputsThatAProgramFeedsAgainAreNotCountedTwice(t *testing.T) {
	var all history
	for seed := range seedsUntil(t, all.hasRestored) {
		messages := randomMessages(seed)[0]
		into := func(sink *ledger[string]) func(*timely.Worker) error {
			return func(w *timely.Worker) error {
				var in *differential.KeyedInput[int64, int64]
				var written *timely.Probe
				w.Dataflow(func(s *timely.Scope) {
					in = differential.NewKeyedInput[int64, int64](s)
					written = durable.Write(spelt(graph.SCC(differential.Map(in.Collection(), func(p keyed) edge { return edge{Src: p.Key, Dst: p.Val} }))), sink)
				})
				for epoch, m := range messages {
					if in.AdvanceTo(timely.Time{uint64(epoch)}); epoch%w.Peers() == w.Index() {
						in.Set(m.Src, m.Dst)
					}
					const lead = 5
					if err := w.StepUntil(func() bool { return epoch < lead || written.Done(timely.Time{uint64(epoch - lead)}) }); err != nil {
						return err
					}
				}
				return nil
			}
		}
		var got, want ledger[string]
		must(t, timely.Run(t.Context(), timely.Config{Workers: 1}, into(&want)))
		all.crashUntilDone(t, seed, into(&got))
		requireSame(t, got.lines, want.lines)
	}
}

// A witness is a sink that asks for all that a run can give, and requires repeated epochs to be the same.
type witness struct {
	ledger[string]
	t       *testing.T
	byEpoch map[uint64][]string
	// It has seen the epochs before end, and in this run those before next.
	end uint64
}

func (w *witness) Open(_ context.Context, from durable.Resume) (durable.Holding, error) {
	w.next = from.Epoch
	return durable.Holding{Next: w.next}, nil
}

func (w *witness) Commit(_ context.Context, changes []differential.Update[string], next uint64) ([]byte, error) {
	now := map[uint64][]string{}
	for _, u := range changes {
		now[u.Time.Epoch()] = append(now[u.Time.Epoch()], fmt.Sprint(u.Diff, " ", u.Record))
	}
	for ; w.next < next; w.next++ {
		if w.next < w.end && !slices.Equal(now[w.next], w.byEpoch[w.next]) {
			w.t.Errorf("epoch %d had %q, and now has %q", w.next, w.byEpoch[w.next], now[w.next])
		}
		w.byEpoch[w.next] = now[w.next]
	}
	w.end = max(w.end, next)
	return nil, nil
}

func TestAReplayRepeatsTheCutsTheClockAndTheSilences(t *testing.T) {
	var all history
	for seed := range seedsUntil(t, all.isEventful) {
		var mu sync.Mutex
		rng, left, now := rand.New(rand.NewPCG(seed, 2)), randomMessages(seed), time.Unix(0, 0)
		clock := func() time.Time {
			mu.Lock()
			defer mu.Unlock()
			now = now.Add(time.Duration(rng.IntN(900)) * time.Millisecond)
			return now
		}
		var partitions []func([]message) (int, error)
		for p := range left {
			partitions = append(partitions, func(dst []message) (int, error) {
				mu.Lock()
				defer mu.Unlock()
				n := copy(dst[:max(0, rng.IntN(6)-3)], left[p])
				if left[p] = left[p][n:]; len(left[p]) == 0 {
					return n, io.EOF
				}
				return n, nil
			})
		}
		sink := &witness{t: t, byEpoch: map[uint64][]string{}}
		all.crashUntilDone(t, seed, func(w *timely.Worker) error {
			w.Dataflow(func(s *timely.Scope) {
				events, _ := eventtime.Read(eventtime.NewReader(s, clock, time.Microsecond), eventtime.Source[message]{
					Policy: messageTimes, From: eventtime.Funcs(partitions...), IdleAfter: time.Second,
				})
				early := eventtime.Trigger{Early: eventtime.Firing{After: 2 * time.Second}}
				durable.Write(windowed(eventtime.Tumbling(20), eventtime.Count[int64](), early)(material{s, events}), sink)
			})
			return nil
		})
	}
}
