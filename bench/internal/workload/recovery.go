package workload

import (
	"errors"
	"fmt"
	"time"

	"github.com/gyre-dataflow/gyre/durable"
	"github.com/gyre-dataflow/gyre/timely"
)

// These name the workloads that have targets.
const (
	Recovery    = "recovery"
	LongHistory = "recovery-history"
)

func init() {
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
		input: uniformEdges, gyre: inFolder(tableJob[label]{bfsDataflow, packPair}.recoveryAfterHistory), plain: recompute(bfsPlain),
	})
}

func (t *trial) storedIn(dir string, options durable.Options) timely.Config {
	config := t.config
	config.Store = options.In(dir)
	return config
}

var noCheckpoints = durable.Options{Every: durable.OnRequest}

// crash takes a folder that has some rounds, or is new, to a checkpoint of all rounds but the last, and that in the log.
func (j tableJob[T]) crash(t *trial, dir string, rounds int) error {
	last := max(rounds-1, 0)
	_, err := j.run(t, t.storedIn(dir, durable.Options{}), true, func(w writer) error {
		if done := int(w.flow.Snapshot().Epoch()); done > 0 {
			return w.swap(done-1, last)
		}
		return errors.Join(w.load(t.input[:t.Edges]), w.swap(0, last))
	})
	if err == nil {
		_, err = j.run(t, t.storedIn(dir, noCheckpoints), false, func(w writer) error { return w.swap(last, rounds) })
	}
	return err
}

// recover stops the clock when the view shows the answer.
func (j tableJob[T]) recover(t *trial, dir string, clock *stopwatch) (Checksums, error) {
	clock.start()
	return j.run(t, t.storedIn(dir, noCheckpoints), false, func(writer) error {
		clock.stop()
		return nil
	})
}

func (j tableJob[T]) recovery(t *trial, dir string) (Checksums, error) {
	if err := j.crash(t, dir, t.Rounds); err != nil {
		return Checksums{}, err
	}
	start := time.Now()
	_, err := j.run(t, t.config, false, func(w writer) error {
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
