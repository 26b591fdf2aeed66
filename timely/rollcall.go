package timely

import "slices"

// rollCall finds out whether a dataflow whose sources are held back has run out of work on
// every worker, so that only more input can move it. It involves no other dataflow but its followers,
// and does not need the workers to sleep.
//
// A worker with a shut valve starts a round, as does the first worker for a checkpoint, and the others join in. Each calls out to all, behind its
// other messages, once it has heard all of the last round and is neither busy, blocked nor congested.
type rollCall struct {
	round   call   // this worker's latest or next
	waiting bool   // it has called in that round
	heard   [2]int // calls of even and odd rounds; nobody can be further ahead
	calm    int    // rounds begun since the last sign of work
}

// call is the number of a round.
type call uint64

func (call) Len() int { return 0 }

var callCodec = plainCodec[call]()

// roundsOfCalm undisturbed rounds show that a dataflow is at rest, however slow any link is. What a worker
// sent before its second call has been dealt with by the time of the third ones. And had it worked between
// those two, its progress would have come after this worker's first call, and before its own third.
const roundsOfCalm = 3

func (r *rollCall) hear(round call) { r.heard[round%2]++ }
func (r *rollCall) disturb()        { r.calm = 0 }

// callRoll ends a step that found no work. It reports whether the next may find some.
func (d *Dataflow) callRoll() bool {
	r, others := &d.rollCall, d.worker.Peers()-1
	idle := true
	d.withFollowers(func(f *Dataflow) { idle = idle && f.blocked == 0 && !f.busy })
	if !idle || r.waiting && r.heard[r.round%2] < others {
		return false
	}
	if r.waiting {
		r.heard[r.round%2] = 0
		r.round, r.waiting = r.round+1, false
	}
	shut, drained := slices.ContainsFunc(d.valves, (*Valve).isShut), d.keeper.isDrained()
	switch {
	case drained && d.worker.Index() == 0 && r.calm >= roundsOfCalm:
		d.keeper.command(take)
		r.disturb()
		return true
	case shut && !drained && r.calm >= roundsOfCalm:
		d.widen()
		r.disturb()
		return true
	case r.heard[r.round%2] == 0 && (drained && d.worker.Index() > 0 || !drained && !shut):
		return false
	}
	d.calls.sendToOthers(r.round)
	r.waiting, r.calm = true, r.calm+1
	return r.heard[r.round%2] == others
}
