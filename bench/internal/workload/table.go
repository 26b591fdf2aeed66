package workload

import (
	"context"
	"errors"
	"os"
	"runtime/debug"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/timely"
)

// inFolder gives a program a temporary one.
func inFolder(run func(t *trial, dir string) (Checksums, error)) program {
	return func(t *trial) (Checksums, error) {
		dir, err := os.MkdirTemp("", "gyre-state-")
		if err != nil {
			return Checksums{}, err
		}
		sums, err := run(t, dir)
		return sums, errors.Join(err, os.RemoveAll(dir))
	}
}

// A tableJob is a dataflow from a table of edges to a view.
type tableJob[T any] struct {
	build  func(*collection[edge], Size) *collection[T]
	record func(T) uint64
}

// A writer commits a trial's input.
type writer struct {
	*trial
	flow  *differential.Flow
	edges *differential.Table[edge]
}

var errKilled = errors.New("killed")

// run kills the job when program returns, and so takes no last checkpoint, unless it is told to suspend it.
func (j tableJob[T]) run(t *trial, config timely.Config, suspend bool, program func(writer) error) (sums Checksums, err error) {
	defer debug.FreeOSMemory() // The next run starts as cold as this one did.
	edges, view := differential.NewTable[edge]("edges"), differential.NewView[T]("answer")
	build := func(s *timely.Scope) { view.Show(j.build(edges.In(s), t.Size)) }
	err = differential.Run(context.Background(), config, build, func(flow *differential.Flow) error {
		if err := program(writer{t, flow, edges}); err != nil {
			return err
		}
		for record, count := range view.Now().Counts() {
			sums.add(j.record(record), 0, count)
		}
		if suspend {
			return nil
		}
		return errKilled
	})
	if errors.Is(err, errKilled) {
		err = nil
	}
	return sums, err
}

func (w writer) load(graph []edge) error {
	tx := w.flow.Begin()
	for _, e := range graph {
		w.edges.Insert(tx, e)
	}
	return tx.Commit(w.flow.Context())
}

// swap submits some rounds, and waits for the last.
func (w writer) swap(first, end int) (err error) {
	var epoch uint64
	for round := first; round < end && err == nil; round++ {
		tx := w.flow.Begin()
		for k := round * w.SwapsPerRound; k < (round+1)*w.SwapsPerRound; k++ {
			w.edges.Remove(tx, w.input[k])
			w.edges.Insert(tx, w.input[w.Edges+k])
		}
		epoch, err = tx.Submit(w.flow.Context())
	}
	return errors.Join(err, w.flow.Await(w.flow.Context(), epoch))
}
