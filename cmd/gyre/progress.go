package main

import (
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/gyre-dataflow/gyre/internal/userfile"
)

const (
	// patience is how long a job runs before it shows any progress.
	patience   = 500 * time.Millisecond
	redrawTime = 100 * time.Millisecond
)

// progress keeps one line of a terminal up to date until the first results are written.
type progress struct {
	reading atomic.Pointer[userfile.Input] // nil while computing
	// stop wipes the line for good. It is safe for concurrent use, and may be called again.
	stop func()
}

func startProgress(c console, quiet bool) *progress {
	if quiet || !c.interactive {
		return &progress{stop: func() {}}
	}
	var drawing sync.WaitGroup
	stopped := make(chan struct{})
	p := &progress{stop: sync.OnceFunc(func() {
		close(stopped)
		drawing.Wait()
	})}
	drawing.Go(func() { p.draw(c.err, stopped) })
	return p
}

// follow shows how much of an input has been read, until done is called.
func (p *progress) follow(in *userfile.Input) (done func()) {
	if file := in.File(); file != nil && isInteractive(file) {
		p.stop() // It would draw over what the user types.
	}
	p.reading.Store(in)
	return func() { p.reading.Store(nil) }
}

// draw ignores errors, since a terminal that has gone is no reason to stop the job.
func (p *progress) draw(terminal io.Writer, stopped <-chan struct{}) {
	var bar *progressbar.ProgressBar
	var shown *userfile.Input
	for wait := patience; ; wait = redrawTime {
		select {
		case <-time.After(wait):
		case <-stopped:
			if bar != nil {
				_ = bar.Clear()
			}
			return
		}
		in := p.reading.Load()
		if bar == nil || in != shown {
			bar, shown = newBar(terminal, in), in
		}
		if in != nil {
			_ = bar.Set64(min(in.Taken(), bar.GetMax64()-1)) // A full bar is never drawn again.
		}
		_ = bar.RenderBlank()
	}
}

func newBar(terminal io.Writer, in *userfile.Input) *progressbar.ProgressBar {
	const unknown = -1
	label, size := "computing", int64(unknown)
	if in != nil {
		label = "reading " + in.Name
		if n, ok := in.Size(); ok {
			size = n + 1
		}
	}
	return progressbar.NewOptions64(size,
		progressbar.OptionSetWriter(terminal), progressbar.OptionSetDescription(label), progressbar.OptionSetWidth(20),
		progressbar.OptionUseANSICodes(true), progressbar.OptionSetSpinnerChangeInterval(0))
}
