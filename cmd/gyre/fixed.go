package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/gyre-dataflow/gyre/graph/graphio"
)

// This file is the loader's work on the inputs that never change: the vertex list and GRAPH.

func (l *loader) loadFixed(ctx context.Context) (err error) {
	was := l.position
	if l.saved && was.released == was.scheduled {
		return cmp.Or(l.checkFile(ctx, l.vertices, was.verticesSum), l.checkFile(ctx, l.graph, was.graphSum))
	}
	l.position = position{loaded: true, unseen: l.distinctSources()}
	l.open.declared = slices.Clone(l.sources)
	if l.verticesSum, err = l.readWhole(ctx, l.vertices, l.loadVertices); err != nil {
		return err
	}
	if l.graphSum, err = l.readWhole(ctx, l.graph, l.loadGraph); err != nil || !was.loaded {
		return err
	}
	if err := cmp.Or(requireSame(inputName(l.vertices), l.verticesSum, was.verticesSum), requireSame(inputName(l.graph), l.graphSum, was.graphSum)); err != nil {
		return err
	}
	l.position, l.waiting = was, l.waiting[was.released:]
	return nil
}

// checkFile lets one that is no longer needed be missing.
func (l *loader) checkFile(ctx context.Context, path string, was uint64) error {
	if !isRegular(path) {
		if path != "" {
			l.doubts = append(l.doubts, fmt.Errorf("%s was not read: %s has what an earlier run loaded", inputName(path), l.state))
		}
		return nil
	}
	sum, err := l.readWhole(ctx, path, func(*input) error { return nil })
	return cmp.Or(err, requireSame(path, sum, was))
}

// readWhole is like read, and under --state returns the file's hash.
func (l *loader) readWhole(ctx context.Context, path string, load func(*input) error) (sum uint64, err error) {
	if l.state == "" {
		return 0, l.read(ctx, path, load)
	}
	err = l.read(ctx, path, func(in *input) error {
		in.hash = xxh3.New()
		if err := load(in); err != nil {
			return err
		}
		_, err := io.Copy(io.Discard, in)
		sum = in.hash.Sum64()
		return fileError(in.name, err)
	})
	return sum, err
}

func (l *loader) loadVertices(in *input) error {
	vertices := graphio.NewVertexReader(in, in.name)
	defer l.noteDoubt(vertices.Doubt)
	return each(vertices.Read, func(v vertex) error {
		l.declare(v)
		return l.flushIfFull()
	})
}

func (l *loader) loadGraph(in *input) error {
	rows, err := graphio.NewReader(in, in.name, l.reading.Options)
	if err != nil {
		return err
	}
	l.mutual, l.timed = l.undirected || rows.Symmetric(), rows.Timed()
	err = each(rows.Read, func(r graphio.Row) error {
		switch {
		case r.IsVertex:
			l.declare(r.Edge.Src)
		case l.timed && !l.changes && l.window == 0:
			l.open.timed = append(l.open.timed, l.linkOf(&r.Edge, r.Weight))
		case l.timed:
			l.waiting = append(l.waiting, change{uint64(r.Time), +1, l.linkOf(&r.Edge, r.Weight)})
		default:
			l.open.untimed = append(l.open.untimed, l.linkOf(&r.Edge, r.Weight))
		}
		return l.flushIfFull()
	})
	// The order is total, since a position counts the rows that have been released.
	slices.SortFunc(l.waiting, func(a, b change) int {
		if a.time != b.time {
			return cmp.Compare(a.time, b.time)
		}
		return a.link.compare(b.link)
	})
	l.scheduled = int64(len(l.waiting))
	l.noteDoubt(rows.Doubt)
	return err
}

func (l *loader) declare(v vertex) {
	l.see(v)
	l.open.declared = append(l.open.declared, v)
}
