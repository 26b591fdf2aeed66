package progress_test

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gyre-dataflow/gyre/progress"
)

func TestTrackerMatchesReachability(t *testing.T) {
	for seed := range uint64(150) {
		r := rand.New(rand.NewPCG(seed, 0))
		g := randomNested(r)
		if err := checkTracker(r, &g.model, g.randomPointstamp); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
	}
}

// tick is a time with no relation to Time, which ends at lastTick.
type tick int

const lastTick = 9

func (a tick) LessEqual(b tick) bool { return a <= b }
func (a tick) Compare(b tick) int    { return cmp.Compare(a, b) }

type delay int

func (d delay) Apply(t tick) (tick, bool) { return t + tick(d), t+tick(d) <= lastTick }
func (d delay) Advances() bool            { return d > 0 }

func TestTrackerWorksWithAnotherTimeType(t *testing.T) {
	const size = 8
	for seed := range uint64(100) {
		r := rand.New(rand.NewPCG(seed, 0))
		var m model[tick, delay]
		for range size {
			m.add(0)
		}
		for range 2 * size {
			from, to, d := Location(r.IntN(size)), Location(r.IntN(size)), delay(r.IntN(3))
			if to <= from {
				d++
			}
			m.connect(from, to, d)
		}
		draw := func(r *rand.Rand) pointstamp[tick] {
			return pointstamp[tick]{Location(r.IntN(size)), tick(r.IntN(lastTick + 1))}
		}
		if err := checkTracker(r, &m, draw); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
	}
}

// checkTracker makes random changes, some to negative counts, and later undoes
// them all in another order.
func checkTracker[T progress.Timestamp[T], S progress.Summary[T]](r *rand.Rand, m *model[T, S], draw func(*rand.Rand) pointstamp[T]) error {
	tracker, err := progress.NewTracker(&m.graph)
	if err != nil {
		return err
	}
	counts := map[pointstamp[T]]int64{}
	var undo []progress.Change[T]
	before := m.frontiers(counts)
	for round := 0; round < 20 || len(undo) > 0; round++ {
		for range 1 + r.IntN(4) {
			var c progress.Change[T]
			if round < 20 && r.IntN(8) >= len(undo) {
				p := draw(r)
				c = progress.Change[T]{Location: p.at, Time: p.time, Diff: r.Int64N(4) - 1}
				undo = append(undo, progress.Change[T]{Location: p.at, Time: p.time, Diff: -c.Diff})
			} else if len(undo) > 0 {
				i := r.IntN(len(undo))
				c = undo[i]
				undo = slices.Delete(undo, i, i+1)
			}
			tracker.Update(c)
			counts[pointstamp[T]{c.Location, c.Time}] += c.Diff
		}
		maps.DeleteFunc(counts, func(_ pointstamp[T], n int64) bool { return n == 0 })
		after := m.frontiers(counts)
		if err := cmp.Or(checkPropagate(tracker, before, after), checkPointstamps(tracker, counts)); err != nil {
			return fmt.Errorf("round %d, pointstamps %v: %w", round, counts, err)
		}
		before = after
	}
	return nil
}

func checkPropagate[T progress.Timestamp[T], S progress.Summary[T]](tracker *progress.Tracker[T, S], before, after []progress.Antichain[T]) error {
	for at, want := range before {
		if got := tracker.Frontier(Location(at)); !slices.Equal(got, want) {
			return fmt.Errorf("location %d moved from %v to %v before Propagate", at, want, got)
		}
	}
	moved := tracker.Propagate()
	for at, want := range after {
		if got := tracker.Frontier(Location(at)); !slices.Equal(got, want) {
			return fmt.Errorf("location %d has frontier %v, want %v", at, got, want)
		}
		if !slices.Equal(before[at], want) && !slices.Contains(moved, Location(at)) {
			return fmt.Errorf("location %d moved, but Propagate returned %v", at, moved)
		}
	}
	return nil
}

func checkPointstamps[T progress.Timestamp[T], S progress.Summary[T]](tracker *progress.Tracker[T, S], want map[pointstamp[T]]int64) error {
	got := map[pointstamp[T]]int64{}
	for c := range tracker.Pointstamps() {
		got[pointstamp[T]{c.Location, c.Time}] = c.Diff
	}
	if !maps.Equal(got, want) || tracker.Done() != (len(want) == 0) {
		return fmt.Errorf("Pointstamps = %v, Done = %t", got, tracker.Done())
	}
	return nil
}
