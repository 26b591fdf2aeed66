package workload

import (
	"fmt"
	"runtime/debug"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/timely"
)

// These name the workloads that measure what the coordinator adds to a small change.
const (
	OneRow        = "one-row"
	IdleDataflows = "idle-dataflows"
)

func init() {
	register(Workload{
		Name: OneRow, Against: "the same through an `Input` and a probe",
		About: "BFS on a table of 1M edges, untimed; then 50,000 swaps, each a transaction that is committed and shown in a view",
		Size: func(scale float64) Size {
			return load(scaled(100_000, scale), scaled(1_000_000, scale)).then(scaled(50_000, scale), 1).withoutTheLoad()
		},
		input: uniformEdges, gyre: tableJob[label]{bfsDataflow, packPair}.besideInput, plain: recompute(bfsPlain),
	})
	register(Workload{
		Name: IdleDataflows, Against: "the same with no other dataflow",
		About: "a view of a table of 1,000 edges; then 50,000 swaps, each committed, beside 1,000 added views that count the rows of another table",
		Size:  func(scale float64) Size { return load(100, 1_000).then(scaled(50_000, scale), 1).withoutTheLoad() },
		input: uniformEdges, gyre: besideIdleDataflows,
		plain: recompute(func(_ int, edges []edge, sums *Checksums) {
			for _, e := range edges {
				sums.add(packEdge(e), 0, +1)
			}
		}),
	})
}

// commitEach times the rounds, each awaited.
func (w writer) commitEach(clock *stopwatch) error {
	if err := w.load(w.input[:w.Edges]); err != nil {
		return err
	}
	clock.start()
	defer clock.stop()
	for round := range w.Rounds {
		if err := w.swap(round, round+1); err != nil {
			return err
		}
	}
	return nil
}

func (j tableJob[T]) besideInput(t *trial) (Checksums, error) {
	byHand := *t
	byHand.clock = new(stopwatch)
	if _, err := onGraph(j.build, j.record)(&byHand); err != nil {
		return Checksums{}, err
	}
	debug.FreeOSMemory()
	t.clock.baseline = byHand.clock.elapsed
	return j.run(t, t.config, false, func(w writer) error { return w.commitEach(t.clock) })
}

func besideIdleDataflows(t *trial) (Checksums, error) {
	const idle = 1000
	other, rowsFrom := differential.NewTable[edge]("other"), differential.NewQuery[uint32, pair[edge, int64]]("rows from")
	j := tableJob[edge]{record: packEdge, build: func(edges *collection[edge], _ Size) *collection[edge] {
		other.In(edges.Scope())
		rowsFrom.Define(edges.Scope(), func(s *timely.Scope, src uint32) *collection[pair[edge, int64]] {
			return differential.Count(other.In(s).Filter(func(e edge) bool { return e.Src == src }))
		})
		return edges
	}}
	alone := new(stopwatch)
	if _, err := j.run(t, t.config, false, func(w writer) error { return w.commitEach(alone) }); err != nil {
		return Checksums{}, err
	}
	t.clock.baseline = alone.elapsed
	return j.run(t, t.config, false, func(w writer) error {
		for src := range uint32(idle) {
			if _, err := rowsFrom.Add(w.flow.Context(), w.flow, fmt.Sprint(src), src); err != nil {
				return err
			}
		}
		return w.commitEach(t.clock)
	})
}
