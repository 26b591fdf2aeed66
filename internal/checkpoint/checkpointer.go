package checkpoint

import (
	"context"
	"errors"

	"github.com/gyre-dataflow/gyre/internal/checkpoint/state"
	"github.com/gyre-dataflow/gyre/internal/checkpoint/store"
	"github.com/gyre-dataflow/gyre/timely"
)

// checkpointer is one worker's part in checkpoints.
type checkpointer struct {
	worker   *timely.Worker
	options  Options
	recovery timely.Recovery
	registry state.Registry
	// These serve until the state has been loaded. Only the first worker has a resumption.
	handshake  *handshake
	resumption *resumption

	dataflow *timely.Dataflow
	operator *timely.Operator
	barrier  *timely.Barrier
	wal      *wal
	orders   *timely.SideChannel[order]
	answers  *timely.SideChannel[answer]

	writer *store.Writer
	task   *timely.Errand
	// writing is set while this worker's part is under way. The task sets written.
	writing bool
	written []store.Extent

	leadership
}

// A stage is what an order asks for, or an answer reports.
type stage uint8

const (
	halt stage = iota
	drain
	take
	release
	detach
	wrote
)

type order struct {
	stage stage
	epoch uint64
}

type answer struct {
	order
	open  bool
	blobs []store.Extent
}

func (c *checkpointer) Recovery() timely.Recovery { return c.recovery }

func (c *checkpointer) Registry() *state.Registry { return &c.registry }

func (c *checkpointer) Attach(top *timely.Scope) {
	c.dataflow = top.Dataflow()
	c.orders, c.answers = timely.NewSideChannel(c.dataflow, c.obey), timely.NewSideChannel(c.dataflow, c.hear)
	c.wal = newWAL(top, c.leader, c.recovery.Logged)
	c.registry.Log = c.wal
	c.operator = timely.NewEngineOperator(top, "Checkpoint")
	c.operator.OnRun(func() {})
	c.task = c.operator.NewErrand()
	c.operator.OnRelease(c.stopTimer)
}

func (c *checkpointer) Listen(entries *timely.Stream[state.Entry]) { c.wal.listen(entries) }

func (c *checkpointer) Logged() *timely.Stream[struct{}] { return c.wal.out.Stream() }

func (c *checkpointer) obey(o order) {
	if c.dataflow.Dropped() {
		return
	}
	switch o.stage {
	case halt:
		epoch, open := c.barrier.Halt()
		c.answers.Send(0, answer{order: order{halt, epoch}, open: open})
	case drain:
		c.barrier.Drain(o.epoch)
	case take:
		c.write(c.snapshot())
		c.answers.Send(0, answer{order: o})
	case detach:
		c.registry.Unkept = o.epoch
	default:
		c.barrier.Release()
	}
}

func (c *checkpointer) snapshot() (blobs []store.Blob) {
	if op := c.barrier.Freeze(); op != nil {
		op.Fail(errors.New("a checkpoint cannot save messages of later epochs that are left unread"))
	}
	for _, check := range c.registry.Checks {
		check()
	}
	for _, s := range c.registry.States {
		if s.Save == nil || !c.savesDerived() && !s.Node.FromEvents && !s.Kind.IsNamed() {
			continue
		}
		c.barrier.Blame(s.Node, func() {
			for _, blob := range s.Save() {
				blobs = append(blobs, store.Blob{State: s.Index, Blob: blob})
			}
		})
	}
	return blobs
}

// savesDerived reports whether a later run could trust the state that derives from tables.
func (c *checkpointer) savesDerived() bool { return c.options.Version != "" }

func (c *checkpointer) write(blobs []store.Blob) {
	c.writing = true
	if c.leader != nil {
		c.wal.cut()
	}
	c.task.Start(func(ctx context.Context) (err error) {
		c.written, err = c.writer.Write(ctx, blobs)
		return err
	})
}

func (c *checkpointer) Step() bool {
	if !c.writing || c.task.Busy() {
		return c.advance()
	}
	c.writing = false
	c.answers.Send(0, answer{order: order{stage: wrote}, blobs: c.written})
	return true
}

func (c *checkpointer) Writing() bool { return c.writing || c.phase > holding }

func (c *checkpointer) Close() {
	if c.leader != nil {
		c.leader.Close()
	}
}
