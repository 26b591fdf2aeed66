package workload

import (
	"sync/atomic"
	"time"

	"github.com/gyre-dataflow/gyre/durable"
	"github.com/gyre-dataflow/gyre/timely/eventlog"
)

// Checkpoints names the workload that measures what a store costs.
const Checkpoints = "checkpoints"

func init() {
	register(Workload{
		Name: Checkpoints, Against: "the same with no store",
		About: "BFS on a table of 5M edges, untimed; then 2,500 transactions of 1,000 swaps, each logged, with a checkpoint about every 10 s of the job's own time. " +
			"It takes turns of 50 transactions with a job that has no store, and keeps its turn until a checkpoint is written",
		Size: func(scale float64) Size {
			return load(scaled(500_000, scale), scaled(5_000_000, scale)).then(scaled(2_500, scale), 1_000).withoutTheLoad()
		},
		input: uniformEdges, gyre: inFolder(tableJob[label]{bfsDataflow, packPair}.withCheckpoints), plain: recompute(bfsPlain),
	})
}

const (
	roundsPerTurn = 50
	// Each job has half of the time.
	checkpointEvery = 2 * 10 * time.Second
)

// withCheckpoints has two jobs take turns, because a machine's speed can drift by more between two runs than a store costs.
func (j tableJob[T]) withCheckpoints(t *trial, dir string) (sums Checksums, err error) {
	bareConfig, storedConfig, schedule := t.config, t.config, new(checkpointSchedule)
	bareConfig.Listeners = []eventlog.Listener{new(checkpointSchedule)} // Both pay for being heard.
	storedConfig.Listeners, storedConfig.Store = []eventlog.Listener{schedule}, durable.Options{Every: checkpointEvery, Version: version}.In(dir)
	_, err = j.run(t, bareConfig, false, func(bare writer) (err error) {
		if err := bare.load(t.input[:t.Edges]); err != nil {
			return err
		}
		sums, err = j.run(t, storedConfig, false, func(stored writer) error {
			if err := stored.load(t.input[:t.Edges]); err != nil {
				return err
			}
			return takeTurns(bare, stored, schedule)
		})
		return err
	})
	return sums, err
}

// takeTurns charges the stored job for all its work in the background, by not letting the other run meanwhile.
func takeTurns(bare, stored writer, schedule *checkpointSchedule) error {
	var spent [2]time.Duration
	var done [2]int
	stored.clock.start()
	for done[0] < stored.Rounds {
		turn := 0
		if done[1] < stored.Rounds && (done[1] == done[0] || schedule.isNear()) {
			turn = 1
		}
		start, end := time.Now(), min(done[turn]+roundsPerTurn, stored.Rounds)
		if err := [...]writer{bare, stored}[turn].swap(done[turn], end); err != nil {
			return err
		}
		spent[turn], done[turn] = spent[turn]+time.Since(start), end
	}
	stored.clock.stop()
	stored.clock.baseline, stored.clock.elapsed = spent[0], spent[1]
	return nil
}

// A checkpointSchedule is a listener that knows when the next checkpoint is due.
type checkpointSchedule struct{ last atomic.Int64 }

// isNear reports whether a checkpoint is under way, or could begin within a turn.
func (s *checkpointSchedule) isNear() bool {
	const longestTurn = 2 * time.Second
	return time.Since(time.Unix(0, s.last.Load())) > checkpointEvery-longestTurn
}

func (s *checkpointSchedule) Open(eventlog.Run) error {
	s.last.Store(time.Now().UnixNano())
	return nil
}

func (s *checkpointSchedule) Hear(records []eventlog.Record) error {
	for _, r := range records {
		if _, ok := r.Event.(*eventlog.Checkpointed); ok {
			s.last.Store(r.At)
		}
	}
	return nil
}

func (*checkpointSchedule) Detailed() bool { return false }
func (*checkpointSchedule) Close() error   { return nil }
