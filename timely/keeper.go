package timely

import (
	"context"
	"slices"

	"github.com/gyre-dataflow/gyre/internal/keep"
	"github.com/gyre-dataflow/gyre/internal/store"
)

// A keeper takes a worker's part in checkpoints. The first worker's gives the orders, and waits for every answer:
//
//	halt    Each worker holds its sources before the first epoch that none of them has begun, and answers with that epoch.
//	drain   The greatest answer is the checkpoint's epoch. Sources may go up to it, and a roll call finds when the dataflow is at rest there.
//	take    No message is in flight, even in loops. Each worker takes references to its state, answers, and starts to write.
//	resume  The sources go on.
//
// When every worker has written its part, the first publishes the manifest. The log and the sinks hold capabilities until their
// writes are done, so a dataflow at rest has logged and committed every epoch before the checkpoint's.
type keeper struct {
	worker   *Worker
	member   *store.Member
	shelf    *keep.Shelf
	dataflow *Dataflow // nil until it is being built
	logger   *logger
	states   []keep.State // by line of the outline
	owners   []*Operator  // likewise
	checks   []func()     // each fails if something cannot be saved
	orders   channel[order]
	answers  channel[answer]

	gates    []*gate
	hold     uint64 // sources may send only before this epoch
	begun    uint64 // they have sent only before this one
	withheld []withheld
	draining bool

	writer  *Errand
	writing bool           // this worker's part is under way
	written []store.Extent // by the writer

	leadership
}

// A stage is what an order asks for, or an answer reports.
type stage uint8

const (
	halt stage = iota
	drain
	take
	resume
	wrote
)

type order struct {
	stage stage
	epoch uint64
}

type answer struct {
	order
	open    bool
	extents []store.Extent
}

func (order) Len() int { return 0 }

var orderCodec, answerCodec = plainCodec[order](), plainCodec[answer]()

func (k *keeper) obey(o order) {
	if k.dataflow.dropped {
		return
	}
	k.dataflow.disturb()
	switch k.draining = o.stage == drain; o.stage {
	case halt:
		epoch, open := k.firstUnbegun()
		k.holdAt(epoch)
		k.reply(answer{order: order{halt, epoch}, open: open})
	case drain:
		k.holdAt(o.epoch)
	case take:
		k.write(k.snapshot())
		k.reply(answer{order: o})
	default:
		k.holdAt(unheld)
	}
}

func (k *keeper) reply(a answer) {
	if k.leader != nil {
		k.hear(a)
	} else {
		k.answers.send(0, a)
	}
}

func (k *keeper) write(pieces []store.Piece) {
	if k.writing = true; k.leader != nil {
		k.logger.cut()
	}
	k.writer.Start(func(ctx context.Context) (err error) {
		if err = k.member.CheckShared(); err == nil {
			k.written, err = k.member.Write(ctx, pieces)
		}
		return err
	})
}

// step moves the checkpoint on after work in the background. It reports whether it did.
func (k *keeper) step() bool {
	if !k.writing || k.writer.Busy() {
		return k.lead()
	}
	k.writing = false
	k.reply(answer{order: order{stage: wrote}, extents: k.written})
	return true
}

// isDrained reports whether nothing is left before the epoch of the checkpoint in hand. The keeper may be nil.
func (k *keeper) isDrained() bool {
	if k == nil || !k.draining {
		return false
	}
	epoch, open := k.dataflow.Unfinished()
	return !open || epoch >= k.hold
}

// isWriting keeps a dataflow that is complete from ending. The keeper may be nil.
func (k *keeper) isWriting() bool { return k != nil && (k.writing || k.phase > holding) }

func (k *keeper) ended() bool {
	return k.dataflow.dropped || !slices.Contains(k.worker.dataflows, k.dataflow)
}

func (k *keeper) await(done func() bool) error {
	return k.worker.StepUntil(func() bool { return done() || k.ended() || k.waitsForProgram() })
}

// close also serves a dataflow that failed while it was being built.
func (k *keeper) close() {
	if k.leader != nil {
		defer k.leader.Close()
	}
	if k.dataflow != nil {
		k.dataflow.release()
	}
}
