package communication_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gyre-dataflow/gyre/communication"
	"github.com/gyre-dataflow/gyre/internal/testkit/effort"
)

func TestMessagesCrossProcessesOnceAndInOrder(t *testing.T) {
	const each = 300
	content := func(from, number int) []byte {
		if number == 7 { // Larger than a frame, and than all the credit there is.
			return bytes.Repeat([]byte{byte(from)}, 5<<20)
		}
		return bytes.Repeat([]byte{byte(number)}, number*from)
	}
	for _, common := range []Cluster{{}, {Compress: true, TLS: credentials(t)}} {
		requireSuccess(t, runAll(t, members(t, 3, common), 2, func(ctx context.Context, e Endpoint) error {
			for number := range each {
				for to := range e.Peers() {
					send(e, to, number, number%2 == 0, content(e.Index(), number))
				}
			}
			next := make([][2]int, e.Peers()) // for each sender and lane
			for left := each * e.Peers(); left > 0; {
				messages, err := receive(ctx, e, false)
				if left -= len(messages); err != nil {
					return err
				}
				for _, m := range messages {
					from, number := m.Channel.Dataflow, m.Channel.Index
					if number/2 != next[from][number%2] || !bytes.Equal(m.Payload.(*communication.Encoded).Bytes, content(from, number)) {
						return fmt.Errorf("message %d from worker %d is out of order or spoilt", number, from)
					}
					next[from][number%2]++
				}
			}
			return nil
		})...)
	}
}

func TestACleanFinishLosesNothing(t *testing.T) {
	const messages = 200 // Far more than the credit allows.
	requireSuccess(t, runAll(t, members(t, 2, Cluster{}), 1, func(ctx context.Context, e Endpoint) error {
		for i := 0; i < messages && e.Index() == 0; i++ {
			send(e, 1, i, false, make([]byte, 100_000))
		}
		for left := messages; left > 0 && e.Index() == 1; {
			got, err := receive(ctx, e, false)
			if left -= len(got); err != nil {
				return err
			}
		}
		return nil
	})...)
}

func TestMessagesThatNobodyWillReadHoldNothingUp(t *testing.T) {
	requireSuccess(t, runAll(t, members(t, 2, Cluster{}), 1, func(_ context.Context, e Endpoint) error {
		for i := range 200 {
			send(e, 1-e.Index(), i, false, make([]byte, 100_000))
		}
		return nil
	})...)
}

// Worker 2 takes nothing until worker 3 has had an urgent message from behind the backlog.
func TestASlowReceiverCongestsItsSenderButNotProgress(t *testing.T) {
	const size, total = 1 << 16, 64 << 20
	var sentUnheeded atomic.Int64
	resume := make(chan struct{})
	requireSuccess(t, runAll(t, members(t, 2, Cluster{}), 2, func(ctx context.Context, e Endpoint) (err error) {
		switch e.Index() {
		case 0:
			for sent := 0; sent < total; sent += size {
				for waits := 0; e.Congested(); waits++ {
					if time.Sleep(time.Millisecond); waits == 100 && sentUnheeded.CompareAndSwap(0, int64(sent)) {
						send(e, 3, 0, true, nil)
					}
				}
				send(e, 2, 0, false, make([]byte, size))
			}
		case 2:
			<-resume
			for left := total / size; left > 0 && err == nil; {
				var messages []communication.Message
				messages, err = receive(ctx, e, false)
				left -= len(messages)
			}
		case 3:
			defer close(resume)
			_, err = receive(ctx, e, false)
		}
		return err
	})...)
	if sent := sentUnheeded.Load(); sent > 7<<20 {
		t.Errorf("%d bytes were sent to a worker that took none", sent)
	}
}

func TestAFailureIsBlamedOnItsProcessEverywhere(t *testing.T) {
	broken := errors.New("out of ink")
	errs := runAll(t, members(t, 3, Cluster{}), 2, func(ctx context.Context, e Endpoint) error {
		if e.Index() == 3 {
			return broken
		}
		return waitForEver(ctx, e)
	})
	requireBlame(t, errs[0], 1, "out of ink")
	requireBlame(t, errs[2], 1, "out of ink")
	if !errors.Is(errs[1], broken) {
		t.Errorf("the process itself got %v", errs[1])
	}
}

