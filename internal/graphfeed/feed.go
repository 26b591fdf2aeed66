// Package graphfeed brings a graph and its updates into a dataflow, from the files or the topic that the command is given.
//
// The list of vertices and GRAPH's untimed rows are epoch 0. They are not logged: until there is a checkpoint they are read again, and must have
// the same hashes. The updates, with GRAPH's timed rows among them, are an [eventtime.Sequence], which does all that concerns time.
package graphfeed

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/graph/graphio"
	"github.com/gyre-dataflow/gyre/internal/named"
	"github.com/gyre-dataflow/gyre/internal/plural"
	"github.com/gyre-dataflow/gyre/internal/userfile"
)

// Config says what to read, and how. A path is empty if there is no such file.
type Config struct {
	Streams                  userfile.Streams
	Graph, Vertices, Updates string
	Reading                  graphio.Options
	Undirected               bool
	// Sources are in order, and have no repeats.
	Sources []graphio.Vertex
	// Window is 0 if edges never expire.
	Window, Step, Lateness int64
	// Changes says that the answer is wanted at every time, and not only at the last.
	Changes bool
	// State is the folder of a durable run. Irrevocable says that its changes cannot be taken back, and WholeLines that it must leave a line with no end.
	State                   string
	Irrevocable, WholeLines bool
	// Asides has the names of the files to which rows may be set aside, by [Reason].
	Asides [reasons]string
	// Follow, unless nil, is told of each input as it is opened. Its result is called when that has been read.
	Follow func(*userfile.Input) (done func())
}

// Reason is why a row was set aside.
type Reason uint8

// An update is too late, a topic's record cannot be read, or a file's row cannot.
const (
	TooLate Reason = iota
	DeadLetter
	BadRow
	reasons
)

// Aside is a row that has been set aside, as its file is to have it. Those of one reason are numbered in order.
type Aside struct {
	Reason Reason
	Number int64
	Text   string
}

// Tally counts the rows that have been set aside, by their reason.
type Tally [reasons]int64

// Feed is the input of one run. Every process has one, but only the first's reads anything.
type Feed struct {
	Config
	first bool

	// blocks has what epoch 0 is to get, and is closed once that is known to be right. Spare has the blocks that are not in use.
	blocks, spare chan *block
	heritage      heritage

	// settled is closed when all that no later run could read differently has been taken. Once unsettled is set, the rest may be.
	settled   chan struct{}
	unsettled atomic.Bool
	wake      func()

	// rows counts the updates that the job has read, in all its runs.
	rows atomic.Int64

	mu       sync.Mutex
	warnings []error
	// Once the input has ended, absent is a source that no row has named, and aside counts the rows that the job has set aside.
	absent error
	aside  Tally
}

// New returns a feed for a process, which has some workers.
func New(config Config, first bool, workers int) *Feed {
	f := &Feed{Config: config, first: first, blocks: make(chan *block), spare: make(chan *block, 2*workers+1), settled: make(chan struct{})}
	for range cap(f.spare) {
		f.spare <- new(block)
	}
	return f
}

// Drive is the program for [differential.Run]. It returns when the input has been taken but for its end, which then follows.
//
// Under --state, lines that are appended could change what that end means: they may add to the last revision, complete a line that had no end,
// or come before GRAPH's rows that are later than all updates. So the run is detached there, and what follows is provisional.
func (f *Feed) Drive(flow *differential.Flow) error {
	ctx := flow.Context()
	select {
	case <-f.settled:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	if err := flow.Detach(ctx); err != nil {
		return err
	}
	f.unsettled.Store(true)
	f.wake()
	return nil
}

// Rows returns how many updates the job has read so far.
func (f *Feed) Rows() int64 { return f.rows.Load() }

// AsideWarnings returns one for each file that has rows, joined.
func (c *Config) AsideWarnings(t Tally) error {
	var warnings []error
	wordings := [reasons][2]string{
		TooLate:    {"update was too late", "updates were too late"},
		DeadLetter: {"update was unreadable", "updates were unreadable"},
		BadRow:     {"row was unreadable", "rows were unreadable"},
	}
	for reason, name := range c.Asides {
		if n := t[reason]; n > 0 && name != "" {
			warnings = append(warnings, fmt.Errorf("%s, and written to %s", plural.Count(n, wordings[reason][0], wordings[reason][1]), name))
		}
	}
	return errors.Join(warnings...)
}

// Warnings returns all of them, once the run has ended well.
func (f *Feed) Warnings() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	return errors.Join(errors.Join(f.warnings...), f.AsideWarnings(f.aside), f.absent)
}

// warn ignores nil.
func (f *Feed) warn(warning error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.warnings = append(f.warnings, warning)
}

// read gives a file to use, unless its path is empty.
func (f *Feed) read(ctx context.Context, path string, use func(*userfile.Input) error) error {
	if path == "" {
		return nil
	}
	in, err := f.Streams.Open(ctx, path)
	if err != nil {
		return err
	}
	defer in.Close()
	if f.Follow != nil {
		defer f.Follow(in)()
	}
	return use(in)
}

// linkOf returns an edge as the algorithms know it.
func (f *Feed) linkOf(e *graphio.Edge, weight float64, mutual bool) named.Link {
	if !f.Reading.Weights {
		weight = 0
	}
	if mutual && e.Src.Compare(e.Dst) > 0 {
		return named.Link{Mutual: true, Src: e.Dst, Dst: e.Src, Weight: weight}
	}
	return named.Link{Mutual: mutual, Src: e.Src, Dst: e.Dst, Weight: weight}
}
