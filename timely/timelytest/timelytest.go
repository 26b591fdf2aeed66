// Package timelytest runs real programs on simulated workers.
//
//	for seed := range uint64(100) {
//		if err := timelytest.Run(ctx, timelytest.Config{Peers: 4, Seed: seed}, program); err != nil {
//			t.Fatal(err)
//		}
//	}
//
// The workers take turns as coroutines of the calling goroutine, so only one ever runs, and a
// test needs no locks. A seed decides how fast each worker is and how long each message takes on
// each link. The same seed replays the same run, step for step.
//
// The simulator keeps the true pointstamps of every dataflow, which no real worker can know, and checks:
//
//   - safety: after every step, no frontier on any worker is ahead of them;
//   - liveness: once the programs return and their inputs close, every frontier empties.
//
// It also zeroes each message as soon as an operator's loan of it ends, so that one which keeps the buffer gives wrong results.
//
// A run that gets stuck fails with what holds its frontiers back. But a worker that blocks on a channel
// or a lock keeps the turn, so workers must wait for each other only through their dataflows.
// Other goroutines may feed them through a [timely.Waker], but the seed does not decide when, so
// such a run is checked and cannot be replayed.
package timelytest

import (
	"cmp"
	"context"
	"errors"
	"io"
	"time"

	"github.com/gyre-dataflow/gyre/timely"
	"github.com/gyre-dataflow/gyre/timely/eventlog"
)

var (
	// ErrUnsafe reports a frontier that has passed a time that may still appear.
	ErrUnsafe = errors.New("a frontier is ahead of the truth")
	// ErrStuck reports a run that does not end: it exceeds MaxSteps or Patience, or a frontier never empties.
	// One in which every worker waits for another fails with communication.ErrStalled, as a real run does.
	ErrStuck = errors.New("the run is stuck")
)

// Config describes one simulated run.
type Config struct {
	// Peers is the number of workers in all processes together; 0 means 2.
	Peers int
	// Seed decides the schedule and every delay.
	Seed uint64
	// Processes divides the workers as evenly as it can among that many pretended processes; 0 means 1.
	// Between them messages are encoded, progress overtakes data, and links become congested.
	Processes int
	// MaxSteps is how many steps all workers together may take, idle ones included; 0 means a million.
	MaxSteps int
	// Patience is how long the run may wait for nothing but another goroutine; 0 means ten seconds.
	Patience time.Duration
	// Trace, if not nil, is given every step of the progress protocol when the run ends, as
	// text for the checker in proofs/.
	Trace io.Writer
	// Listeners hear the run's events. With [eventlog.File], `gyre replay` can step through it.
	Listeners []eventlog.Listener
}

// Run is [timely.Run] on simulated workers. Its error names the seed.
func Run(ctx context.Context, config Config, program func(*timely.Worker) error) error {
	return timely.Run(ctx, config.Timely(), program)
}

// Timely returns the configuration that puts any run on the simulator, such as that of differential.Run.
// That one feeds its workers from a second goroutine, so it is checked but cannot be replayed.
func (c Config) Timely() timely.Config {
	c.Peers, c.Processes = cmp.Or(c.Peers, 2), cmp.Or(c.Processes, 1)
	c.MaxSteps, c.Patience = cmp.Or(c.MaxSteps, 1_000_000), cmp.Or(c.Patience, 10*time.Second)
	return timely.Config{Workers: c.Peers, Transport: transport{c}, Listeners: c.Listeners}
}
