package workload

import "github.com/gyre-dataflow/gyre/timely"

func init() {
	w := Workload{
		Name: "exchange", Peer: "exchange", Plumbing: true, LeastWorkers: 2,
		About: "400M numbers sent all to all between threads, in 4,000 awaited rounds",
		Size:  func(scale float64) Size { return load(0, 0).then(scaled(4_000, scale), 100_000) },
		gyre:  onWorkers(exchange),
	}
	register(w)
	w.Name, w.About, w.TCP = "exchange-tcp", "`exchange` between two processes", true
	register(w)
}

// exchange sends as many numbers as the size has swaps. Each worker adds up those that it is sent,
// unless they start with one that is not its own.
func exchange(m *member) (*timely.Dataflow, error) {
	var in *timely.Input[uint64]
	var probe *timely.Probe
	var sum uint64
	dataflow := m.Dataflow(func(s *timely.Scope) {
		in = timely.NewInput[uint64](s)
		probe = timely.Unary(in.Stream(), func(n uint64) uint64 { return n }, "Sum", func(in *timely.Inlet[uint64], _ *timely.Outlet[struct{}]) func() {
			return func() {
				for _, numbers := range in.Messages() {
					if int(numbers[0])%m.Peers() == m.Index() {
						sum += total(numbers)
					}
				}
			}
		}).Probe()
	})
	batch := make([]uint64, 4096)
	err := m.start()
	for round := 0; round < m.Rounds && err == nil; round++ {
		from := func(worker int) uint64 { return uint64(round*m.SwapsPerRound + m.SwapsPerRound*worker/m.Peers()) }
		for first, end := from(m.Index()), from(m.Index()+1); first < end; first += uint64(len(batch)) {
			numbers := batch[:min(uint64(len(batch)), end-first)]
			for i := range numbers {
				numbers[i] = first + uint64(i)
			}
			in.Send(numbers...)
		}
		in.AdvanceTo(timely.Time{uint64(round + 1)})
		err = m.Await(probe, timely.Time{uint64(round)})
		m.clock.lap()
	}
	m.sums.add(0, 0, int64(sum))
	return dataflow, err
}

func total(numbers []uint64) (sum uint64) {
	for _, n := range numbers {
		sum += n
	}
	return sum
}
