package timely

import (
	"reflect"

	"github.com/gyre-dataflow/gyre/internal/checkpoint/state"
	"github.com/gyre-dataflow/gyre/internal/partition"
	"github.com/gyre-dataflow/gyre/timely/eventlog"
)

// This file has engine hooks: what Gyre's higher packages need of the runtime. They are not for programs, and may change in any release.

// Node is an engine hook. It returns the operator's place in its dataflow.
func (op *Operator) Node() *state.Node { return &op.node }

// NodeOf is an engine hook. It returns the node of the operator that sends a stream.
func NodeOf[T any](s *Stream[T]) *state.Node { return &s.core.point.operator.node }

// Nodes is an engine hook. It returns the nodes of the operators that have been built so far, classified.
func (d *Dataflow) Nodes() []*state.Node {
	nodes := d.markSources()
	state.Classify(nodes)
	return nodes
}

// Partitions is an engine hook. It returns the owners of the bins.
func (w *Worker) Partitions() *partition.Table {
	if w.partitions == nil {
		w.partitions = partition.Among(w.Peers())
	}
	return w.partitions
}

// Ended is an engine hook. It reports whether the dataflow has completed or been dropped, on this worker.
func (d *Dataflow) Ended() bool { return d.dropped || d.retired }

// Attachment is an engine hook. It returns the one value of a type that belongs to this worker's share of a dataflow, which is at first zero.
// Through it, parts of a package that are built by unrelated calls can find each other.
func Attachment[T any](d *Dataflow) *T {
	t := reflect.TypeFor[T]()
	if d.attachments[t] == nil {
		d.attachments[t] = new(T)
	}
	return d.attachments[t].(*T)
}

// SideChannel is an engine hook. It carries small messages between the workers' shares of a dataflow, outside its streams. They bear no time,
// and hold nothing back. One arrives before any progress that its sender makes afterwards, or is lost if the dataflow has ended there.
type SideChannel[P any] struct {
	channel channel[sideMessage[P]]
	receive func(P)
}

type sideMessage[P any] struct{ payload P }

func (sideMessage[P]) Len() int { return 0 }

// NewSideChannel is an engine hook. Every worker must open the same channels while it builds the dataflow. The messages must be plain data, and never change.
func NewSideChannel[P any](d *Dataflow, receive func(P)) *SideChannel[P] {
	return &SideChannel[P]{openChannel(d, plainCodec[sideMessage[P]](), func(m sideMessage[P]) { receive(m.payload) }), receive}
}

// Send sends a message to a worker. If that is this one, it is received before Send returns.
func (c *SideChannel[P]) Send(worker int, payload P) {
	if worker == c.channel.dataflow.worker.Index() {
		c.receive(payload)
	} else {
		c.channel.send(worker, sideMessage[P]{payload})
	}
}

// Broadcast sends a message to every worker, and to this one last.
func (c *SideChannel[P]) Broadcast(payload P) {
	c.channel.sendToOthers(sideMessage[P]{payload})
	c.receive(payload)
}

// ReportCheckpoint is an engine hook. It tells the run's listeners that a checkpoint has been published.
func (d *Dataflow) ReportCheckpoint(epoch uint64) { d.log.report(&eventlog.Checkpointed{Epoch: epoch}) }

// NewEngineOperator is an engine hook. It is [NewOperator] for the log and its like, which no line of the user's has built, and which bring no records.
func NewEngineOperator(s *Scope, name string) *Operator {
	op := NewOperator(s, name)
	op.site, op.node.Site, op.node.Role = "", "", state.Engine
	return op
}

// NewTransientWaker is an engine hook. It is [Operator.NewWaker] for a waker that the caller will close, so the dataflow does not keep it.
func (op *Operator) NewTransientWaker() *Waker {
	waker := op.dataflow.worker.NewWaker()
	waker.operator = op
	return waker
}
