package main

import (
	"context"
	"io"
	"sync"

	"github.com/gyre-dataflow/gyre/timely"
)

const (
	batchSize = 1024
	// readAhead is how many batches may wait for the dataflow.
	readAhead = 16
)

// A batch is some of the input. Steps are in order of revision, and no batch after the first that has
// one has anything else.
type batch struct {
	declared []vertex
	untimed  []link
	steps    []step
}

func (b *batch) len() int { return len(b.declared) + len(b.untimed) + len(b.steps) }

// A step adds a link or removes it or, if diff is zero, only says that a revision has come.
type step struct {
	// The time is the revision, unless the update is late.
	revision, time uint64
	diff           int64
	link           link
}

// A feed runs a loader on its own goroutine, so that the worker that takes its batches
// goes on working while the input is silent.
type feed struct {
	cancel      context.CancelFunc
	waker       *timely.Waker
	full, spare chan *batch
	end         error // why there are no more; set before the nil batch that says so
	running     sync.WaitGroup
}

// startFeed wakes w whenever there is something to take. Load is given a function that takes a batch
// and returns an empty one. The caller must call stop.
func startFeed(w *timely.Worker, load func(context.Context, func(*batch) *batch) error) *feed {
	ctx, cancel := context.WithCancel(w.Context())
	f := &feed{cancel: cancel, waker: w.NewWaker(), full: make(chan *batch, readAhead), spare: make(chan *batch, readAhead)}
	swap := func(b *batch) *batch {
		select {
		case f.full <- b:
			f.waker.Wake()
		case <-ctx.Done(): // The loader will see that at its next read.
		}
		select {
		case b = <-f.spare:
			return b
		default:
			return new(batch)
		}
	}
	f.running.Go(func() {
		if f.end = load(ctx, swap); f.end == nil {
			f.end = io.EOF
		}
		swap(nil)
	})
	return f
}

// next steps w until there is a batch. After the last it returns the loader's error, or io.EOF.
func (f *feed) next(w *timely.Worker) (*batch, error) {
	if err := w.StepUntil(func() bool { return len(f.full) > 0 }); err != nil {
		return nil, err
	}
	if b := <-f.full; b != nil {
		return b, nil
	}
	return nil, f.end
}

// recycle gives back a batch that is no longer needed.
func (f *feed) recycle(b *batch) {
	*b = batch{b.declared[:0], b.untimed[:0], b.steps[:0]}
	select {
	case f.spare <- b:
	default:
	}
}

// stop interrupts the loader and waits for it.
func (f *feed) stop() {
	f.cancel()
	f.running.Wait()
	f.waker.Close()
}
