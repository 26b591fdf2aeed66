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
	Rebuild     = "rebuild"
	Resume      = "resume"
	LongRebuild = "rebuild-history"
)

// version is what a job states, so that it may load its derived state.
const version = "1"

func init() {
	scc, bfs := tableJob[edge]{sccDataflow, packEdge}, tableJob[label]{bfsDataflow, packPair}
	history := func(scale float64) Size {
		return load(scaled(50_000, scale), scaled(500_000, scale)).then(500, scaled(10_000, scale))
	}
	register(Workload{
		Name: Recovery, Against: "computing the last answer from nothing", Recovers: true,
		About: "`scc` with a stated version, killed after its last round: the time to load the checkpoint of the round before, replay the log, and show the answer",
		Size:  sccSize, input: uniformEdges, gyre: inFolder(scc.recovery(version)), plain: recompute(sccPlain),
	})
	register(Workload{
		Name: Rebuild, Against: "computing the last answer from nothing", Recovers: true,
		About: "`recovery` with no stated version, so that all is rebuilt from the table",
		Size:  sccSize, input: uniformEdges, gyre: inFolder(scc.recovery("")), plain: recompute(sccPlain),
	})
	register(Workload{
		Name: Resume, Against: "a rebuild, for another version", Recovers: true,
		About: "`scc` with a stated version, stopped after its last round: the time to load the checkpoint and show the answer",
		Size:  sccSize, input: uniformEdges, gyre: inFolder(scc.resume), plain: recompute(sccPlain),
	})
	register(Workload{
		Name: LongHistory, Against: "recovery after a tenth of the rounds", Recovers: true,
		About: "BFS on a table of 500,000 edges, all replaced ten times in 500 rounds: the time to recover, as for `recovery`; the mean over crashes in the last 30 rounds",
		Size:  history, input: uniformEdges, gyre: inFolder(bfs.recoveryAfterHistory(version)), plain: recompute(bfsPlain),
	})
	register(Workload{
		Name: LongRebuild, Against: "a rebuild after a tenth of the rounds", Recovers: true,
		About: "`recovery-history` with no stated version",
		Size:  history, input: uniformEdges, gyre: inFolder(bfs.recoveryAfterHistory("")), plain: recompute(bfsPlain),
	})
}

// A folder is where a job of some version keeps its state.
type folder struct{ dir, version string }

// storedIn returns the trial's configuration, with a store that takes checkpoints so often.
func (t *trial) storedIn(f folder, every time.Duration) timely.Config {
	config := t.config
	config.Store = durable.Options{Every: every, Version: f.version}.In(f.dir)
	return config
}

// stop takes a folder that has some rounds, or is new, to a checkpoint of more.
func (j tableJob[T]) stop(t *trial, f folder, rounds int) error {
	_, err := j.run(t, t.storedIn(f, 0), true, func(w writer) error {
		if done := int(w.flow.Snapshot().Epoch()); done > 0 {
			return w.swap(done-1, rounds)
		}
		return errors.Join(w.load(t.input[:t.Edges]), w.swap(0, rounds))
	})
	return err
}

// crash is like stop, but leaves the last round in the log.
func (j tableJob[T]) crash(t *trial, f folder, rounds int) error {
	last := max(rounds-1, 0)
	if err := j.stop(t, f, last); err != nil {
		return err
	}
	_, err := j.run(t, t.storedIn(f, durable.OnRequest), false, func(w writer) error { return w.swap(last, rounds) })
	return err
}

// recover stops the clock when the view shows the answer.
func (j tableJob[T]) recover(t *trial, f folder, clock *stopwatch) (Checksums, error) {
	clock.start()
	return j.run(t, t.storedIn(f, durable.OnRequest), false, func(writer) error {
		clock.stop()
		return nil
	})
}

func (j tableJob[T]) recovery(version string) func(*trial, string) (Checksums, error) {
	return func(t *trial, dir string) (Checksums, error) {
		if err := j.crash(t, folder{dir, version}, t.Rounds); err != nil {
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
		return j.recover(t, folder{dir, version}, t.clock)
	}
}

func (j tableJob[T]) resume(t *trial, dir string) (Checksums, error) {
	if err := j.stop(t, folder{dir, version}, t.Rounds); err != nil {
		return Checksums{}, err
	}
	sums, err := j.recover(t, folder{dir, version}, t.clock)
	if err != nil {
		return sums, err
	}
	rebuild := new(stopwatch)
	_, err = j.recover(t, folder{dir, version + ".1"}, rebuild)
	t.clock.baseline = rebuild.elapsed
	return sums, err
}

// recoveryAfterHistory takes the mean over several crashes in each folder, since a trace's size swings with its merges.
func (j tableJob[T]) recoveryAfterHistory(version string) func(*trial, string) (Checksums, error) {
	return func(t *trial, dir string) (sums Checksums, err error) {
		const roundsApart = 3
		crashes := min(10, 1+t.Rounds/10/roundsApart)
		var totals [2]time.Duration
		t.clock.start()
		for left := crashes - 1; left >= 0; left-- {
			for i, rounds := range [...]int{t.Rounds / 10, t.Rounds} {
				f, clock := folder{fmt.Sprint(dir, "/", i), version}, new(stopwatch)
				if err := j.crash(t, f, rounds-left*roundsApart); err != nil {
					return sums, err
				}
				if sums, err = j.recover(t, f, clock); err != nil {
					return sums, err
				}
				totals[i] += clock.elapsed
			}
		}
		t.clock.stop()
		t.clock.baseline, t.clock.elapsed = totals[0]/time.Duration(crashes), totals[1]/time.Duration(crashes)
		return sums, nil
	}
}
