package workload

import (
	"time"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/timely"
)

type (
	collection[T any] = differential.Collection[T]
	pair[K, V any]    = differential.Pair[K, V]
)

// onGraph makes a Gyre program of a dataflow over the trial's changing edges. It feeds them on the same
// schedule as the peer's driver. Record tells the checksums what each record of the output is.
func onGraph[T any](build func(*collection[edge], Size) *collection[T], record func(T) uint64) program {
	return onWorkers(func(m *member) (*timely.Dataflow, error) {
		d := driver{member: m}
		dataflow := m.Dataflow(func(s *timely.Scope) {
			in := differential.NewInput[edge](s)
			d.advance, d.probe = in.AdvanceTo, summed(build(in.Collection(), m.Size), &m.sums, record)
			d.update = func(first, end int, diff int64) {
				for i, edges, workers := first, m.input, m.Peers(); i < end; i += workers {
					in.Update(edges[i], diff)
				}
			}
		})
		return dataflow, d.run()
	})
}

func summed[T any](output *collection[T], sums *Checksums, record func(T) uint64) *timely.Probe {
	return output.Inspect(func(u differential.Update[T]) { sums.add(record(u.Record), u.Time.Epoch(), u.Diff) }).Probe()
}

func packPair(p pair[uint32, uint32]) uint64 { return pack(p.Key, p.Val) }
func packEdge(e edge) uint64                 { return pack(e.Src, e.Dst) }

// A driver feeds one worker its share of the input: edge i belongs to worker i % workers.
type driver struct {
	*member
	// update changes the count of edge first, and of this worker's others before end.
	update  func(first, end int, diff int64)
	advance func(timely.Time)
	probe   *timely.Probe
}

func (d *driver) run() error {
	first, second := d.load, d.start
	if d.TimeLoad {
		first, second = second, first
	}
	if err := first(); err != nil {
		return err
	}
	if err := second(); err != nil {
		return err
	}
	if d.clock.skip(); d.Rate > 0 {
		return d.runOpenLoop()
	}
	for round := range d.Rounds {
		if err := d.Await(d.probe, d.feed(round)); err != nil {
			return err
		}
		d.clock.lap()
	}
	return nil
}

func (d *driver) load() error {
	const edgesPerStep = 1 << 16
	for first := 0; first < d.Edges; first += edgesPerStep {
		d.change(first, min(first+edgesPerStep, d.Edges), +1)
		if err := d.Step(); err != nil {
			return err
		}
	}
	d.advance(timely.Time{1})
	return d.Await(d.probe, timely.Time{0})
}

// change updates this worker's share of a range of the input.
func (d *driver) change(first, end int, diff int64) {
	workers := d.Peers()
	d.update(first+(d.Index()+workers-first%workers)%workers, end, diff)
}

// feed makes a round's swaps, and returns their last time.
func (d *driver) feed(round int) (last timely.Time) {
	for first := round * d.SwapsPerRound; first < (round+1)*d.SwapsPerRound; first += d.SwapsPerEpoch {
		end := first + d.SwapsPerEpoch
		if d.change(first, end, -1); !d.Deletions {
			d.change(d.Edges+first, d.Edges+end, +1)
		}
		last = timely.Time{d.epochOf(first)}
		d.advance(timely.Time{last.Epoch() + 1})
	}
	return last
}

// runOpenLoop feeds each round when it is due, and times it from then. So a round that is fed late,
// because the worker was busy, is charged for the wait.
func (d *driver) runOpenLoop() error {
	due := func(round int) time.Duration { return time.Duration(round) * time.Second / time.Duration(d.Rate) }
	for fed, done := 0, 0; done < d.Rounds; {
		for now := time.Since(d.clock.started); fed < d.Rounds && due(fed) <= now; fed++ {
			d.feed(fed)
		}
		if err := d.Step(); err != nil {
			return err
		}
		for now := time.Since(d.clock.started); done < fed && d.probe.Done(timely.Time{d.epochOf((done+1)*d.SwapsPerRound - 1)}); done++ {
			d.clock.laps = append(d.clock.laps, now-due(done))
		}
	}
	return nil
}
