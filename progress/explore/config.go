package explore

import (
	"errors"
	"fmt"

	"github.com/gyre-dataflow/gyre/progress"
)

// Config is a dataflow, its workers, and a bound on what they do.
type Config[T progress.Timestamp[T], S progress.Summary[T]] struct {
	Graph *progress.Graph[T, S]
	// Names, if not nil, names the locations in counterexamples.
	Names   []string
	Workers int
	// Initial is the capabilities with which each worker starts.
	Initial []progress.Pointstamp[T]
	// Later, if not nil, returns the later times for which the holder of a pointstamp may take a
	// capability at the same location, as an input does when it advances.
	Later func(progress.Pointstamp[T]) []T
	// Operations is how many messages and new capabilities all workers together may create.
	// Drops, publications and deliveries are not limited.
	Operations int
	// MaxStates is the most states that [Explore] may visit, at about 150 bytes each; 0 means ten million.
	MaxStates int
}

// NewView returns the view with which each worker starts.
func (c Config[T, S]) NewView() (*progress.View[T, S], error) {
	var initial []progress.Change[T]
	for _, p := range c.Initial {
		initial = append(initial, change(p, +1))
	}
	return progress.NewView(c.Graph, c.Workers, initial)
}

func (c Config[T, S]) check() error {
	switch {
	case c.Graph == nil:
		return errors.New("explore: there is no graph")
	case c.Workers < 1 || c.Operations < 0 || c.MaxStates < 0:
		return fmt.Errorf("explore: cannot try %d workers, %d operations and %d states", c.Workers, c.Operations, c.MaxStates)
	case c.Names != nil && len(c.Names) != c.Graph.Len():
		return fmt.Errorf("explore: there are %d names for %d locations", len(c.Names), c.Graph.Len())
	case len(c.Initial) == 0:
		return errors.New("explore: the workers start with no capability, so nothing can happen")
	}
	for _, p := range c.Initial {
		if p.Location < 0 || int(p.Location) >= c.Graph.Len() {
			return fmt.Errorf("explore: an initial capability is at location %d, which the graph lacks", p.Location)
		}
	}
	return nil
}

// gain is a pointstamp that the holder of another may create.
type gain[T progress.Timestamp[T]] struct {
	progress.Pointstamp[T]
	isMessage bool // it may go to any worker
}

// gains returns what the holder of p may create. It panics if Later goes back in time.
func (c Config[T, S]) gains(p progress.Pointstamp[T]) (gains []gain[T]) {
	for to, summary := range c.Graph.Edges(p.Location) {
		if time, ok := summary.Apply(p.Time); ok {
			gains = append(gains, gain[T]{progress.Pointstamp[T]{Location: to, Time: time}, true})
		}
	}
	if c.Later == nil {
		return gains
	}
	for _, time := range c.Later(p) {
		if !p.Time.LessEqual(time) {
			panic(fmt.Sprintf("explore: Later returned %v for %v", time, p.Time))
		}
		gains = append(gains, gain[T]{Pointstamp: progress.Pointstamp[T]{Location: p.Location, Time: time}})
	}
	return gains
}

func (c Config[T, S]) name(at progress.Location) string {
	if c.Names == nil {
		return fmt.Sprint("location ", at)
	}
	return c.Names[at]
}

func (c Config[T, S]) describe(p progress.Pointstamp[T]) string {
	return fmt.Sprintf("%v at %s", p.Time, c.name(p.Location))
}

func (c Config[T, S]) nodeName(index int) string {
	if index < c.Workers {
		return fmt.Sprint("worker ", index)
	}
	return fmt.Sprint("node ", index)
}

func change[T progress.Timestamp[T]](p progress.Pointstamp[T], delta int64) progress.Change[T] {
	return progress.Change[T]{Location: p.Location, Time: p.Time, Diff: delta}
}
