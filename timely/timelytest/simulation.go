package timelytest

import (
	"context"
	"fmt"
	"iter"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/gyre-dataflow/gyre/communication"
	"github.com/gyre-dataflow/gyre/internal/witness"
)

type transport struct{ config Config }

func (t transport) Connect(ctx context.Context, workers int, fail func(error)) ([]communication.Endpoint, func() error, error) {
	if c := t.config; c.Processes < 0 || c.Processes > workers {
		return nil, nil, fmt.Errorf("cannot share %d workers among %d processes: each needs one, and Peers counts them all", workers, c.Processes)
	} else if c.MaxSteps < 0 || c.Patience < 0 {
		return nil, nil, fmt.Errorf("MaxSteps is %d and Patience %v, but neither can be negative", c.MaxSteps, c.Patience)
	}
	s := &simulation{config: t.config, ctx: ctx, fail: fail, random: rand.New(rand.NewPCG(t.config.Seed, 0)), bell: make(chan struct{}, 1)}
	var endpoints []communication.Endpoint
	for index := range workers {
		e := newEndpoint(s, index, workers)
		s.endpoints, endpoints = append(s.endpoints, e), append(endpoints, e)
	}
	return endpoints, s.writeTraces, nil
}

// tick is a moment of simulated time.
type tick int64

const never tick = math.MaxInt64

// simulation gives the turn to whichever worker is due first.
type simulation struct {
	config    Config
	ctx       context.Context
	fail      func(error)
	random    *rand.Rand
	endpoints []*endpoint
	truths    []*truth      // one for each dataflow
	bell      chan struct{} // rung by any Wake

	now     tick
	steps   int
	stalled bool
}

// pace is how long something usually takes.
type pace int64

// randomPace spreads paces evenly over some powers of two, so that one worker or link is often far slower than another.
func (s *simulation) randomPace(powers int) pace { return 1 << s.random.IntN(powers) }

// after returns the end of something that starts now. Now and then it takes far longer than usual.
func (s *simulation) after(p pace) tick {
	const oneIn, longer = 32, 16
	if s.random.IntN(oneIn) == 0 {
		p *= longer
	}
	return s.now + 1 + tick(s.random.Int64N(int64(p)))
}

func (s *simulation) run(workers []witness.Worker) {
	resume := make([]func() (struct{}, bool), len(workers))
	for i, w := range workers {
		e := s.endpoints[i]
		next, stop := iter.Pull(func(yield func(struct{}) bool) {
			e.yield = yield
			w.Run()
		})
		defer stop() // If one worker calls runtime.Goexit, as t.Fatal does, the rest find the run failed.
		resume[i], e.diagnose = next, w.Diagnose
	}
	for slices.ContainsFunc(s.endpoints, (*endpoint).isOpen) {
		if e := s.pick(); e != nil {
			resume[e.index]()
		} else {
			s.idle()
		}
	}
}

// pick moves the clock on to the next worker's turn. It returns nil if every worker waits for nothing that is on its way.
func (s *simulation) pick() (first *endpoint) {
	earliest, ending := never, s.stalled || s.ctx.Err() != nil
	for _, e := range s.endpoints {
		if due := e.due(ending); due < earliest {
			first, earliest = e, due
		}
	}
	if first == nil {
		return nil
	}
	s.now = max(s.now, earliest)
	if s.steps++; s.steps > s.config.MaxSteps && !ending {
		s.failStuck(fmt.Sprintf("it has taken %d steps, so a loop never settles or MaxSteps is too low", s.config.MaxSteps))
	}
	return first
}

// idle waits for another goroutine, if any could wake a worker.
func (s *simulation) idle() {
	if !slices.ContainsFunc(s.endpoints, func(e *endpoint) bool { return e.isOpen() && e.wakeable }) {
		s.stalled = true
		return
	}
	select {
	case <-s.bell:
	case <-s.ctx.Done():
	case <-time.After(s.config.Patience):
		s.failStuck(fmt.Sprintf("a waker has been silent for %v", s.config.Patience))
	}
}

func (s *simulation) failStuck(why string) {
	e := s.endpoints[slices.IndexFunc(s.endpoints, (*endpoint).isOpen)]
	s.fail(fmt.Errorf("%w: %s; as worker %d sees it: %s", ErrStuck, why, e.index, e.diagnose()))
}

func (s *simulation) writeTraces() error {
	for _, t := range s.truths {
		if err := t.trace.writeTo(s.config.Trace); err != nil {
			return fmt.Errorf("writing the trace: %w", err)
		}
	}
	return nil
}
