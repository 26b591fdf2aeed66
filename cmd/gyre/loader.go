package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync/atomic"

	"github.com/gyre-dataflow/gyre/graph/graphio"
)

// A loader turns the vertex list, GRAPH and then the updates into batches.
type loader struct {
	options
	console  console
	progress *progress
	// position starts where earlier runs ended, and saved says that a checkpoint of theirs has GRAPH.
	position
	saved bool
	// irrevocable says that the last revision is to be closed for good.
	irrevocable bool

	// waiting is GRAPH's timed rows that are not yet due, in order.
	waiting []change
	// These are nil unless such updates may be set aside.
	lateFile, deadLetterFile *asideFile
	doubts                   []error // warnings; some may be nil

	// refused counts those that this run found too late, for the dashboard.
	refused atomic.Int64

	// passed says that a topic's offsets have moved since the last batch, though perhaps over no update.
	passed bool

	open *batch
	swap func(*batch) *batch
	// failure is why no more batches may be passed on.
	failure error
}

// load passes to swap all that comes before the end of the input, or before its first bad line.
func (l *loader) load(ctx context.Context, swap func(*batch) *batch) error {
	l.open, l.swap = new(batch), swap
	defer l.flush()
	if err := l.loadFixed(ctx); err != nil {
		return err
	}
	if l.updates == "" && !l.timed && l.rows == 0 {
		if l.window > 0 {
			l.doubts = append(l.doubts, fmt.Errorf("%s: no edge has a time, so --window has no effect; --columns can name a time column", inputName(l.graph)))
		}
		if err := l.absentSource(); err != nil {
			return err
		}
	}
	l.end(theGraph)
	if err := l.loadUpdates(ctx); err != nil {
		return err
	}
	if l.updates == "" || l.irrevocable {
		l.release(endOfTime)
	}
	l.closed = l.irrevocable
	l.end(theInput)
	l.release(endOfTime)
	l.noteDoubt(l.absentSource)
	return nil
}

// absentSource names one that no row has, if there is any.
func (l *loader) absentSource() error {
	if len(l.unseen) > 0 {
		return fmt.Errorf("%s: the source %q is not in the graph", inputName(l.graph), l.unseen[0])
	}
	return nil
}

// read gives a file to load, unless its path is empty.
func (l *loader) read(ctx context.Context, path string, load func(*input) error) error {
	if path == "" {
		return nil
	}
	in, err := openInput(ctx, path, l.console)
	if err != nil {
		return err
	}
	defer in.close()
	defer l.progress.follow(in)()
	return load(in)
}

func (l *loader) loadUpdates(ctx context.Context) (err error) {
	defer func() {
		l.flush()
		l.doubts = append(l.doubts, l.lateFile.warning(), l.deadLetterFile.warning())
		err = cmp.Or(l.lateFile.close(err == nil), l.deadLetterFile.close(err == nil), l.failure, err)
	}()
	switch {
	case l.updates == "" && l.rows > 0:
		return fmt.Errorf("%s: earlier runs read %s, and this one has no --updates", l.state, count(l.rows, "update", "updates"))
	case isTopic(l.updates):
		return l.loadTopic(ctx)
	}
	return l.read(ctx, l.updates, l.loadRows)
}

func (l *loader) loadRows(in *input) error {
	updates := l.reading.updateReader(in, in.name)
	defer l.noteDoubt(updates.Doubt)
	if err := l.skipRead(updates, in); err != nil {
		return err
	}
	if err := l.openAsides(in.ctx); err != nil {
		return err
	}
	in.beforeRead = l.flush // A pipe may now stay silent for a long time.
	return each(updates.Read, func(u graphio.Update) error {
		if updates.Unfinished() && !l.irrevocable { // Its writer may not be done with it, so no checkpoint may count it.
			l.end(theInput)
		}
		if err := l.update(&u, updates.Text(), updates.Blame); err != nil {
			return err
		}
		if l.state != "" {
			l.sum = hashWith(l.sum, &u, updates.Text())
		}
		return l.flushIfFull()
	})
}

