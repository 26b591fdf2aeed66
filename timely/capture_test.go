package timely_test

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math/rand/v2"
	"testing"

	"github.com/gyre-dataflow/gyre/timely"
)

type player = func(context.Context, func(timely.Event[int]) error) error

func playersOf(recordings []timely.History[int]) (players []player) {
	for i := range recordings {
		players = append(players, recordings[i].Play)
	}
	return players
}

func TestAReplayOnOtherWorkersEqualsTheOriginal(t *testing.T) {
	for seed := range uint64(18) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			h, seen := randomHistory(rand.New(rand.NewPCG(seed, 0))), newTally()
			recordings := make([]timely.History[int], 1+seed%3)
			captured := make(chan error, 1)
			go func() {
				captured <- timely.Run(t.Context(), timely.Config{Workers: len(recordings)}, func(w *timely.Worker) error {
					return h.feed(w, seed, func(s *Stream) { timely.Capture(timely.Exchange(s, byValue), recordings[w.Index()].Record) })
				})
			}()
			if live := seed%2 == 0; !live {
				captured <- <-captured
			}
			mustRun(t, 1+int(seed/6), func(w *timely.Worker) error {
				w.DataflowWithDomains(1, func(s *timely.Scope) { witness(timely.Replay(s, playersOf(recordings)...), seen) })
				return nil
			})
			if err := <-captured; err != nil {
				t.Fatal(err)
			}
			seen.check(t, h.counts())
		})
	}
}

func TestALiveReplayKeepsUpWithEachEpoch(t *testing.T) {
	const workers = 3
	recordings, seen := make([]timely.History[int], workers), newTally()
	mustRun(t, workers, func(w *timely.Worker) error {
		in, _ := pipeline(w, func(s *Stream) *Stream { timely.Capture(s, recordings[w.Index()].Record); return s })
		var probe *timely.Probe
		w.Dataflow(func(s *timely.Scope) { probe = timely.Replay(s, playersOf(recordings)...).Inspect(seen.add).Probe() })
		for epoch := range uint64(50) {
			in.Send(1)
			in.AdvanceTo(Time{epoch + 1})
			if err := w.Await(probe, Time{epoch}); err != nil {
				return err
			}
			if got := seen.at(Time{epoch}); got != workers || probe.Done(Time{epoch + 1}) {
				return fmt.Errorf("epoch %d has %d records at frontier %v", epoch, got, probe.Frontier())
			}
		}
		return nil
	})
}

func runOne(t *testing.T, build func(*timely.Scope)) error {
	t.Helper()
	return timely.Run(t.Context(), timely.Config{Workers: 1}, func(w *timely.Worker) error {
		w.Dataflow(build)
		return nil
	})
}

func TestTheCaptureOfADroppedDataflowDoesNotReplayAsComplete(t *testing.T) {
	var recording timely.History[int]
	err := runOne(t, func(s *timely.Scope) {
		timely.Capture(timely.FromSeq(s, naturals).Inspect(func(_ Time, n int) {
			if n == 5000 {
				s.Dataflow().Drop()
			}
		}), recording.Record)

	})
	if err != nil {
		t.Fatal(err)
	}
	if err := runOne(t, func(s *timely.Scope) { timely.Replay(s, recording.Play) }); !errors.Is(err, timely.ErrTruncated) {
		t.Errorf("got %v, want ErrTruncated", err)
	}
}

func produceForEver(_ context.Context, p *timely.Producer[int]) (err error) {
	for err == nil {
		err = p.Send(1, 2, 3)
	}
	return err
}

func TestFailuresOfGoroutinesAndSequencesEndTheRun(t *testing.T) {
	for name, build := range map[string]func(*timely.Scope){
		"a producer's error": func(s *timely.Scope) {
			timely.Produce(s, func(context.Context, *timely.Producer[int]) error { return errExploded })
		},
		"a producer's panic": func(s *timely.Scope) {
			timely.Produce(s, func(_ context.Context, p *timely.Producer[int]) error { return p.Send(explode(0)) })
		},
		"a consumer's error": func(s *timely.Scope) {
			timely.Capture(of(s, 1), func(context.Context, iter.Seq[timely.Event[int]]) error { return errExploded })
		},
		"a sequence's panic": func(s *timely.Scope) {
			timely.FromSeq(s, func(yield func(int) bool) { yield(explode(0)) })
		},
		"a panic while building": func(*timely.Scope) { explode(0) },
	} {
		err := runOne(t, func(s *timely.Scope) {
			timely.Capture(timely.FromSeq(s, naturals).Concat(timely.Produce(s, produceForEver)), new(timely.History[int]).Record)
			build(s)
		})
		if !errors.Is(err, errExploded) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestADropEndsAProducerAndIsNoFailure(t *testing.T) {
	err := runOne(t, func(s *timely.Scope) {
		timely.Produce(s, produceForEver).Inspect(func(Time, int) { s.Dataflow().Drop() })
	})
	if err != nil {
		t.Error(err)
	}
}

func TestAConsumerMayLeaveEarly(t *testing.T) {
	mustRun(t, 1, func(w *timely.Worker) error {
		return feedBySeq(w, new(gauge), func(s *Stream) {
			timely.Capture(s, func(context.Context, iter.Seq[timely.Event[int]]) error { return nil })
		})
	})
}
