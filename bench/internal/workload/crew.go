package workload

import (
	"context"

	"github.com/gyre-dataflow/gyre/timely"
)

// member is one worker's part in a trial. Only worker 0 has the real clock.
type member struct {
	trial
	*timely.Worker
	sums Checksums
}

// onWorkers makes a program that calls work on each of Gyre's workers, and adds up their checksums.
func onWorkers(work func(*member) (*timely.Dataflow, error)) program {
	return func(t *trial) (total Checksums, err error) {
		err = timely.Run(context.Background(), t.config, func(w *timely.Worker) error {
			m := &member{trial: *t, Worker: w}
			if w.Index() > 0 {
				m.clock = new(stopwatch)
			}
			dataflow, err := work(m)
			if err != nil {
				return err
			}
			m.clock.stop()
			defer dataflow.Drop()
			return m.gather(m.sums, total.merge)
		})
		return total, err
	}
}

// start starts the clock, once the workers of every process are ready.
func (m *member) start() error {
	defer m.clock.start()
	return m.gather(Checksums{}, func(Checksums) {})
}

// gather returns once worker 0 has been given the checksums of all.
func (m *member) gather(mine Checksums, receive func(Checksums)) error {
	var probe *timely.Probe
	m.Dataflow(func(s *timely.Scope) {
		in := timely.NewInput[Checksums](s)
		in.Send(mine)
		in.Close()
		gathered := timely.Exchange(in.Stream(), func(Checksums) uint64 { return 0 })
		probe = gathered.Inspect(func(_ timely.Time, c Checksums) { receive(c) }).Probe()
	})
	return m.Await(probe, timely.Time{})
}
