//go:build full

package differential_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"testing"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/graph"
	"github.com/gyre-dataflow/gyre/internal/invariants"
	"github.com/gyre-dataflow/gyre/timely"
)

// meter runs a dataflow on one worker, an epoch at a time, and counts what it stores and does.
type meter struct {
	t        *testing.T
	worker   *timely.Worker
	dataflow *timely.Dataflow
	input    *differential.Input[cell]
	probe    *timely.Probe
}

func measure(t *testing.T, build func(*collection[cell]) *timely.Probe, program func(*meter)) {
	t.Helper()
	run(t, 1, func(w *timely.Worker) error {
		m := &meter{t: t, worker: w}
		m.dataflow = w.Dataflow(func(s *timely.Scope) {
			m.input = differential.NewInput[cell](s)
			m.probe = build(m.input.Collection())
		})
		program(m)
		return nil
	})
}

func (m *meter) endEpoch() {
	now := m.input.Time()
	m.input.AdvanceTo(timely.Time{now.Epoch() + 1})
	if err := m.worker.Await(m.probe, now); err != nil {
		m.t.Error(err)
	}
}

func (m *meter) idle() {
	for range 1000 {
		if err := m.worker.Step(); err != nil {
			m.t.Error(err)
		}
	}
}

func (m *meter) total() (sum timely.Usage) {
	for _, u := range m.dataflow.Usage() {
		sum.Records, sum.Bytes, sum.Work = sum.Records+u.Records, sum.Bytes+u.Bytes, sum.Work+u.Work
	}
	return sum
}

// large scales a size down where checks make the engine many times slower.
func large(n int) int {
	if invariants.Enabled {
		return n / 10
	}
	return n
}

