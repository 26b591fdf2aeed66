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

// A batch is some of GRAPH or, after that has ended, some changes.
type batch struct {
	declared []vertex
	// timed has rows of GRAPH whose times do not matter.
	untimed, timed []link
	changes        []change
	ends           section
	after          position // only under --state
}

func (b *batch) len() int { return len(b.declared) + len(b.untimed) + len(b.timed) + len(b.changes) }

// A section is some batches in a row.
type section uint8

const (
	nothing section = iota
	theGraph
	// theInput may be followed by what lines that are appended could displace: a line with no end, and GRAPH's rows that are later than all updates.
	theInput
)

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

func (f *feed) hasNext() bool { return len(f.full) > 0 }

// next steps w until there is a batch. After the last it returns the loader's error, or io.EOF.
func (f *feed) next(w *timely.Worker) (*batch, error) {
	if err := w.StepUntil(f.hasNext); err != nil {
		return nil, err
	}
	if b := <-f.full; b != nil {
		return b, nil
	}
	return nil, f.end
}

// recycle gives back a batch that is no longer needed.
func (f *feed) recycle(b *batch) {
	*b = batch{declared: b.declared[:0], untimed: b.untimed[:0], timed: b.timed[:0], changes: b.changes[:0]}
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
