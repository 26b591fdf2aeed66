package timely

import (
	"cmp"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/gyre-dataflow/gyre/internal/checkpoint/state"
	"github.com/gyre-dataflow/gyre/internal/place"
)

// Provenance is an engine hook. It remembers which records the sources of a dataflow gave in each unfinished epoch, on all workers,
// so that the error of an operator that fails can name them.
type Provenance struct {
	dataflow *Dataflow
	channel  *SideChannel[extent]
	// pings carries the round trips of a worker that has failed, and unanswered counts those under way.
	pings      *SideChannel[ping]
	unanswered int

	// mutex guards extents against an errand that fails.
	mutex   sync.Mutex
	extents []extent
	// pruneAt is the number of extents at which those of finished epochs are next removed.
	pruneAt int
}

// An extent is some records that a source gave in an epoch.
type extent struct {
	place.Range
	source int // the index of its operator
	epoch  uint64
}

type ping struct {
	sender   int
	isAnswer bool
}

// epochRange is the epochs from first to last.
type epochRange struct{ first, last uint64 }

// Provenance is an engine hook. Every worker must first ask for it at the same point in building the dataflow.
func (d *Dataflow) Provenance() *Provenance {
	if d.provenance == nil {
		p := &Provenance{dataflow: d}
		p.channel, p.pings, d.provenance = NewSideChannel(d, p.add), NewSideChannel(d, p.hear), p
	}
	return d.provenance
}

// Note tells every worker that a source is about to send some records. The news arrives before the records do, and before the
// epoch completes.
func (p *Provenance) Note(source *Operator, epoch uint64, records place.Range) {
	p.channel.Broadcast(extent{records, source.index, epoch})
}

func (p *Provenance) add(e extent) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if len(p.extents) >= p.pruneAt {
		p.prune()
	}
	p.extents = append(p.extents, e)
}

// prune removes the extents of the epochs in which no operator of this worker can fail any more.
func (p *Provenance) prune() {
	const leastBetweenPrunings = 64
	needed, _ := p.dataflow.Unfinished()
	for _, op := range p.dataflow.operators {
		if op.isActive() { // One that holds no capability may have yet to act on an epoch that is finished.
			needed = min(needed, op.epochsInHand().first)
		}
	}
	p.extents = slices.DeleteFunc(p.extents, func(e extent) bool { return e.epoch < needed })
	p.pruneAt = 2*len(p.extents) + leastBetweenPrunings
}

func (p *Provenance) hear(message ping) {
	if message.isAnswer {
		p.unanswered--
	} else {
		p.pings.Send(message.sender, ping{isAnswer: true})
	}
}

// catchUp is for a worker that has failed. A record can reach it by way of a third process before the news of its extent does, so it makes
// a round trip to every worker, whose answer comes after that news. It drops all other messages, and does not wait long for a worker that is busy.
func (p *Provenance) catchUp() {
	const patience = 2 * time.Second
	w, deadline := p.dataflow.worker, time.Now().Add(patience)
	timer := time.AfterFunc(patience, w.endpoint.Wake)
	defer timer.Stop()
	p.pruneAt, p.unanswered = math.MaxInt, w.Peers()
	p.pings.Broadcast(ping{sender: w.Index()})
	for {
		for _, m := range w.endpoint.Receive() {
			if at := m.Channel; at.Dataflow == p.dataflow.id && (at.Index == p.channel.channel.index || at.Index == p.pings.channel.index) {
				p.dataflow.receive(m)
			}
		}
		if p.unanswered == 0 || !time.Now().Before(deadline) || w.endpoint.Wait(w.ctx, true) != nil {
			return
		}
	}
}

// WorkOn is an engine hook. It says that until the operator's run ends, or the next call, all that it does is for one epoch.
// A failure then names only that epoch's records.
func (op *Operator) WorkOn(epoch uint64) { op.epoch, op.hasEpoch = epoch, true }

