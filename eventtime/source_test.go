package eventtime_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/eventtime"
	"github.com/gyre-dataflow/gyre/timely"
	"github.com/gyre-dataflow/gyre/timely/timelytest"
)

type (
	source    = eventtime.Source[int64]
	partition = func([]int64) (int, error)
)

// ownTimes is the policy of records that are just times.
var ownTimes = eventtime.Policy[int64]{Time: func(t int64) int64 { return t }}

// A rig runs sources on one worker, with a clock that moves only when told.
type rig struct {
	t         *testing.T
	worker    *timely.Worker
	now       time.Time
	watermark int64
	first     int64 // the watermark of the first source alone
	// accepted and refused are by an operator that allows no lateness.
	accepted, refused []int64
	// stuck makes a sink leave its messages unread.
	stuck bool
	sink  *timely.Operator
}

func onRig(t *testing.T, sources []source, program func(*rig)) {
	t.Helper()
	err := timely.Run(t.Context(), timely.Config{Workers: 1}, func(w *timely.Worker) error {
		r := &rig{t: t, worker: w, now: time.Unix(0, 0), watermark: eventtime.Beginning}
		defer w.Dataflow(func(s *timely.Scope) { r.build(s, sources) }).Drop()
		program(r)
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func (r *rig) build(s *timely.Scope, sources []source) {
	reader := eventtime.NewReader(s, func() time.Time { return r.now }, time.Microsecond)
	var streams []*eventtime.Stream[int64]
	for _, source := range sources {
		events, _ := eventtime.Read(reader, source)
		streams = append(streams, events)
	}
	streams[0].Watermarks().Inspect(func(_ timely.Time, watermark int64) { r.first = watermark })
	all := streams[0].Concat(streams[1:]...)
	all.Watermarks().Inspect(func(_ timely.Time, watermark int64) { r.watermark = watermark })
	sorted, refusals := eventtime.Reorder(eventtime.KeyBy(all, func(int64) int { return 0 }))
	sorted.Inspect(func(e eventtime.Event[differential.Pair[int, int64]], _ int64) { r.accepted = append(r.accepted, e.At) })
	refusals.Events().Inspect(func(u differential.Update[eventtime.Event[differential.Pair[int, int64]]]) {
		r.refused = append(r.refused, u.Record.At)
	})
	timely.Sink(differential.Updates(eventtime.ToCollection(all)), "Slow", func(in *timely.Inlet[differential.Update[int64]]) func() {
		r.sink = in.Operator()
		return func() {
			r.sink.SetBlocked(r.stuck)
			if !r.stuck {
				for range in.Messages() {
					continue
				}
			}
		}
	})
}

// pass moves the clock, and steps until the sources have been polled again and all has settled.
func (r *rig) pass(d time.Duration) {
	r.now = r.now.Add(d)
	time.Sleep(20 * time.Microsecond)
	for range 5000 {
		if err := r.worker.Step(); err != nil {
			r.t.Fatal(err)
		}
	}
}

func (r *rig) requireWatermark(when string, want int64) {
	r.t.Helper()
	if r.watermark != want {
		r.t.Errorf("%s the watermark is %d, want %d", when, r.watermark, want)
	}
}

func channels(n int) (all []chan int64, partitions []partition) {
	for range n {
		c := make(chan int64, 1000)
		opened, _ := eventtime.Channels(c).Open(context.Background(), 0, nil) // A channel never fails to open.
		all, partitions = append(all, c), append(partitions, opened.Read)
	}
	return all, partitions
}

func TestASourceThatNeverHasDataStallsNothingOnceItIsIdle(t *testing.T) {
	for name, split := range map[string]int{"partitions": 2, "sources": 1} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				t.Helper()
				in, partitions := channels(2)
				var sources []source
				for some := range slices.Chunk(partitions, split) {
					sources = append(sources, source{Policy: ownTimes, From: eventtime.Funcs(some...), IdleAfter: time.Minute})
				}
				onRig(t, sources, func(r *rig) {
					r.pass(0)
					in[0] <- 10
					r.pass(59 * time.Second)
					r.requireWatermark("while the other may yet speak", eventtime.Beginning)
					r.pass(time.Second)
					r.requireWatermark("once it is idle", 10)
					send(in[0], 30)
					send(in[1], 5, 20)
					r.pass(time.Second)
					r.requireWatermark("once it is back", 20)
					r.pass(time.Minute)
					r.requireWatermark("when both are idle", 30)
					close(in[0])
					r.pass(time.Second)
					r.requireWatermark("when one has ended", 30)
					if !slices.Equal(r.refused, []int64{5}) {
						t.Errorf("it refused %v, want 5", r.refused)
					}
					close(in[1])
					r.pass(time.Second)
					r.requireWatermark("when both have", eventtime.End)
				})
			})
		})
	}
}

