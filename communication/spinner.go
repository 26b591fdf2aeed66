package communication

import (
	"sync/atomic"
	"time"
)

const (
	// spinTime is how long a spin lasts. Parking and waking a goroutine costs tens of
	// microseconds, which is many rounds of a loop.
	spinTime = 200 * time.Microsecond
	// spinPenalty is how long a worker goes without spinning to pay for one harmful spin.
	// Such spins therefore take at most 1% of its time.
	spinPenalty = 100 * spinTime
	// spinCredit is how much penalty a worker may run up before it has to pay. It lets
	// a quiet machine keep spinning through a garbage collection or a slow wake-up.
	spinCredit = 5 * spinPenalty
)

// A spinner decides whether an idle worker spins before it sleeps.
//
// Spinning pays only while the awaited peer has a core, and the number of cores does not say whether
// other programs are using them. A spin is harmful if it ends with a peer that has been woken and is
// still not running, since that peer could have had the spinner's core. Only such spins are rationed.
// One that merely outlasts a busy peer is not, so uneven work on a quiet machine changes nothing.
type spinner struct {
	// expecting is set if the worker has sent or received a message since it last slept.
	// Otherwise no answer is on its way, and there is nothing to spin for.
	expecting bool
	// paidAt is when the penalties of all harmful spins so far will have been paid.
	paidAt time.Time
}

// allowed reports whether a spin may start now.
func (s *spinner) allowed(now time.Time) bool {
	return s.expecting && s.paidAt.Sub(now) <= spinCredit
}

// penalize records a harmful spin that started now.
func (s *spinner) penalize(now time.Time) {
	if s.paidAt.Before(now) {
		s.paidAt = now
	}
	s.paidAt = s.paidAt.Add(spinPenalty)
}

// spin reports whether flag is set within spinTime of start.
func spin(flag *atomic.Bool, start time.Time) bool {
	// The count ends the spin where the clock stands still, as it does under testing/synctest.
	const loadsPerClockRead, mostClockReads = 1024, 2048
	for range mostClockReads {
		for range loadsPerClockRead {
			if flag.Load() {
				return true
			}
		}
		if time.Since(start) > spinTime {
			break
		}
	}
	return false
}
