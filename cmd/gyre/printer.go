package main

import (
	"io"
	"iter"
	"slices"
	"strconv"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/eventtime"
	"github.com/gyre-dataflow/gyre/internal/tabular"
	"github.com/gyre-dataflow/gyre/internal/textsink"
	"github.com/gyre-dataflow/gyre/internal/userfile"
)

// A result is a line of output. Under --changes it says that a vertex gains or loses a value, at a time and in a revision that count steps.
type result[V any] struct {
	revision, time, diff int64
	row[V]
}

// columns are those that a value takes.
type columns[V any] struct {
	titles []string
	// append is given what stands before each.
	append func(f format, line []byte, before []string, value V) []byte
}

func oneColumn[V any](appendValue func(format, []byte, V) []byte) columns[V] {
	return columns[V]{[]string{"value"}, func(f format, line []byte, before []string, value V) []byte {
		return appendValue(f, append(line, before[0]...), value)
	}}
}

// A printer turns results into lines.
type printer[V any] struct {
	*job
	columns columns[V]
	layout  tabular.Layout
	heading []byte
}

func newPrinter[V any](j *job, c columns[V]) *printer[V] {
	titles := append([]string{"vertex"}, c.titles...)
	if j.changes {
		titles = append([]string{"time", "diff"}, titles...)
	}
	if j.changes && j.revises {
		titles = append([]string{"revision"}, titles...)
	}
	p := &printer[V]{job: j, columns: c, layout: j.outputFormat.Layout(titles...)}
	if !userfile.IsTopic(j.output) {
		p.heading = []byte(p.layout.Heading)
	}
	return p
}

func (p *printer[V]) print(out io.Writer, results iter.Seq[result[V]]) error {
	return textsink.Print(out, results, p.workers, p.appendLine)
}

func (p *printer[V]) appendLine(line []byte, r *result[V]) []byte {
	before := p.layout.Before
	if p.changes && p.revises {
		line, before = p.appendTime(append(line, before[0]...), r.revision), before[1:]
	}
	if p.changes {
		line = p.appendTime(append(line, before[0]...), r.time)
		line, before = strconv.AppendInt(append(line, before[1]...), r.diff, 10), before[2:]
	}
	line = appendName(p.outputFormat, append(line, before[0]...), r.Key)
	return append(p.columns.append(p.outputFormat, line, before[1:], r.Val), p.layout.End...)
}

// appendTime allows for one that has been rounded up beyond the greatest int64.
func (p *printer[V]) appendTime(line []byte, steps int64) []byte {
	if steps < 0 {
		return strconv.AppendInt(line, steps*p.step, 10)
	}
	return strconv.AppendUint(line, uint64(steps)*uint64(p.step), 10)
}

// inPrintedOrder takes changes in order of record, and puts a vertex's losses before its gains. A revision may undo the loss of a value at a time and
// also add its gain, and that is two results.
func inPrintedOrder[V any](changes iter.Seq[differential.Update[eventtime.Revised[row[V]]]]) iter.Seq[result[V]] {
	return func(yield func(result[V]) bool) {
		var gains []result[V]
		var epoch uint64
		flush := func() bool {
			defer func() { gains = gains[:0] }()
			return !slices.ContainsFunc(gains, func(r result[V]) bool { return !yield(r) })
		}
		for u := range changes {
			r := result[V]{u.Record.Revision, u.Record.Time, max(-1, min(u.Diff, 1)), u.Record.Record}
			if len(gains) > 0 && (u.Time.Epoch() != epoch || gains[0].revision != r.revision || gains[0].time != r.time || gains[0].Key != r.Key) && !flush() {
				return
			}
			epoch = u.Time.Epoch()
			for range u.Diff * r.diff {
				if r.diff > 0 {
					gains = append(gains, r)
				} else if !yield(r) {
					return
				}
			}
		}
		flush()
	}
}
