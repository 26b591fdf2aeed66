package eventtime

import "github.com/gyre-dataflow/gyre/timely"

// acknowledger is the operator that calls a source's Acknowledge as the log passes each epoch.
type acknowledger[T any] struct {
	acknowledge func(partition int, last T)
	logged      *timely.Inlet[struct{}]
	// replayed is the first epoch that no earlier run logged.
	replayed uint64
	// waiting is in order of epoch.
	waiting []acknowledgement[T]
}

type acknowledgement[T any] struct {
	epoch     uint64
	partition int
	last      T
}

func newAcknowledger[T any](s *timely.Scope, acknowledge func(int, T)) *acknowledger[T] {
	logged := s.Dataflow().Logged()
	op := timely.NewOperator(s, "Acknowledge")
	a := &acknowledger[T]{acknowledge: acknowledge, logged: timely.NewInlet(op, logged), replayed: s.Worker().Recovery().Logged}
	a.logged.Watch()
	op.OnRun(a.run)
	return a
}

// add notes the last of some records that a partition has given. Those that come from the log are acknowledged at once, and so before
// the partition is asked for new ones.
func (a *acknowledger[T]) add(epoch uint64, partition int, last T) {
	if epoch < a.replayed {
		a.acknowledge(partition, last)
		return
	}
	a.waiting = append(a.waiting, acknowledgement[T]{epoch, partition, last})
	a.logged.Operator().Activate()
}

func (a *acknowledger[T]) run() {
	unlogged := a.logged.Frontier()
	for len(a.waiting) > 0 && !unlogged.LessEqual(timely.Time{a.waiting[0].epoch}) {
		if node := a.logged.Operator().Node(); !node.Durable() || node.Keeps(a.waiting[0].epoch) {
			a.acknowledge(a.waiting[0].partition, a.waiting[0].last)
		}
		clear(a.waiting[:1])
		a.waiting = a.waiting[1:]
	}
}
