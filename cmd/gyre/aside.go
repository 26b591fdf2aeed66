package main

import (
	"fmt"
	"io"
	"iter"
	"time"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/durable"
	"github.com/gyre-dataflow/gyre/internal/graphfeed"
	"github.com/gyre-dataflow/gyre/internal/textsink"
)

func (j *job) asideSink() durable.Sink[graphfeed.Aside] {
	var printed graphfeed.Tally
	sink := &textsink.Sink[graphfeed.Aside]{Streams: j.console.streams(), Continued: j.feed.ContinuedAsides, Committed: func() { j.written.Store(new(printed)) }}
	for _, path := range j.asides() {
		sink.Targets = append(sink.Targets, textsink.Target{Path: path})
	}
	sink.Print = func(out []io.Writer, asides iter.Seq[differential.Update[graphfeed.Aside]]) error {
		for u := range asides {
			if _, err := fmt.Fprintln(out[u.Record.Reason], u.Record.Text); err != nil {
				return err
			}
			printed[u.Record.Reason] = u.Record.Number
		}
		return nil
	}
	return sink
}

// writtenAside returns how many rows each file has, or 0 if this run has added none.
func (j *job) writtenAside() (t graphfeed.Tally) {
	if written := j.written.Load(); written != nil {
		t = *written
	}
	return t
}

// reportAsides tells of the rows that are set aside while a stream runs, at first soon and then seldom, until stop is called.
func (j *job) reportAsides() (stop func()) {
	const soon, seldom = time.Second, 30 * time.Second
	stopping, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		var told graphfeed.Tally
		for wait := soon; ; {
			select {
			case <-stopping:
				return
			case <-time.After(wait):
			}
			wait = soon
			if written := j.writtenAside(); written != told {
				j.progress.stop()
				j.console.warn(j.feed.AsideWarnings(written))
				told, wait = written, seldom
			}
		}
	}()
	return func() {
		close(stopping)
		<-stopped
	}
}
