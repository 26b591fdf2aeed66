//go:build full || race

package eventtime_test

import (
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/durable"
	"github.com/gyre-dataflow/gyre/eventtime"
	"github.com/gyre-dataflow/gyre/timely"
)

func TestAQuietSourceLogsNoEpochs(t *testing.T) {
	in, partitions := channels(1)
	var logged *timely.Probe
	inBubble(t, timely.Config{Store: durable.In(t.TempDir())}, func(s *timely.Scope) {
		eventtime.Read(eventtime.NewReader(s, nil, 0), source{Policy: ownTimes, From: eventtime.Funcs(partitions...)})
		logged = s.Dataflow().Logged().Probe()
	}, func(_ *timely.Dataflow, pass func(time.Duration)) {
		in[0] <- 1
		pass(5 * time.Second)
		if got := logged.Frontier(); !slices.Equal(got, timely.Frontier{{1}}) {
			t.Errorf("the log has reached %v, want only the epoch of the record", got)
		}
	})
}

// The producer sends again whatever was not acknowledged.
func TestAcknowledgedRecordsAreTakenExactlyOnce(t *testing.T) {
	const total = 300
	errCrash := errors.New("a crash")
	for seed := range uint64(3) {
		rng, dir := rand.New(rand.NewPCG(seed, 0)), t.TempDir()
		var safe int64 // the records before it are acknowledged
		var sums journal[eventtime.Result[string, int64]]
		for err, runs := errCrash, 0; err != nil; runs++ {
			next, left := int64(-1), 1+rng.IntN(40+10*runs)
			produce := func(dst []int64) (int, error) {
				if next < 0 {
					next = safe
				}
				if next == total {
					return 0, io.EOF
				}
				left--
				if left == 0 {
					return 0, errCrash
				}
				dst[0] = next
				next++
				return 1, nil
			}
			sums = nil
			every := []time.Duration{1, time.Hour}[rng.IntN(2)]
			config := timely.Config{Workers: 1 + rng.IntN(2), Store: durable.Options{Every: every}.In(dir)}
			err = timely.Run(t.Context(), config, func(w *timely.Worker) error {
				w.Dataflow(func(s *timely.Scope) {
					events, _ := eventtime.Read(eventtime.NewReader(s, nil, 0), source{
						Policy: ownTimes, From: eventtime.Funcs(produce), Batch: 1, Acknowledge: func(_ int, last int64) { safe = last + 1 },
					})
					out, _ := eventtime.Aggregate(eventtime.Map(events, func(t int64) keyed { return keyed{Val: int(t)} }), eventtime.Tumbling(total), eventtime.Sum[int](), eventtime.Trigger{})
					sums.follow(&bench{}, out.Retracting())
				})
				return nil
			})
			if err != nil && !errors.Is(err, errCrash) {
				t.Fatal(err)
			}
		}
		if safe != total {
			t.Errorf("seed %d: %d records were acknowledged", seed, safe)
		}
		requireBag(t, "the sum", sums.at(finally), bagOf(eventtime.Result[string, int64]{Window: window{End: total}, Val: total * (total - 1) / 2}))
	}
}

// resumed commits each epoch of a script in a run of its own, which starts from the checkpoint of the one before.
func resumed(t *testing.T, l lab, trigger eventtime.Trigger, script []epoch) (results journal[eventtime.Result[string, int64]]) {
	t.Helper()
	table, store := differential.NewTable[item]("items"), durable.In(t.TempDir())
	for _, step := range script {
		build := func(s *timely.Scope) {
			events := l.side(table.In(s), 0, func() time.Time { return time.Unix(0, 0).Add(step.clock) })
			out, _ := eventtime.Aggregate(events, eventtime.Tumbling(100), eventtime.Sum[int](), trigger)
			results.follow(&bench{}, out.Retracting())
		}
		err := differential.Run(t.Context(), timely.Config{Workers: 1, Store: store}, build, func(flow *differential.Flow) error {
			tx := flow.Begin()
			for _, u := range step.updates {
				table.Update(tx, u.item, u.diff)
			}
			return tx.Commit(t.Context())
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	return results
}

func TestAClockThatWasFastBeforeARestartStallsNoTimer(t *testing.T) {
	results := resumed(t, lab{}, eventtime.Trigger{Early: eventtime.Firing{After: time.Second}}, []epoch{
		{24 * time.Hour, []update{event("k", 1, 1)}}, {time.Minute, []update{event("k", 2, 1)}}, {time.Hour, []update{watermark(0)}},
	})
	requireBag(t, "the panes", results.at(finally), bagOf(eventtime.Result[string, int64]{Key: "k", Window: window{End: 100}, Val: 2}))
}

func TestAPrematureEventIsRememberedAcrossARestart(t *testing.T) {
	l := lab{policy: func(p *eventtime.Policy[item]) { p.NotAfter = time.Time.Unix }}
	results := resumed(t, l, eventtime.Trigger{}, []epoch{
		{time.Second, []update{event("k", 50, 7)}}, {time.Minute, []update{event("k", 55, 1)}}, {time.Hour, []update{event("k", 50, 7).removed(), watermark(100)}},
	})
	requireBag(t, "the sum", results.at(finally), bagOf(eventtime.Result[string, int64]{Key: "k", Window: window{End: 100}, Val: 1}))
}

func TestAPartitionThatGrowsAfterItsEndFailsTheRun(t *testing.T) {
	for _, checkpoint := range []bool{false, true} {
		_, open := channels(1)
		store := durable.Options{Every: durable.OnRequest}.In(t.TempDir())
		run := func(records ...int64) error {
			return timely.Run(t.Context(), timely.Config{Workers: 1, Store: store}, func(w *timely.Worker) error {
				var logged *timely.Probe
				d := w.Dataflow(func(s *timely.Scope) {
					reader := eventtime.NewReader(s, nil, 0)
					eventtime.Read(reader, source{Policy: ownTimes, From: eventtime.Slices(records)})
					eventtime.Read(reader, source{Policy: ownTimes, From: eventtime.Funcs(open...)})
					logged = s.Dataflow().Logged().Probe()
				})
				defer d.Drop()
				if err := errors.Join(w.Step(), w.Await(logged, timely.Time{})); err != nil || !checkpoint {
					return err
				}
				return w.Suspend()
			})
		}
		if err := errors.Join(run(1, 2), run(1, 2)); err != nil {
			t.Fatal(err)
		}
		if err := run(1, 2, 3); !errors.Is(err, eventtime.ErrChanged) {
			t.Errorf("with checkpoint %t: got %v, want ErrChanged", checkpoint, err)
		}
	}
}