func (l *loader) openAsides(ctx context.Context) (err error) {
	if l.lateFile, err = l.openAside(ctx, l.tooLate, "too late", &l.late); err == nil {
		l.deadLetterFile, err = l.openAside(ctx, l.deadLetters, "unreadable", &l.unreadable)
	}
	return err
}

// update adds one to the open batch, or sets it aside. The caller then completes the position.
func (l *loader) update(u *graphio.Update, text []byte, blame func(error) error) error {
	switch {
	case u.Diff < 0 && l.window > 0:
		return blame(errors.New("an edge cannot be removed under --window, where edges expire"))
	case uint64(u.Time)+l.lateness >= l.greatest:
		c := change{time: uint64(u.Time), diff: u.Diff}
		if l.release(uint64(u.Time)); u.Diff != 0 {
			c.link = l.linkOf(&u.Edge, u.Weight)
		}
		l.add(c)
	case l.lateFile == nil && l.state != "":
		return blame(fmt.Errorf("time goes back from %d to %d; set such updates aside with --too-late FILE, or start again with another --state and --lateness %d or more",
			l.greatest, uint64(u.Time), l.greatest-uint64(u.Time)))
	case l.lateFile == nil:
		return blame(fmt.Errorf("time goes back from %d to %d; allow that with --lateness %d or more, or set such updates aside with --too-late FILE",
			l.greatest, uint64(u.Time), l.greatest-uint64(u.Time)))
	default:
		l.refused.Add(1)
		if err := l.lateFile.add(text); err != nil {
			return err
		}
	}
	l.rows, l.closed = l.rows+1, false
	return nil
}

func (l *loader) noteDoubt(doubt func() error) { l.doubts = append(l.doubts, doubt()) }

// each calls use for all that read returns before io.EOF.
func each[T any](read func() (T, error), use func(T) error) error {
	for {
		value, err := read()
		if err == nil {
			err = use(value)
		} else if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
	}
}

func (l *loader) linkOf(e *edge, weight float64) link {
	l.see(e.Src)
	l.see(e.Dst)
	if !l.reading.Weights {
		weight = 0
	}
	if l.mutual && e.Src.Compare(e.Dst) > 0 {
		return link{true, e.Dst, e.Src, weight}
	}
	return link{l.mutual, e.Src, e.Dst, weight}
}

func (l *loader) see(v vertex) {
	if len(l.unseen) == 0 {
		return
	}
	if i, found := slices.BinarySearchFunc(l.unseen, v, vertex.Compare); found {
		l.unseen = slices.Delete(l.unseen, i, i+1)
	}
}

// release adds the waiting rows up to a time.
func (l *loader) release(upTo uint64) {
	for len(l.waiting) > 0 && l.waiting[0].time <= upTo {
		l.add(l.waiting[0])
		if l.waiting, l.released, l.closed = l.waiting[1:], l.released+1, false; len(l.waiting) == 0 {
			l.waiting = nil
		}
		_ = l.flushIfFull() // The loader keeps its failure.
	}
}

func (l *loader) add(c change) {
	l.open.changes, l.greatest = append(l.open.changes, c), max(l.greatest, c.time)
}

func (l *loader) flushIfFull() error {
	if l.open.len() >= batchSize {
		l.flush()
	}
	return l.failure
}

func (l *loader) end(s section) {
	l.open.ends = s
	l.flush()
}

// flush passes on no batch whose position would count rows that were set aside and not written.
func (l *loader) flush() {
	if l.failure == nil {
		l.failure = cmp.Or(l.lateFile.flush(), l.deadLetterFile.flush())
	}
	if l.failure != nil || l.open.len() == 0 && l.open.ends == nothing && !l.passed {
		return
	}
	l.passed = false
	if l.state != "" {
		l.open.after = l.clone()
	}
	l.open = l.swap(l.open)
}
