package timely

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/gyre-dataflow/gyre/internal/store"
	"github.com/gyre-dataflow/gyre/timely/eventlog"
)

// leadership is the part of a keeper that only the first worker uses.
type leadership struct {
	leader *store.Leader
	phase  phase
	saved  uint64 // the epoch of the last checkpoint
	// The checkpoint in hand.
	epoch     uint64
	open      bool // some source is
	awaited   int  // answers to the last order
	unwritten int
	extents   []store.Extent

	due       atomic.Bool
	stopTimer func()
}

type phase uint8

const (
	idle phase = iota
	holding
	gathering
	publishing
)

func (k *keeper) begin() {
	k.phase, k.epoch, k.open = holding, k.shelf.Logged, false // An epoch that is being replayed is in the log before the cut.
	k.command(halt)
}

func (k *keeper) command(s stage) {
	k.awaited = k.worker.Peers()
	k.orders.sendToOthers(order{s, k.epoch})
	k.obey(order{s, k.epoch})
}

func (k *keeper) hear(a answer) {
	if a.stage == wrote {
		k.unwritten, k.extents = k.unwritten-1, append(k.extents, a.extents...)
		return
	}
	k.epoch, k.open, k.awaited = max(k.epoch, a.epoch), k.open || a.open, k.awaited-1
	switch {
	case k.awaited > 0:
	case a.stage == take:
		k.phase = gathering
		k.command(resume)
	case k.open && k.epoch > k.saved:
		k.unwritten, k.extents = k.worker.Peers(), nil
		k.command(drain)
	default:
		k.phase = idle
		k.due.Store(false)
		k.command(resume)
	}
}

// lead publishes a checkpoint whose parts are written, or starts one that is due. It reports whether it did anything.
func (k *keeper) lead() bool {
	switch {
	case k.phase == gathering && k.unwritten == 0 && k.logger.hasCut():
		k.phase = publishing
		number, epoch, workers, extents := k.logger.segment, k.epoch, k.worker.Peers(), k.extents
		k.writer.Start(func(context.Context) error { return k.leader.Publish(number, epoch, workers, extents) })
	case k.phase == publishing && !k.writer.Busy():
		k.phase, k.saved = idle, k.epoch
		k.dataflow.log.report(&eventlog.Checkpointed{Epoch: k.epoch})
		k.setTimer()
	case k.phase == idle && k.due.Load() && k.hasNews():
		k.begin()
	default:
		return false
	}
	return true
}

func (k *keeper) hasNews() bool {
	epoch, open := k.dataflow.Unfinished()
	return open && epoch > k.saved
}

// setTimer keeps a waker open only until the checkpoint is due, so that a stall is still found.
func (k *keeper) setTimer() {
	k.stopTimer()
	if k.due.Store(false); k.leader.Every == 0 {
		return
	}
	waker := k.worker.NewWaker()
	timer := time.AfterFunc(k.leader.Every, func() {
		k.due.Store(true)
		waker.Close()
	})
	k.stopTimer = func() {
		timer.Stop()
		waker.Close()
	}
}
