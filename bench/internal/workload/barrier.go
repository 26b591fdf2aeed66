package workload

import "github.com/gyre-dataflow/gyre/timely"

func init() {
	register(Workload{
		Name: "barrier", Peer: "barrier", Plumbing: true,
		About: "1M empty trips round a loop: progress tracking alone",
		Size:  func(scale float64) Size { return load(0, scaled(1_000_000, scale)) },
		gyre:  onWorkers(barrier),
	})
}

// barrier makes as many trips as the size has edges. No worker starts one until all have finished the last.
func barrier(m *member) (*timely.Dataflow, error) {
	if err := m.start(); err != nil {
		return nil, err
	}
	var probe *timely.Probe
	trips := uint64(m.Edges)
	dataflow := m.Dataflow(func(s *timely.Scope) {
		back := timely.NewFeedback[struct{}](s, 1)
		loop := timely.Unary(back.Stream(), nil, "Barrier", func(in *timely.Inlet[struct{}], out *timely.Outlet[struct{}]) func() {
			held, trip := out.Retain(timely.Time{}), uint64(0)
			return func() {
				for trip < trips && !in.Frontier().LessEqual(timely.Time{trip}) {
					if m.Index() == 0 {
						m.sums.add(trip, 0, +1)
					}
					if trip++; trip < trips {
						held.Downgrade(timely.Time{trip})
					} else {
						held.Drop()
					}
				}
			}
		})
		back.Connect(loop)
		probe = loop.Probe()
	})
	return dataflow, m.Await(probe, timely.Time{trips})
}