// Or its windows would never complete, and a timeline that it feeds would never compact.
func TestAnIdleSourceFollowsTheOthersOfItsDomain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		t.Helper()
		in, partitions := channels(2)
		onRig(t, []source{{Policy: ownTimes, From: eventtime.Funcs(partitions[0]), IdleAfter: time.Minute}, {Policy: ownTimes, From: eventtime.Funcs(partitions[1])}}, func(r *rig) {
			in[0] <- 1
			r.pass(0)
			for _, busy := range []int64{20, 40} {
				in[1] <- busy
				r.pass(time.Minute)
				if r.first != busy {
					t.Errorf("the idle source is at %d, and the busy one at %d", r.first, busy)
				}
			}
		})
	})
}

func TestAPauseIsNotSilenceAndSilenceIsNotAPause(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		t.Helper()
		in, partitions := channels(2)
		beat := int64(0)
		aligned := source{Policy: ownTimes, From: eventtime.Funcs(partitions[0]), MaxLead: 20, IdleAfter: time.Minute, Heartbeat: func(time.Time) int64 { return beat }}
		onRig(t, []source{aligned, {Policy: ownTimes, From: eventtime.Funcs(partitions[1])}}, func(r *rig) {
			send(in[0], 0)
			send(in[1], 0)
			r.pass(0)
			beat = 50 // It is found empty, and then paused.
			r.pass(time.Second)
			r.pass(time.Hour)
			in[1] <- 70
			r.pass(time.Second)
			r.requireWatermark("just after its pause", 50)
			beat = 500 // It is now far ahead, but idle.
			r.pass(time.Minute)
			in[0] <- 600
			r.pass(time.Second)
			if len(in[0]) > 0 {
				t.Error("an idle partition is not read")
			}
		})
	})
}

func send(c chan int64, times ...int64) {
	for _, t := range times {
		c <- t
	}
}

// counting gives the times from 100 up to an end, one at a time.
func counting(next *int64, end int64) partition {
	*next = 100
	return func(dst []int64) (int, error) {
		if *next == end {
			return 0, io.EOF
		}
		dst[0] = *next
		*next++
		return 1, nil
	}
}

func TestASourceThatIsHeldBackIsNotIdle(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		t.Helper()
		var next int64
		in, partitions := channels(1)
		onRig(t, []source{{Policy: ownTimes, From: eventtime.Funcs(partitions[0], counting(&next, 400)), IdleAfter: time.Minute}}, func(r *rig) {
			r.stuck = true
			r.pass(0)
			held := next
			in[0] <- 5
			r.pass(time.Hour)
			r.requireWatermark("while it is held back", eventtime.Beginning)
			if next != held || next == 400 {
				t.Errorf("the source went from %d to %d behind a sink that is stuck", held, next)
			}
			r.stuck = false
			r.sink.Activate()
			r.pass(0)
			r.pass(time.Minute)
			if len(r.refused) > 0 || len(r.accepted) != 300 || r.accepted[0] != 5 {
				t.Errorf("it refused %v, and passed on %v", r.refused, r.accepted)
			}
		})
	})
}

