package workload

import (
	"fmt"
	"math"

	"github.com/gyre-dataflow/gyre/bench/internal/nexmark"
	"github.com/gyre-dataflow/gyre/bench/internal/scramble"
	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/timely"
)

// DefaultDisorder is in milliseconds of event time.
const DefaultDisorder = 1000

func init() {
	for number, q := range nexmark.Queries() {
		register(Workload{
			Name: fmt.Sprint("nexmark-q", number), About: "of 5M events, " + q.About,
			Size: func(scale float64) Size {
				return Size{Events: scaled(5_000_000, scale), Disorder: DefaultDisorder, TimeLoad: true}
			},
			gyre: query{q}.onGyre, plain: query{q}.onPlain,
		})
	}
}

type query struct{ nexmark.Query }

// onGyre leaves epochs out of the checksums, since they depend on the number of partitions.
func (q query) onGyre(t *trial) (Checksums, error) {
	events := nexmark.Generate(scramble.New(Seed), t.Events, t.Disorder)
	return onWorkers(func(m *member) (*timely.Dataflow, error) {
		if err := m.start(); err != nil {
			return nil, err
		}
		var probe *timely.Probe
		dataflow := m.Dataflow(func(s *timely.Scope) {
			rows := q.Build(s, events, m.Peers(), m.Disorder)
			probe = rows.Inspect(func(u differential.Update[uint64]) { m.sums.add(u.Record, 0, u.Diff) }).Probe()
		})
		return dataflow, m.Await(probe, timely.Time{math.MaxUint64})
	})(t)
}

func (q query) onPlain(t *trial) (sums Checksums, _ error) {
	events := nexmark.Generate(scramble.New(Seed), t.Events, t.Disorder)
	t.clock.start()
	q.Plain(events, func(row uint64) { sums.add(row, 0, +1) })
	t.clock.stop()
	return sums, nil
}