func liveHeap() int {
	runtime.GC()
	runtime.GC() // The second empties the pools.
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func hopsFromZero(c *collection[cell]) *timely.Probe {
	edges := differential.Map(c, func(e cell) graph.Edge[int] { return graph.Edge[int]{Src: e.Key, Dst: e.Val} })
	return graph.BFS(edges, differential.Map(c, func(cell) int { return 0 }).Distinct()).Probe()
}

func TestTenJoinsShareOneIndex(t *testing.T) {
	bytesWith := func(joins int) (bytes int) {
		measure(t, func(c *collection[cell]) *timely.Probe {
			all := c.Filter(func(cell) bool { return false })
			for i := range joins {
				query := c.Filter(func(p cell) bool { return p.Val == i })
				if i%2 == 0 {
					all = all.Concat(differential.Join(c, query, func(k, v, _ int) cell { return kv(k, v) }))
					continue
				}
				loop := c.Scope().Nest("loop")
				all = all.Concat(differential.Join(c.Enter(loop), query.Enter(loop), func(k, v, _ int) cell { return kv(k, v) }).Leave())
			}
			return all.Probe()
		}, func(m *meter) {
			for i := range 100_000 {
				m.input.Insert(kv(i%1000, i))
			}
			m.endEpoch()
			bytes = m.total().Bytes
		})
		return bytes
	}
	if one, ten := bytesWith(1), bytesWith(10); one < 100_000 || ten > one+one/20 {
		t.Errorf("one join stores %d bytes, and ten store %d", one, ten)
	}
}

func TestAQueryOnAnImportReadsOnlyItsKeys(t *testing.T) {
	var shared *differential.Shared[int, int]
	measure(t, func(c *collection[cell]) *timely.Probe {
		shared = differential.Share(c)
		return differential.Arrange(c).Probe()
	}, func(m *meter) {
		for i := range 100_000 {
			m.input.Insert(kv(i/2, i))
		}
		m.endEpoch()
		var answers recorder[cell]
		m.dataflow = m.worker.Dataflow(func(s *timely.Scope) {
			query := differential.NewInput[int](s)
			query.Insert(21)
			query.Close()
			m.probe = differential.Semijoin(shared.Import(s, timely.Time{}), query.Collection()).Inspect(answers.add).Probe()
		})
		m.endEpoch()
		answers.expect(t, "(0) {21 42} +1", "(0) {21 43} +1")
		if u := m.total(); u.Work > 20 || u.Records > 5 {
			t.Errorf("the query took %+v", u)
		}
	})
}

// A hub has a million paths of two edges through it, and only one of them closes a triangle.
func TestADeltaJoinNeitherStoresNorVisitsThePathsThroughAHub(t *testing.T) {
	const spokes, indexes = 1000, 4
	var found recorder[[3]int]
	measure(t, func(c *collection[cell]) *timely.Probe { return triangles(c, c, c).Inspect(found.add).Probe() }, func(m *meter) {
		for i := 1; i <= spokes; i++ {
			m.input.Insert(kv(-i, 0))
			m.input.Insert(kv(0, i))
		}
		m.input.Insert(kv(-1, 1))
		m.endEpoch()
		found.expect(t, "(0) [-1 0 1] +1")
		// The three reversed copies of the edges are indexed separately.
		if u := m.total(); u.Records > 2*indexes*(2*spokes+1) || u.Work > 200*spokes {
			t.Errorf("%d edges took %+v", 2*spokes+1, u)
		}
	})
}

func TestChangingOneValueOfALargeKeyReadsFewOthers(t *testing.T) {
	values := large(1_000_000)
	for name, build := range map[string]func(*collection[cell]) *timely.Probe{
		"Count": func(c *collection[cell]) *timely.Probe { return differential.Count(differential.Keys(c)).Probe() },
		"Sum":   func(c *collection[cell]) *timely.Probe { return differential.Sum(c).Probe() },
		"Min":   func(c *collection[cell]) *timely.Probe { return differential.Min(c).Probe() },
		"Max":   func(c *collection[cell]) *timely.Probe { return differential.Max(c).Probe() },
		"TopK":  func(c *collection[cell]) *timely.Probe { return differential.TopK(c, 10).Probe() },
	} {
		measure(t, build, func(m *meter) {
			for i := range values {
				m.input.Insert(kv(0, i))
			}
			m.endEpoch()
			// Taking values from both ends, as from a queue, is the worst case: the updates that
			// have cancelled lie just where the next answer is sought.
			const changes = 3000
			before := m.total().Work
			for i := range changes {
				m.input.Remove(kv(0, []int{i / 2, values - 1 - i/2}[i%2]))
				m.endEpoch()
			}
			if each := (m.total().Work - before) / changes; each > values/50 {
				t.Errorf("%s reads %d of %d values for each change", name, each, values)
			} else {
				t.Logf("%s reads %d of %d values for each change", name, each, values)
			}
		})
	}
}

func TestTenTimesTheHistoryTakesLevelMemoryAndLinearWork(t *testing.T) {
	const live, swapsPerEpoch = 2000, 10
	measure(t, hopsFromZero, func(m *meter) {
		r := rand.New(rand.NewPCG(1, 0))
		edges := make([]cell, live)
		churn := func(epochs int) (mostRecords, work int) {
			before := m.total().Work
			for i := range epochs * swapsPerEpoch {
				m.input.Remove(edges[i%live])
				edges[i%live] = kv(r.IntN(live/4), r.IntN(live/4))
				if m.input.Insert(edges[i%live]); (i+1)%swapsPerEpoch == 0 {
					m.endEpoch()
					mostRecords = max(mostRecords, m.total().Records)
				}
			}
			return mostRecords, m.total().Work - before
		}
		m.input.Update(cell{}, live)
		churn(live / swapsPerEpoch)
		records, work := churn(400)
		heap := liveHeap()
		laterRecords, laterWork := churn(4000)
		if laterRecords > 3*records/2 || laterWork > 13*work || liveHeap() > heap+1<<20 {
			t.Errorf("ten times the history: %d records for %d, %d work for %d, heap %d for %d", laterRecords, records, laterWork, work, liveHeap(), heap)
		}
	})
}

func TestAKeyThatChangesEveryRoundCostsTheSameLater(t *testing.T) {
	measure(t, func(c *collection[cell]) *timely.Probe {
		latest := differential.Reduce(c, func(_ int, values []counted, emit func(int, int64)) { emit(values[0].Val, 1) })
		return differential.Join(c, latest, func(_, _, _ int) int { return 0 }).Probe()
	}, func(m *meter) {
		var work []int
		for round := range 10_000 {
			if round%1000 == 0 {
				work = append(work, m.total().Work)
			}
			m.input.Insert(kv(0, round))
			m.endEpoch()
			m.input.Remove(kv(0, round))
		}
		if first, last := work[1]-work[0], work[9]-work[8]; last > first+first/5 {
			t.Errorf("the first thousand rounds took %d, and the ninth %d", first, last)
		}
	})
}

func TestEmptyEpochsLeaveTheHeapFlat(t *testing.T) {
	measure(t, hopsFromZero, func(m *meter) {
		m.input.Insert(kv(0, 1))
		m.endEpoch()
		before := liveHeap()
		for epoch := range large(1_000_000) {
			if epoch%10 == 0 {
				m.endEpoch()
			} else {
				m.input.AdvanceTo(timely.Time{m.input.Time().Epoch() + 1})
			}
		}
		if grown := liveHeap() - before; grown > 64<<10 {
			t.Errorf("the heap grew by %d bytes", grown)
		}
	})
}

func TestDeletedDataIsFreedWhenIdle(t *testing.T) {
	measure(t, hopsFromZero, func(m *meter) {
		for _, diff := range []int64{+1, -1} {
			for key := range 100_000 {
				m.input.Update(kv(key/2, key), diff)
			}
			m.endEpoch()
		}
		if stored := m.total().Records; stored == 0 {
			t.Error("nothing was stored to begin with")
		}
		if m.idle(); m.total().Records > 0 {
			t.Errorf("these are still stored: %+v", m.dataflow.Usage())
		}
	})
}

func selfDeltaJoin(c *collection[cell]) *collection[cell] {
	return differential.DeltaJoin(differential.DeltaOf(c, 1), c, 0, keyOf, func(p cell, _ int) cell { return p }).OneSided()
}

func TestADeltaJoinIsLinearInAKeysHistory(t *testing.T) {
	const epochs = 2000
	measure(t, func(c *collection[cell]) *timely.Probe { return selfDeltaJoin(c).Probe() }, func(m *meter) {
		for epoch := range epochs {
			m.input.Insert(kv(0, epoch))
			m.input.AdvanceTo(timely.Time{uint64(epoch + 1)})
			m.input.Remove(kv(0, epoch))
		}
		m.endEpoch()
		if work := m.total().Work; work > 30*epochs {
			t.Errorf("%d epochs in one batch took %d", epochs, work)
		}
	})
}

func TestADeltaJoinsIndexCompactsAlongATimeDomain(t *testing.T) {
	run(t, 1, func(w *timely.Worker) error {
		m := &meter{t: t, worker: w}
		m.dataflow = w.DataflowWithDomains(1, func(s *timely.Scope) {
			m.input = differential.NewInput[cell](s)
			m.probe = selfDeltaJoin(m.input.Collection()).Probe()
		})
		for tick := range 2000 {
			m.input.Insert(kv(0, tick))
			m.input.AdvanceTo(timely.Time{0, uint64(tick + 1)})
			m.input.Remove(kv(0, tick))
			if err := w.Await(m.probe, timely.Time{0, uint64(tick)}); err != nil {
				return err
			}
		}
		if stored := m.total().Records; stored > 50 {
			t.Errorf("one live record takes %d", stored)
		}
		return nil
	})
}

// The first step makes a million prefixes, and the second takes ten times as long over each.
func TestAChainOfDeltaJoinsDoesNotQueueItsIntermediateResult(t *testing.T) {
	const wide, narrow = 1000, 10
	measure(t, func(c *collection[cell]) *timely.Probe {
		start := differential.DeltaOf(c.Filter(func(p cell) bool { return p.Key == 0 }), 2)
		paths := differential.DeltaJoin(start, c, 0, keyOf, func(p cell, val int) cell { return kv(p.Val, val) })
		return differential.DeltaJoin(paths, c, 1, func(cell) int { return 1 }, func(cell, int) int { return 0 }).OneSided().Probe()
	}, func(m *meter) {
		for i := range wide {
			m.input.Insert(kv(0, i))
			m.input.Insert(kv(1, i%narrow))
		}
		m.input.Close()
		parcels := 0
		err := m.worker.StepUntil(func() bool {
			for _, u := range m.dataflow.Usage() {
				parcels = max(parcels, u.Queued)
			}
			return m.probe.Done(timely.Time{})
		})
		if err != nil || parcels > 20 {
			t.Errorf("up to %d of some 250 parcels were queued, with error %v", parcels, err)
		}
	})
}

func TestAViewKeepsOnlyItsOwnStringsAlive(t *testing.T) {
	table, view := differential.NewTable[string]("words"), differential.NewView[string]("words")
	before := liveHeap()
	runFlow(t, 1, func(s *timely.Scope) { view.Show(table.In(s)) }, func(flow *differential.Flow) (err error) {
		for round := range 30 {
			insert, remove := flow.Begin(), flow.Begin()
			for i := range 1000 {
				word := fmt.Sprintf("%0200d", round*1000+i)
				if table.Insert(insert, word); i > 0 {
					table.Remove(remove, word)
				}
			}
			err = errors.Join(err, insert.Commit(t.Context()), remove.Commit(t.Context()))
		}
		return err
	})
	if grown := liveHeap() - before; view.Now().Len() != 30 || grown > 1<<20 {
		t.Errorf("%d strings of 200 bytes take %d", view.Now().Len(), grown)
	}
}

// A checkpoint saves just what the operators hold, so it is bounded too.
func TestUpdatesThatWaitForAFarEpochCancelMeanwhile(t *testing.T) {
	const live, far = 1000, 1 << 40
	for name, build := range map[string]func(*collection[cell]) *collection[cell]{
		"Consolidate": (*collection[cell]).Consolidate,
		"an index":    differential.Arrange[int, int],
	} {
		for _, perEpoch := range []int{1, 50, 5000} {
			measure(t, func(c *collection[cell]) *timely.Probe {
				return build(c.Delay(func(timely.Time, cell) timely.Time { return timely.Time{far} })).Probe()
			}, func(m *meter) {
				var peak timely.Usage
				for i := range large(100_000) {
					m.input.Insert(kv(i, i))
					if i >= live {
						m.input.Remove(kv(i-live, i-live))
					}
					if i%perEpoch == 0 {
						m.endEpoch()
						held := m.total()
						peak.Records, peak.Bytes = max(peak.Records, held.Records), max(peak.Bytes, held.Bytes)
					}
				}
				if peak.Records > 15*live+8*perEpoch || peak.Bytes > 400*live {
					t.Errorf("%s, %d in an epoch: %d updates waited in %d bytes", name, perEpoch, peak.Records, peak.Bytes)
				}
			})
		}
	}
}
