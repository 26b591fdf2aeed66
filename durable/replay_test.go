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

type (
	edge  = graph.Edge[int64]
	keyed = differential.Pair[int64, int64]
	lines = differential.Collection[string]
)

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

func (m material) events(diff int64) *eventtime.Stream[keyed] {
	return eventtime.Map(m.messages.Filter(func(m message) bool { return m.Diff == diff }), func(m message) keyed { return keyed{Key: m.Src % 5, Val: m.Dst} })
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