func TestAlignmentPausesASourceThatIsFarAhead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		t.Helper()
		var ahead, elsewhere int64
		in, slow := channels(1)
		sources := []source{
			{Policy: ownTimes, From: eventtime.Funcs(slow...)},
			{Policy: ownTimes, From: eventtime.Funcs(counting(&ahead, 400)), MaxLead: 20, IdleAfter: time.Second},
			{Policy: ownTimes, From: eventtime.Funcs(counting(&elsewhere, 400))},
		}
		onRig(t, sources, func(r *rig) {
			for _, slowest := range []int64{110, 150} {
				in[0] <- slowest
				r.pass(time.Hour)
				if last := ahead - 1; last != slowest+21 || elsewhere != 400 {
					t.Errorf("with the slowest at %d, the aligned source is at %d and the other at %d", slowest, last, elsewhere-1)
				}
			}
			in[0] <- 1000
			r.pass(time.Hour)
			if ahead != 400 || len(r.refused) > 0 {
				t.Errorf("it reached %d, and %v were refused", ahead, r.refused)
			}
		})
	})
}

func TestAHeartbeatMovesOnlyAnEmptyPartition(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		t.Helper()
		in, partitions := channels(1)
		s := source{Policy: ownTimes, From: eventtime.Funcs(partitions...), Batch: 1, Heartbeat: func(now time.Time) int64 { return now.Unix() - 3 }}
		onRig(t, []source{s}, func(r *rig) {
			send(in[0], 1, 2, 3)
			r.pass(time.Minute)
			r.requireWatermark("after a minute", 57)
			if !slices.Equal(r.accepted, []int64{1, 2, 3}) {
				t.Errorf("it passed on %v", r.accepted)
			}
		})
	})
}

func TestATimeInTheFarFutureMakesNothingLate(t *testing.T) {
	const punctuation = 1 << 40
	policy := ownTimes
	policy.NotAfter = func(now time.Time) int64 { return now.Unix() + 60 }
	policy.Punctuation = func(t int64) (int64, bool) { return t - punctuation, t >= punctuation }
	var refused, watermarks []int64
	err := timelytest.Run(t.Context(), timelytest.Config{Peers: 1}, func(w *timely.Worker) error {
		w.Dataflow(func(s *timely.Scope) {
			records := eventtime.Slices([]int64{990, 1061, punctuation + 5000, 991, punctuation + 1000, 1060})
			events, refusals := eventtime.Read(eventtime.NewReader(s, func() time.Time { return time.Unix(1000, 0) }, 0), source{Policy: policy, From: records, Batch: 1})
			events.Watermarks().Inspect(func(_ timely.Time, watermark int64) { watermarks = append(watermarks, watermark) })
			refusals.Events().Inspect(func(u differential.Update[eventtime.Event[int64]]) { refused = append(refused, u.Record.At) })
		})
		return nil
	})
	if err != nil || !slices.Equal(refused, []int64{1061, 5000}) || !slices.Equal(watermarks, []int64{990, 991, 1000, eventtime.End}) {
		t.Errorf("it refused %v, with the watermarks %v: %v", refused, watermarks, err)
	}
}

func TestEachPartitionOfACollectionHasAWatermark(t *testing.T) {
	for seed := range uint64(6) {
		var watermarks []string
		err := timelytest.Run(t.Context(), timelytest.Config{Seed: seed, Peers: 3}, func(w *timely.Worker) error {
			w.Dataflow(func(s *timely.Scope) {
				in := differential.NewInput[int64](s)
				for i, t := range []int64{10, 21, 40, 23, 51} {
					if i%w.Peers() == w.Index() {
						in.UpdateAt(t, timely.Time{uint64(i)}, 1)
					}
				}
				events, _ := eventtime.FromCollectionWith(in.Collection(), eventtime.CollectionOptions[int64]{Policy: ownTimes, Partitions: 2, Partition: func(t int64) int { return int(t % 2) }})
				events.Watermarks().Inspect(func(epoch timely.Time, watermark int64) {
					if w.Index() == 2 {
						watermarks = append(watermarks, fmt.Sprint(epoch, watermark))
					}
				})
			})
			return nil
		})
		if want := []string{"(1) 10", "(2) 21", "(3) 23", "(4) 40", fmt.Sprint("(5) ", eventtime.End)}; err != nil || !slices.Equal(watermarks, want) {
			t.Errorf("got %v, want %v: %v", watermarks, want, err)
		}
	}
}

