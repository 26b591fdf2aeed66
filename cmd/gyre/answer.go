package main

import (
	"io"
	"iter"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/durable"
	"github.com/gyre-dataflow/gyre/eventtime"
	"github.com/gyre-dataflow/gyre/internal/graphfeed"
	"github.com/gyre-dataflow/gyre/internal/named"
	"github.com/gyre-dataflow/gyre/internal/textsink"
)

// A row gives a vertex a value.
type row[V any] = differential.Pair[vertex, V]

// typedAnswer is an [answer] whose rows have values of type P, and whose headline goes by values of type V.
type typedAnswer[P, V comparable] struct {
	// solve returns the rows that are to be printed, and a function that gives the whole answer. That is nil if the rows are the whole answer.
	solve   func(*options, *named.Graph) (printed *named.Answer[P], whole func() *named.Answer[V])
	columns columns[P]
	summary summary[V]

	// last has the rows at the last time. Summed has what the headline needs, unless last will do.
	last   *differential.View[row[P]]
	summed *differential.View[row[V]]
}

func (a *typedAnswer[P, V]) build(j *job, input *graphfeed.Graph, g *named.Graph) {
	printed, whole := a.solve(j.options, g)
	if j.changes {
		durable.Write(graphfeed.Revisions(input, printed), a.sink(j))
	} else {
		a.last.Show(printed)
	}
	if whole != nil && j.summarises() {
		a.summed.Show(graphfeed.Last(input, differential.Map(whole(), a.summary.relevant)))
	}
}

func (a *typedAnswer[P, V]) sink(j *job) durable.Sink[eventtime.Revised[row[P]]] {
	p := newPrinter(j, a.columns)
	return &textsink.Sink[eventtime.Revised[row[P]]]{
		Streams: j.console.streams(), Targets: []textsink.Target{{Path: j.output, Heading: p.heading}}, Continued: j.feed.ContinuedResults,
		Print: func(out []io.Writer, changes iter.Seq[differential.Update[eventtime.Revised[row[P]]]]) error {
			j.progress.stop() // They may share a terminal.
			return p.print(out[0], inPrintedOrder(changes))
		},
	}
}

func (a *typedAnswer[P, V]) printLast(j *job, out io.Writer) error {
	j.progress.stop()
	p := newPrinter(j, a.columns)
	if _, err := out.Write(p.heading); err != nil {
		return err
	}
	sum, _ := any(a.summary.add).(func(row[P], int64))
	if j.quiet || a.summed.Now() != nil {
		sum = nil
	}
	return p.print(out, func(yield func(result[P]) bool) {
		for r := range a.last.All() {
			if sum != nil {
				sum(r, 1)
			}
			if !yield(result[P]{row: r}) {
				return
			}
		}
	})
}

func (a *typedAnswer[P, V]) headline() string {
	for r, n := range a.summed.Now().Counts() {
		a.summary.add(r, n)
	}
	return a.summary.headline()
}

func newAnswer[P, V comparable](c columns[P], s summary[V], solve func(*options, *named.Graph) (*named.Answer[P], func() *named.Answer[V])) answer {
	return &typedAnswer[P, V]{solve: solve, columns: c, summary: s, last: differential.NewView[row[P]]("answer"), summed: differential.NewView[row[V]]("summary")}
}