func TestAProcessThatLeavesWithoutAWordIsNotBlamedForAnothersFailure(t *testing.T) {
	all := members(t, 3, Cluster{Insecure: true})
	r := interpose(t, &all[2])
	var formed sync.WaitGroup
	formed.Add(len(all))
	errs := runAll(t, all, 1, func(ctx context.Context, e Endpoint) error {
		if formed.Done(); e.Index() != 1 {
			return waitForEver(ctx, e)
		}
		formed.Wait()
		r.cut()
		time.Sleep(50 * time.Millisecond)
		return errors.New("out of ink")
	})
	requireBlame(t, errs[0], 1, "out of ink")
}

func TestAProcessThatHasFinishedStillHearsOfAFailure(t *testing.T) {
	finished := make(chan struct{})
	errs := runAll(t, members(t, 2, Cluster{}), 1, func(_ context.Context, e Endpoint) error {
		if e.Index() == 0 {
			close(finished)
			return nil
		}
		<-finished
		return errors.New("out of ink")
	})
	requireBlame(t, errs[0], 1, "out of ink")
}

func TestABadLinkFailsBothEnds(t *testing.T) {
	for words, spoil := range map[string]func(*relay){
		"heard nothing from it for 300ms": func(r *relay) { r.frozen.Store(true) },
		"fails its checksum":              func(r *relay) { r.spoiling.Store(true) },
		"":                                func(r *relay) { r.cut() }, // It may be seen as closed or as reset.
	} {
		all := members(t, 2, Cluster{Insecure: true, PeerTimeout: 300 * time.Millisecond})
		r := interpose(t, &all[1])
		var greeted atomic.Int32
		errs := runAll(t, all, 1, func(ctx context.Context, e Endpoint) error {
			if err := greetAll(ctx, e); err == nil && greeted.Add(1) == 2 {
				spoil(r)
			}
			return waitForEver(ctx, e)
		})
		requireBlame(t, errs[0], 1, "")
		requireBlame(t, errs[1], 0, "")
		if both := errors.Join(errs...).Error(); !strings.Contains(both, words) { // The other may only see it leave.
			t.Errorf("got %s; want %q", both, words)
		}
	}
}

func TestABusyProcessIsNotDeclaredDead(t *testing.T) {
	effort.WaitsForSeconds(t)
	const timeout = 300 * time.Millisecond
	requireSuccess(t, runAll(t, members(t, 2, Cluster{PeerTimeout: timeout}), 2, func(ctx context.Context, e Endpoint) error {
		for start := time.Now(); e.Index() >= 2 && time.Since(start) < 4*timeout; { //nolint:revive // It only keeps a core busy.
		}
		return greetAll(ctx, e)
	})...)
}

func TestAStallAcrossProcessesIsFound(t *testing.T) {
	errs := runAll(t, members(t, 3, Cluster{PeerTimeout: 500 * time.Millisecond}), 2, func(ctx context.Context, e Endpoint) error {
		if err := greetAll(ctx, e); err != nil || e.Index() > 2 {
			return err
		}
		if _, err := receive(ctx, e, false); !errors.Is(err, communication.ErrStalled) {
			return fmt.Errorf("got %w", err)
		}
		return nil
	})
	requireSuccess(t, errs...)
}

// Each process is at rest nearly all the time, and the ticks are quick.
func TestAMessageOnItsWayIsNoStall(t *testing.T) {
	effort.WaitsForSeconds(t)
	const timeout, hops = 200 * time.Millisecond, 3 * 150
	requireSuccess(t, runAll(t, members(t, 3, Cluster{PeerTimeout: timeout}), 1, func(ctx context.Context, e Endpoint) error {
		for hop := e.Index(); hop < hops; hop += 3 {
			if hop > 0 {
				if _, err := receive(ctx, e, false); err != nil {
					return err
				}
			}
			time.Sleep(time.Millisecond)
			send(e, (e.Index()+1)%3, hop, false, nil)
		}
		return nil
	})...)
}
