package timely

import (
	"errors"
	"fmt"

	"github.com/gyre-dataflow/gyre/internal/checkpoint/state"
	"github.com/gyre-dataflow/gyre/internal/fault"
	"github.com/gyre-dataflow/gyre/internal/record"
	"github.com/gyre-dataflow/gyre/progress"
)

// Scope is a region of a dataflow whose times have the same coordinates: the top
// level, or a nested scope, which adds a counter for its loops.
type Scope struct {
	dataflow *Dataflow
	parent   *Scope
	// The title is the name as it was given.
	name, title string
	depth       int
	coordinates int
	// loops says that a feedback edge advances the last coordinate.
	loops bool
}

// Nest returns a new scope inside s. Scopes nest six deep, less one for each
// time domain of the dataflow.
func (s *Scope) Nest(name string) *Scope {
	if s.coordinates == progress.MaxCoordinates {
		fault.Raise(fmt.Errorf("scope %q is nested too deeply: a time has at most %d coordinates", name, progress.MaxCoordinates))
	}
	return &Scope{
		dataflow: s.dataflow, parent: s, name: fmt.Sprintf("scope %q", name), title: name,
		depth: s.depth + 1, coordinates: s.coordinates + 1,
	}
}

// Parent returns the enclosing scope, or nil at the top level.
func (s *Scope) Parent() *Scope { return s.parent }

// Worker returns the worker that is building the scope.
func (s *Scope) Worker() *Worker { return s.dataflow.worker }

// Dataflow returns the dataflow of which the scope is a part.
func (s *Scope) Dataflow() *Dataflow { return s.dataflow }

// Coordinates returns how many coordinates of a [Time] the scope uses.
func (s *Scope) Coordinates() int { return s.coordinates }

// HasClock is an engine hook. It reports whether the second coordinate of the scope's times is a time of its own, and not a count of iterations.
// That is known once the dataflow is built.
func (s *Scope) HasClock() bool {
	for s.parent != nil && s.coordinates > 2 {
		s = s.parent
	}
	return s.coordinates > 2 || s.coordinates == 2 && !s.loops
}

// Built reports whether the dataflow has been built, so that operators may send.
func (s *Scope) Built() bool { return !s.dataflow.building() }

// String describes the scope for messages.
func (s *Scope) String() string { return s.name }

// RequireWithin fails the run unless s is nested, at any depth, in outer.
func (s *Scope) RequireWithin(outer *Scope) {
	for ancestor := s.parent; ancestor != outer; ancestor = ancestor.parent {
		if ancestor == nil {
			newFused(s, "Enter").Fail(fmt.Errorf("mixed scopes: %v is not nested in %v", s, outer))
		}
	}
}

// Enter brings the stream into a scope nested, at any depth, in its own. Its
// records arrive there at iteration 0. It costs nothing for each record.
func (s *Stream[T]) Enter(inner *Scope) *Stream[T] { return &Stream[T]{core: s.core.enter(inner)} }

func (s *stream) enter(inner *Scope) *stream {
	inner.RequireWithin(s.scope)
	if inner.parent != s.scope {
		s = s.enter(inner.parent)
	}
	out := newStream(inner, newFused(inner, "Enter"), s.record)
	out.point.operator.node.Role = state.Plumbing
	s.scope.track(&out.point)
	s.feed(&out.point, out.push)
	return out
}

// Leave brings the stream out to the enclosing scope, where the records of all
// iterations have one time. It costs nothing for each record.
func (s *Stream[T]) Leave() *Stream[T] { return &Stream[T]{core: s.core.leave()} }

func (s *stream) leave() *stream {
	op, outer := newFused(s.scope, "Leave"), s.scope.parent
	if outer == nil {
		op.Fail(errors.New("the stream is already at the top level"))
	}
	out := newStream(outer, op, s.record)
	outer.track(&out.point)
	s.retime(out, progress.Truncate(outer.coordinates))
	return out
}

// retime feeds s into out, moving each message's times along a path.
func (s *stream) retime(out *stream, path progress.Path) {
	s.point.connect(&out.point, path)
	var moved Frontier
	s.addConsumer(out.point.operator, func(stamp Stamp, data record.Rows) {
		moved = moved[:0]
		for _, t := range stamp {
			next, ok := path.Apply(t)
			if !ok {
				out.point.operator.Fail(fmt.Errorf("time %v cannot advance any further", t))
			}
			moved.Insert(next)
		}
		out.push(Stamp(moved), data)
	})
}
