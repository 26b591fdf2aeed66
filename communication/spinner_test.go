package communication

import (
	"testing"
	"testing/synctest"
	"time"
)

// The bubble's clock moves only when the test sleeps, so these tests count spins and do not time them.
func TestOnlySpinsThatKeepAPeerOffACoreAreRationed(t *testing.T) {
	for name, starved := range map[string]bool{"a busy peer": false, "a peer without a core": true} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				g := newGroup(2)
				g.crowded = false
				worker, peer := g.members[0], g.members[1]
				peer.parked.Store(starved)
				worker.Send(1, Message{})
				for range 2 * spinCredit / spinPenalty {
					worker.Poll()
				}
				if got := worker.spinner.allowed(time.Now()); got == starved {
					t.Errorf("after spins in vain, spinning is allowed: %t", got)
				}
				time.Sleep(spinPenalty)
				if !worker.spinner.allowed(time.Now()) {
					t.Error("spinning does not resume after the penalty")
				}
			})
		})
	}
}

func TestAWorkerThatExpectsNoAnswerDoesNotSpin(t *testing.T) {
	g := newGroup(2)
	worker, peer := g.members[0], g.members[1]
	worker.Wake()
	worker.Receive()
	if worker.spinner.allowed(time.Now()) {
		t.Error("a worker may spin after a mere Wake")
	}
	peer.Send(0, Message{})
	worker.Receive()
	if !worker.spinner.allowed(time.Now()) {
		t.Error("a worker may not spin after a message")
	}
}
