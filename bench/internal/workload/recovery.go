package workload

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"time"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/durable"
	"github.com/gyre-dataflow/gyre/timely"
)

// These name the workloads that have targets.
const (
	Checkpoints = "checkpoints"
	Recovery    = "recovery"
	LongHistory = "recovery-history"
)

func init() {
	search := tableJob[label]{bfsDataflow, packPair}
	register(Workload{
		Name: Checkpoints, Against: "the same with no store",
		About: "BFS on a table of 5M edges, untimed; then 2,500 transactions of 1,000 swaps, each logged, with a checkpoint every 10 s",
		Size: func(scale float64) Size {
			return load(scaled(500_000, scale), scaled(5_000_000, scale)).then(scaled(2_500, scale), 1_000).withoutTheLoad()
		},
		input: uniformEdges, gyre: inFolder(search.withCheckpoints), plain: recompute(bfsPlain),
	})
	register(Workload{
		Name: Recovery, Against: "computing the last answer from nothing",
		About: "`scc`, killed after its last round: the time to load the checkpoint of the round before, replay the log, and show the answer",
		Size:  sccSize, input: uniformEdges, gyre: inFolder(tableJob[edge]{sccDataflow, packEdge}.recovery), plain: recompute(sccPlain),
	})
	register(Workload{
		Name: LongHistory, Against: "recovery after a tenth of the rounds",
		About: "BFS on a table of 500,000 edges, all replaced ten times in 500 rounds: the time to recover, as for `recovery`; the mean over crashes in the last 30 rounds",
		Size: func(scale float64) Size {
			return load(scaled(50_000, scale), scaled(500_000, scale)).then(500, scaled(10_000, scale))
		},
		input: uniformEdges, gyre: inFolder(search.recoveryAfterHistory), plain: recompute(bfsPlain),
	})
}

// inFolder gives a program a temporary one.
func inFolder(run func(t *trial, dir string) (Checksums, error)) program {
	return func(t *trial) (Checksums, error) {
		dir, err := os.MkdirTemp("", "gyre-state-")
		if err != nil {
			return Checksums{}, err
		}
		sums, err := run(t, dir)
		return sums, errors.Join(err, os.RemoveAll(dir))
	}
}

// A tableJob is a dataflow from a table of edges to a view.
type tableJob[T any] struct {
	build  func(*collection[edge], Size) *collection[T]
	record func(T) uint64
}

// A writer commits a trial's input.
type writer struct {
	*trial
	flow  *differential.Flow
	edges *differential.Table[edge]
}

var errKilled = errors.New("killed")

// run kills the job when program returns, and so takes no last checkpoint, unless it is told to suspend it.
func (j tableJob[T]) run(t *trial, store *timely.Store, suspend bool, program func(writer) error) (sums Checksums, err error) {
	defer debug.FreeOSMemory() // The next run starts as cold as this one did.
	edges, view, config := differential.NewTable[edge]("edges"), differential.NewView[T]("answer"), t.config
	config.Store = store
	build := func(s *timely.Scope) { view.Show(j.build(edges.In(s), t.Size)) }
	err = differential.Run(context.Background(), config, build, func(flow *differential.Flow) error {
		if err := program(writer{t, flow, edges}); err != nil {
			return err
		}
		for record, count := range view.Now().Counts() {
			sums.add(j.record(record), 0, count)
		}
		if suspend {
			return nil
		}
		return errKilled
	})
	if errors.Is(err, errKilled) {
		err = nil
	}
	return sums, err
}

func (w writer) load(graph []edge) error {
	tx := w.flow.Begin()
	for _, e := range graph {
		w.edges.Insert(tx, e)
	}
	return tx.Commit(w.flow.Context())
}

// swap submits some rounds, and waits for the last.
func (w writer) swap(first, end int) (err error) {
	var epoch uint64
	for round := first; round < end && err == nil; round++ {
		tx := w.flow.Begin()
		for k := round * w.SwapsPerRound; k < (round+1)*w.SwapsPerRound; k++ {
			w.edges.Remove(tx, w.input[k])
			w.edges.Insert(tx, w.input[w.Edges+k])
		}
		epoch, err = tx.Submit(w.flow.Context())
	}
	return errors.Join(err, w.flow.Wait(w.flow.Context(), epoch))
}

func (j tableJob[T]) withCheckpoints(t *trial, dir string) (Checksums, error) {
	timed := func(clock *stopwatch) func(writer) error {
		return func(w writer) error {
			if err := w.load(t.input[:t.Edges]); err != nil {
				return err
			}
			clock.start()
			defer clock.stop()
			return w.swap(0, t.Rounds)
		}
	}
	var baseline stopwatch
	if _, err := j.run(t, nil, false, timed(&baseline)); err != nil {
		return Checksums{}, err
	}
	t.clock.baseline = baseline.elapsed
	return j.run(t, durable.In(dir), false, timed(t.clock))
}

// crash takes a folder that has some rounds, or is new, to a checkpoint of all rounds but the last, and that in the log.
func (j tableJob[T]) crash(t *trial, dir string, rounds int) error {
	last := max(rounds-1, 0)
	_, err := j.run(t, durable.In(dir), true, func(w writer) error {
		if done := int(w.flow.Snapshot().Epoch()); done > 0 {
			return w.swap(done-1, last)
		}
		return errors.Join(w.load(t.input[:t.Edges]), w.swap(0, last))
	})
	if err == nil {
		_, err = j.run(t, durable.Options{Every: durable.OnRequest}.In(dir), false, func(w writer) error { return w.swap(last, rounds) })
	}
	return err
}

// recover stops the clock when the view shows the answer.
func (j tableJob[T]) recover(t *trial, dir string, clock *stopwatch) (Checksums, error) {
	clock.start()
	return j.run(t, durable.Options{Every: durable.OnRequest}.In(dir), false, func(writer) error {
		clock.stop()
		return nil
	})
}

func (j tableJob[T]) recovery(t *trial, dir string) (Checksums, error) {
	if err := j.crash(t, dir, t.Rounds); err != nil {
		return Checksums{}, err
	}
	start := time.Now()
	_, err := j.run(t, nil, false, func(w writer) error {
		defer func() { t.clock.baseline = time.Since(start) }()
		return w.load(t.graphAfter(t.Swaps(), t.input))
	})
	if err != nil {
		return Checksums{}, err
	}
	return j.recover(t, dir, t.clock)
}

// recoveryAfterHistory takes the mean over several crashes in each folder, since a trace's size swings with its merges.
func (j tableJob[T]) recoveryAfterHistory(t *trial, dir string) (sums Checksums, err error) {
	const roundsApart = 3
	crashes := min(10, 1+t.Rounds/10/roundsApart)
	var totals [2]time.Duration
	t.clock.start()
	for left := crashes - 1; left >= 0; left-- {
		for i, rounds := range [...]int{t.Rounds / 10, t.Rounds} {
			dir, clock := fmt.Sprint(dir, "/", i), new(stopwatch)
			if err := j.crash(t, dir, rounds-left*roundsApart); err != nil {
				return sums, err
			}
			if sums, err = j.recover(t, dir, clock); err != nil {
				return sums, err
			}
			totals[i] += clock.elapsed
		}
	}
	t.clock.stop()
	t.clock.baseline, t.clock.elapsed = totals[0]/time.Duration(crashes), totals[1]/time.Duration(crashes)
	return sums, nil
}
