package eventlog_test

import (
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gyre-dataflow/gyre/timely"
	"github.com/gyre-dataflow/gyre/timely/eventlog"
)

// lastSize is a listener that keeps the latest number of records that an operator reported.
type lastSize struct {
	tally
	records atomic.Int64
}

func (l *lastSize) Hear(records []eventlog.Record) error {
	for _, r := range records {
		if m, ok := r.Event.(*eventlog.Measured); ok && m.Records > 0 {
			l.records.Store(int64(m.Records))
		}
	}
	return nil
}

// idle makes the worker sleep for d, and calls last just before it wakes.
func idle(w *timely.Worker, d time.Duration, last func()) error {
	waker := w.NewWaker()
	defer waker.Close()
	var over atomic.Bool
	time.AfterFunc(d, func() {
		last()
		over.Store(true)
		waker.Wake()
	})
	return w.StepUntil(over.Load)
}

func TestACostlySampleIsNotTakenBeforeEachSleep(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const commits = 100
		var heard lastSize
		var samples, stored int
		config := timely.Config{Workers: 1, Listeners: []eventlog.Listener{&heard}}
		must(t, timely.Run(t.Context(), config, func(w *timely.Worker) error {
			var op *timely.Operator
			w.Dataflow(func(s *timely.Scope) {
				timely.NewInput[int](s).Stream().Probe()
				op = timely.NewOperator(s, "Large")
				op.OnRun(func() {})
				op.OnUsage(func(u *timely.Usage) {
					time.Sleep(100 * time.Millisecond) // The bubble's clock makes this the exact cost.
					samples++
					u.Records = stored
				})
			})
			for range commits {
				stored++
				op.Activate()
				if err := idle(w, time.Millisecond, func() {}); err != nil {
					return err
				}
			}
			if samples > 2 {
				t.Errorf("%d commits took %d samples, want at most 2", commits, samples)
			}
			return idle(w, time.Minute, func() {
				if got := heard.records.Load(); got != commits {
					t.Errorf("the listener last heard of %d records from the sleeping worker, want %d", got, commits)
				}
			})
		}))
	})
}
