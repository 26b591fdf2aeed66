package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/gyre-dataflow/gyre/graph/graphio"
)

// A loader turns the vertex list, GRAPH and then the updates into batches.
type loader struct {
	options
	console  console
	progress *progress

	mutual bool            // by the flag, or by the file's own word
	unseen map[vertex]bool // the sources that no row has named
	timed  bool            // GRAPH has a time column
	// waiting is GRAPH's timed rows that are not yet due, in order.
	waiting  []step
	calendar calendar
	late     *lateFile // nil unless updates may be too late
	doubts   []error   // warnings; some may be nil

	open *batch
	swap func(*batch) *batch
}

// load passes to swap all that comes before the end of the input, or before its first bad line.
func (l *loader) load(ctx context.Context, swap func(*batch) *batch) error {
	l.open, l.swap, l.unseen = new(batch), swap, map[vertex]bool{}
	l.calendar = calendar{timing: l.timing, emit: l.add}
	defer l.flush()
	l.open.declared = slices.Clone(l.sources)
	for _, source := range l.sources {
		l.unseen[source] = true
	}
	if err := l.read(ctx, l.vertices, l.loadVertices); err != nil {
		return err
	}
	if err := l.read(ctx, l.graph, l.loadGraph); err != nil {
		return err
	}
	if l.updates == "" && !l.timed {
		if l.window > 0 {
			l.doubts = append(l.doubts, fmt.Errorf("%s: no edge has a time, so --window has no effect; --columns can name a time column", inputName(l.graph)))
		}
		return l.absentSource()
	}
	if err := l.read(ctx, l.updates, l.loadUpdates); err != nil {
		return err
	}
	l.release(endOfTime)
	l.noteDoubt(l.absentSource)
	return nil
}

// absentSource names one that no row has, if there is any.
func (l *loader) absentSource() error {
	if i := slices.IndexFunc(l.sources, func(v vertex) bool { return l.unseen[v] }); i >= 0 {
		return fmt.Errorf("%s: the source %q is not in the graph", inputName(l.graph), l.sources[i])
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

func (l *loader) loadVertices(in *input) error {
	vertices := graphio.NewVertexReader(in, in.name)
	defer l.noteDoubt(vertices.Doubt)
	return each(vertices.Read, func(v vertex) error {
		l.declare(v)
		return nil
	})
}

func (l *loader) loadGraph(in *input) error {
	rows, err := graphio.NewReader(in, in.name, l.reading)
	if err != nil {
		return err
	}
	l.mutual, l.timed = l.undirected || rows.Symmetric(), rows.Timed()
	err = each(rows.Read, func(r graphio.Row) error {
		switch {
		case r.IsVertex:
			l.declare(r.Edge.Src)
		case l.timed && !l.changes && l.window == 0:
			l.add(step{diff: +1, link: l.linkOf(&r.Edge, r.Weight)})
		case l.timed:
			l.waiting = append(l.waiting, step{time: r.Time, link: l.linkOf(&r.Edge, r.Weight)})
		default:
			l.open.untimed = append(l.open.untimed, l.linkOf(&r.Edge, r.Weight))
			l.flushIfFull()
		}
		return nil
	})
	slices.SortFunc(l.waiting, func(a, b step) int { return cmp.Compare(a.time, b.time) })
	l.noteDoubt(rows.Doubt)
	return err
}

func (l *loader) loadUpdates(in *input) (err error) {
	in.beforeRead = l.flush // A pipe may now stay silent for a long time.
	if l.tooLate != "" {
		if l.late, err = openLateFile(in.ctx, l.tooLate, l.console); err != nil {
			return err
		}
		defer l.noteDoubt(l.late.warning)
		defer func() { err = cmp.Or(err, l.late.close()) }()
	}
	updates := graphio.NewUpdateReader(in, in.name)
	updates.Weights = l.reading.Weights
	defer l.noteDoubt(updates.Doubt)
	return each(updates.Read, func(u graphio.Update) error { return l.update(&u, updates) })
}

func (l *loader) update(u *graphio.Update, from *graphio.UpdateReader) error {
	switch greatest := l.calendar.greatest; {
	case u.Diff < 0 && l.window > 0:
		return from.Blame(errors.New("an edge cannot be removed under --window, where edges expire"))
	case l.calendar.allows(u.Time):
	case l.late != nil:
		return l.late.add(from.Text())
	default:
		return from.Blame(fmt.Errorf("time goes back from %d to %d; allow that with --lateness %d or more, or set such updates aside with --too-late FILE",
			greatest, u.Time, greatest-u.Time))
	}
	if l.release(u.Time); u.Diff == 0 {
		l.calendar.reach(u.Time)
	} else {
		l.calendar.change(u.Time, u.Diff, l.linkOf(&u.Edge, u.Weight))
	}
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

// release adds the waiting rows up to a time.
func (l *loader) release(upTo uint64) {
	for len(l.waiting) > 0 && l.waiting[0].time <= upTo {
		l.calendar.change(l.waiting[0].time, +1, l.waiting[0].link)
		if l.waiting = l.waiting[1:]; len(l.waiting) == 0 {
			l.waiting = nil
		}
	}
}

func (l *loader) see(v vertex) {
	if len(l.unseen) > 0 {
		delete(l.unseen, v)
	}
}

func (l *loader) declare(v vertex) {
	l.see(v)
	l.open.declared = append(l.open.declared, v)
	l.flushIfFull()
}

func (l *loader) add(s step) {
	if !l.changes {
		s.revision, s.time = 0, 0 // Only the last answer is wanted, so those before need not be computed.
	}
	l.open.steps = append(l.open.steps, s)
	l.flushIfFull()
}

func (l *loader) flushIfFull() {
	if l.open.len() >= batchSize {
		l.flush()
	}
}

func (l *loader) flush() {
	if l.late != nil {
		_ = l.late.buffer.Flush() // The writer keeps its error for the next call.
	}
	if l.open.len() > 0 {
		l.open = l.swap(l.open)
	}
}
