package main

import (
	"bufio"
	"cmp"
	"io"
	"strconv"

	"github.com/gyre-dataflow/gyre/internal/record"
)

// A result says that a vertex gains or loses a value. A revision may undo the loss of a value at a time and
// also add its gain, so a difference can be 2.
type result[V any] struct {
	turn           uint64
	revision, time uint64
	diff           int64
	vertex         vertex
	value          V
}

// A printer holds results until they can be written.
type printer[V comparable] struct {
	out         *bufio.Writer
	format      format
	layout      layout
	appendValue func(format, []byte, V) []byte
	changes     bool // rows start with TIME and DIFF
	revises     bool // and before those with REVISION
	values      *record.Codec[V]
	held        sortedRows
	key, row    []byte // scratch
}

func newPrinter[V comparable](out io.Writer, a algorithm[V], o options) *printer[V] {
	fields := []string{"vertex", "value"}
	if o.changes {
		fields = []string{"time", "diff", "vertex", "value"}
	}
	revises := o.changes && o.revises
	if revises {
		fields = append([]string{"revision"}, fields...)
	}
	values, _ := record.For[V](record.Value) // The dataflow stores them.
	return &printer[V]{
		out: bufio.NewWriterSize(out, writeSize), format: o.outputFormat, layout: o.outputFormat.layout(fields...),
		appendValue: a.appendValue, changes: o.changes, revises: revises, values: values,
	}
}

// hold keeps a result's rows, in order of turn, time, vertex, difference and value.
func (p *printer[V]) hold(r *result[V]) {
	p.key = appendNumberKey(p.key[:0], 0, r.turn)
	if p.revises {
		p.key = appendNumberKey(p.key, 0, r.time)
	}
	if p.key = append(appendVertexKey(p.key, r.vertex), byte(sign(r.diff)+1)); p.revises {
		p.key = p.values.AppendOrdered(p.key, &r.value)
	}
	p.row = p.appendRow(p.row[:0], r)
	for range r.diff * sign(r.diff) {
		p.held.add(p.key, p.row)
	}
}

func sign(n int64) int64 { return int64(cmp.Compare(n, 0)) }

// printBefore writes and flushes the results of the turns before end, all of which must be held.
func (p *printer[V]) printBefore(end uint64) error {
	_, _ = p.out.WriteString(p.layout.heading) // The writer keeps its error for the next call.
	p.layout.heading = ""
	err := p.held.takeBefore(appendNumberKey(p.key[:0], 0, end), func(row []byte) error {
		_, err := p.out.Write(row)
		return err
	})
	return cmp.Or(err, p.out.Flush())
}

func (p *printer[V]) appendRow(row []byte, r *result[V]) []byte {
	before := p.layout.before
	if p.revises {
		row, before = strconv.AppendUint(append(row, before[0]...), r.revision, 10), before[1:]
	}
	if p.changes {
		row = strconv.AppendUint(append(row, before[0]...), r.time, 10)
		row = strconv.AppendInt(append(row, before[1]...), sign(r.diff), 10)
		before = before[2:]
	}
	row = appendName(p.format, append(row, before[0]...), r.vertex)
	row = p.appendValue(p.format, append(row, before[1]...), r.value)
	return append(row, p.layout.end...)
}