// epochsInHand returns the epochs that the operator may be working on.
func (op *Operator) epochsInHand() epochRange {
	if op.hasEpoch {
		return epochRange{op.epoch, op.epoch}
	}
	if op.reading != nil && op.seesSingleEpochs() {
		epoch := op.reading.stamp[0].Epoch()
		return epochRange{epoch, epoch}
	}
	first := op.firstUnread()
	if slices.ContainsFunc(op.inlets, func(in *point) bool { return in.watched }) {
		first = min(first, op.awaited)
	}
	for _, out := range op.outlets {
		first = min(first, firstEpoch(out.held.Frontier()))
	}
	if first == math.MaxUint64 { // It is fused, or is only tidying.
		first, _ = op.dataflow.Unfinished()
	}
	return epochRange{first, math.MaxUint64}
}

// seesSingleEpochs reports whether each message that the operator reads comes of just the epoch of its stamp. An operator that keeps
// state may send the updates of several epochs in one message, under the stamp of the first.
func (op *Operator) seesSingleEpochs() bool {
	return !slices.ContainsFunc(op.node.Ancestry(), func(n *state.Node) bool { return n.IsStateful && !n.HasValve })
}

// firstUnread returns the first epoch that is not complete at the operator's inlets.
func (op *Operator) firstUnread() uint64 {
	first := uint64(math.MaxUint64)
	for _, in := range op.inlets {
		first = min(first, firstEpoch(in.frontier()))
	}
	return first
}

func firstEpoch(f Frontier) uint64 {
	first := uint64(math.MaxUint64)
	for _, t := range f {
		first = min(first, t.Epoch())
	}
	return first
}

// locate returns a copy of the error of an operator, with the records of some epochs that can have reached it. It is safe for concurrent use.
func (p *Provenance) locate(failure *Error, op *Operator, epochs epochRange) *Error {
	upstream := map[int]bool{}
	for _, n := range op.node.Ancestry() {
		upstream[n.Owner.(*Operator).index] = true
	}
	p.mutex.Lock()
	extents := slices.DeleteFunc(slices.Clone(p.extents), func(e extent) bool {
		return e.epoch < epochs.first || e.epoch > epochs.last || !upstream[e.source]
	})
	p.mutex.Unlock()
	slices.SortStableFunc(extents, func(a, b extent) int { return cmp.Or(cmp.Compare(a.epoch, b.epoch), cmp.Compare(a.Prefix, b.Prefix)) })

	located := *failure
	for i := 0; i < len(extents); {
		e := extents[i]
		for i++; i < len(extents) && extents[i].epoch == e.epoch && extents[i].Prefix == e.Prefix; i++ {
			e.First, e.Last = min(e.First, extents[i].First), max(e.Last, extents[i].Last)
		}
		located.Positions = append(located.Positions, Position{e.epoch, e.String()})
	}
	return &located
}

// failAtWork stops the run. If the error is that of an operator which was at work, it adds the positions of the records in hand.
func (w *Worker) failAtWork(err error) {
	failure, isOperators := err.(*Error) //nolint:errorlint // One that the program has wrapped cannot be replaced.
	if op := w.running; isOperators && failure.Positions == nil && op != nil && op.tracksRecords() {
		p := op.dataflow.provenance
		if w.Distributed() && !op.node.HasValve {
			p.catchUp()
		}
		err = p.locate(failure, op, cmp.Or(w.outermost, op).epochsInHand())
	}
	w.fail(err)
}

// failLater returns a function with which a call that the operator starts now, on another goroutine, can stop the run. Only a panic
// gets positions, since such a call's errors are those of the outside world.
func (op *Operator) failLater() func(error) {
	w := op.dataflow.worker
	if !op.tracksRecords() {
		return w.fail
	}
	epochs := op.epochsInHand()
	return func(err error) {
		if failure, ok := err.(*Error); ok && failure.Stack != "" { //nolint:errorlint // The guard has just made it.
			err = op.dataflow.provenance.locate(failure, op, epochs)
		}
		w.fail(err)
	}
}

func (op *Operator) tracksRecords() bool {
	d := op.dataflow
	return d.provenance != nil && !d.building() && !d.retired && op.node.Role != state.Engine
}