func TestReadySourcesGiveTheSameEpochsOnAnyCluster(t *testing.T) {
	for seed := range *seedCount / 4 {
		run := func(config timelytest.Config) bag[string] {
			seen := bag[string]{}
			err := timelytest.Run(t.Context(), config, func(w *timely.Worker) error {
				w.Dataflow(func(s *timely.Scope) {
					events, _ := eventtime.Read(eventtime.NewReader(s, func() time.Time { return time.Unix(1, 0) }, time.Millisecond), disorderly(seed))
					out, refused := eventtime.Aggregate(eventtime.KeyBy(events, func(t int64) int64 { return t % 5 }), eventtime.Sessions(7), eventtime.Count[int64](), eventtime.Trigger{})
					spelt("", out.Retracting()).Concat(spelt("refused", refused.Events())).Inspect(func(u differential.Update[string]) {
						seen.add(fmt.Sprint(u.Time, u.Record), u.Diff)
					})
				})
				return nil
			})
			if err != nil {
				t.Fatal(err)
			}
			return seen
		}
		want := run(timelytest.Config{Peers: 1})
		if !slices.ContainsFunc(slices.Collect(maps.Keys(want)), func(s string) bool { return strings.Contains(s, "refused") }) {
			t.Errorf("seed %d: nothing was late enough to be refused", seed)
		}
		requireBag(t, fmt.Sprint("seed ", seed), run(timelytest.Config{Seed: seed, Peers: 2 + int(seed%3), Processes: 2}), want)
	}
}

// disorderly has partitions of different speeds and lengths, which break their promises.
func disorderly(seed uint64) source {
	rng := rand.New(rand.NewPCG(seed, 0))
	s := source{Policy: ownTimes, Batch: 4, MaxLead: int64(seed%2) * 10}
	var partitions [][]int64
	for speed := range int64(3) {
		var times []int64
		for i := range 100 + rng.Int64N(50) {
			times = append(times, (speed+1)*i+100-rng.Int64N(50))
		}
		partitions = append(partitions, times)
	}
	s.From = eventtime.Slices(partitions...)
	return s
}

func TestAQuietWorkerKeepsUpWithABusyOne(t *testing.T) {
	in, partitions := channels(1)
	var next int64
	partitions = append(partitions, counting(&next, 600))
	err := timely.Run(t.Context(), timely.Config{Workers: 3}, func(w *timely.Worker) error {
		var probe *timely.Probe
		w.Dataflow(func(s *timely.Scope) {
			events, _ := eventtime.Read(eventtime.NewReader(s, func() time.Time { return time.Unix(1, 0) }, time.Millisecond), source{Policy: ownTimes, From: eventtime.Funcs(partitions...)})
			probe = events.Probe()
		})
		if w.Index() == 0 {
			defer close(in[0])
		}
		return w.Await(probe, timely.Time{499})
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestAPartitionsErrorNamesIt(t *testing.T) {
	broken := errors.New("the cable is cut")
	err := timely.Run(t.Context(), timely.Config{Workers: 2}, func(w *timely.Worker) error {
		w.Dataflow(func(s *timely.Scope) {
			partitions := []partition{func([]int64) (int, error) { return 0, nil }, func([]int64) (int, error) { return 0, broken }}
			eventtime.Read(eventtime.NewReader(s, nil, 0), source{Policy: ownTimes, Name: "clicks", From: eventtime.Funcs(partitions...)})
		})
		return nil
	})
	if !errors.Is(err, broken) || !strings.Contains(err.Error(), "partition 1 of clicks: the cable is cut") {
		t.Errorf("got %v", err)
	}
}
