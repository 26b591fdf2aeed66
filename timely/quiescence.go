package timely

import "slices"

// quiescence detects that a dataflow whose sources are held back has run out of work on every worker, so that only more input
// can move it. A checkpoint needs that, because it saves no messages. So does a valve, before it opens wider. It involves no other
// dataflow but the followers, and does not need the workers to sleep.
//
// A worker with a shut valve starts a round, as does the first worker for a checkpoint, and the others join in. A worker
// calls in a round by sending its number to all, behind its other messages. It does so once it has heard every call of the last
// round, and is neither busy, blocked nor congested.
//
// Claim: if a worker W hears every call of rounds r, r+1 and r+2, and from before its own call in r sees no sign of work, then no
// worker has work and no message is in flight. A sign of work is a step of its own that did something, or another's progress report.
//
// Assumptions: (a) each link delivers calls behind all that was sent before them, and progress reports no later than that; (b) a
// step that sends or reads a message publishes a progress report to all; (c) a worker that has called gets work only from a message.
//
//  1. A worker calls in r+1 only after it has heard W call in r. So any step that it takes after that call comes after W's call in r.
//  2. Suppose that a worker sent or read a message between its calls in r+1 and r+2. By (b) and (a), W heard its report before
//     its call in r+2, and by 1 after W's own call in r. That is a sign of work, so no worker did.
//  3. Each worker hears every call of r+1 before it calls in r+2. By (a) it has by then received all that was sent before those
//     calls, and by 2 nothing was sent afterwards. It was not busy when it called, so it had dealt with all that it received.
//  4. So once all have called in r+2, no worker has work and no message is in flight. By (c) it stays so.
//
// A waker can break (c), so an operator that waits for another goroutine holds a capability or says that it is blocked.
type quiescence struct {
	round   call   // this worker's latest or next
	waiting bool   // it has called in that round
	heard   [2]int // calls of even and odd rounds; nobody can be further ahead
	quiet   int    // rounds begun since the last sign of work
}

// call is the number of a round.
type call uint64

func (call) Len() int { return 0 }

var callCodec = plainCodec[call]()

// quietRounds is the number of rounds in the claim above.
const quietRounds = 3

func (q *quiescence) hear(round call) { q.heard[round%2]++ }
func (q *quiescence) disturb()        { q.quiet = 0 }

// detectQuiescence ends a step that found no work. It reports whether the next may find some.
func (d *Dataflow) detectQuiescence() bool {
	q, others := &d.quiescence, d.worker.Peers()-1
	idle := true
	d.withFollowers(func(f *Dataflow) { idle = idle && f.blocked == 0 && !f.busy })
	if !idle || q.waiting && q.heard[q.round%2] < others {
		return false
	}
	if q.waiting {
		q.heard[q.round%2] = 0
		q.round, q.waiting = q.round+1, false
	}
	shut, drained := slices.ContainsFunc(d.valves, (*Valve).isShut), d.barrier.isDrained()
	switch {
	case drained && d.worker.Index() == 0 && q.quiet >= quietRounds:
		d.checkpointer.Quiescent()
		q.disturb()
		return true
	case shut && !drained && q.quiet >= quietRounds:
		d.widen()
		q.disturb()
		return true
	case q.heard[q.round%2] == 0 && (drained && d.worker.Index() > 0 || !drained && !shut):
		return false
	}
	d.calls.sendToOthers(q.round)
	q.waiting, q.quiet = true, q.quiet+1
	return q.heard[q.round%2] == others
}
