package checkpoint

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/gyre-dataflow/gyre/internal/checkpoint/store"
	"github.com/gyre-dataflow/gyre/timely"
)

// leadership is the part of a checkpointer that only the first worker uses.
type leadership struct {
	leader *store.Leader
	phase  phase
	// wanted is the least epoch at which a checkpoint would have anything that the last one lacks.
	wanted uint64

	// These describe the checkpoint in hand. It awaits some answers to the last order, and the blobs of some workers.
	epoch              uint64
	open               bool // some source is
	awaited, unwritten int
	blobs              []store.Extent

	due   atomic.Bool
	timer *time.Timer
	waker *timely.Waker
}

type phase uint8

const (
	idle phase = iota
	holding
	gathering
	publishing
)

// lead starts the first worker's part, from what the folder has.
func (c *checkpointer) lead(found *store.Survey) {
	m := &found.Start
	c.wanted = m.Epoch + 1
	if m.Migrated || !m.Events || !m.Derived && c.savesDerived() {
		c.wanted = m.Epoch
	}
	c.setTimer()
	if m.Migrated && c.options.Every > 0 { // Until the next checkpoint, the program cannot change.
		c.due.Store(true)
	}
}

func (c *checkpointer) Busy() bool { return c.phase != idle }

func (c *checkpointer) Holding() bool { return c.phase == holding }

func (c *checkpointer) Begin() {
	c.phase, c.epoch, c.open = holding, c.registry.Logged, false // An epoch that is being replayed is in the log before the cut.
	c.command(halt)
}

// Detach tells every worker where the log ends, before any can see it pass a later epoch.
func (c *checkpointer) Detach() {
	c.stopTimer()
	c.wal.detached, c.registry.Unkept = true, c.wal.logged
	c.orders.Broadcast(order{detach, c.wal.logged})
}

func (c *checkpointer) Quiescent() { c.command(take) }

func (c *checkpointer) command(s stage) {
	c.awaited = c.worker.Peers()
	c.orders.Broadcast(order{s, c.epoch})
}

func (c *checkpointer) hear(a answer) {
	if a.stage == wrote {
		c.unwritten, c.blobs = c.unwritten-1, append(c.blobs, a.blobs...)
		return
	}
	c.epoch, c.open, c.awaited = max(c.epoch, a.epoch), c.open || a.open, c.awaited-1
	switch {
	case c.awaited > 0:
	case a.stage == take:
		c.phase = gathering
		c.command(release)
	case c.open && c.isNews(c.epoch):
		c.unwritten, c.blobs = c.worker.Peers(), nil
		c.command(drain)
	default:
		c.phase = idle
		if !c.open { // There will be no further checkpoint. Otherwise one that is due waits for news.
			c.due.Store(false)
		}
		c.command(release)
	}
}

// advance publishes a checkpoint whose parts are written, or starts one that is due. It reports whether it did anything.
func (c *checkpointer) advance() bool {
	switch {
	case c.phase == gathering && c.unwritten == 0 && c.wal.hasCut():
		c.phase = publishing
		m := c.manifest()
		c.task.Start(func(context.Context) error { return c.leader.Publish(m) })
	case c.phase == publishing && !c.task.Busy():
		c.phase, c.wanted = idle, c.epoch+1
		c.dataflow.Hooks().ReportCheckpoint(c.epoch)
		c.setTimer()
	case c.phase == idle && c.due.Load() && c.hasNews():
		c.Begin()
	default:
		return false
	}
	return true
}

func (c *checkpointer) manifest() store.Manifest {
	m := store.Manifest{Number: c.wal.segment, Epoch: c.epoch, Derived: c.savesDerived(), Events: true, Blobs: c.blobs}
	for worker := range c.worker.Peers() {
		m.Bins = append(m.Bins, c.worker.Hooks().Partitions().BinsOf(worker))
	}
	return m
}

func (c *checkpointer) hasNews() bool {
	epoch, open := c.dataflow.Unfinished()
	return open && c.isNews(epoch)
}

// isNews reports whether a checkpoint at an epoch would have anything that the last one lacks.
func (c *checkpointer) isNews(epoch uint64) bool {
	return !c.wal.detached && (epoch >= c.wanted || c.wal.amended && epoch+1 == c.wanted)
}

// setTimer keeps a waker open only until the checkpoint is due, so that a stall is still found.
func (c *checkpointer) setTimer() {
	c.stopTimer()
	c.due.Store(false)
	if c.options.Every == 0 {
		return
	}
	waker := c.operator.NewTransientWaker()
	c.waker, c.timer = waker, time.AfterFunc(c.options.Every, func() {
		c.due.Store(true)
		waker.Close()
	})
}

func (c *checkpointer) stopTimer() {
	if c.timer != nil {
		c.timer.Stop()
		c.waker.Close()
	}
}
