package iterate

import (
	"errors"
	"fmt"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/internal/fault"
	"github.com/gyre-dataflow/gyre/internal/rel"
	"github.com/gyre-dataflow/gyre/timely"
)

// Variable is a collection that is defined in terms of itself, or of other variables of its scope.
type Variable[T any] struct {
	feedback *differential.Feedback[T]
	initial  *differential.Collection[T] // nil if empty
	current  *differential.Collection[T]
	// With bounded set, the variable may take changes from only the first bound iterations.
	bound                uint64
	bounded, strict, set bool
}

// NewVariable returns a variable of a nested scope that is empty in the first iteration.
func NewVariable[T any](loop *timely.Scope) *Variable[T] {
	feedback := differential.NewFeedback[T](loop)
	return &Variable[T]{feedback: feedback, current: feedback.Collection()}
}

// NewVariableFrom returns a variable that equals initial, a collection that has entered
// a nested scope, in the first iteration.
func NewVariableFrom[T any](initial *differential.Collection[T]) *Variable[T] {
	v := NewVariable[T](initial.Scope())
	v.initial, v.current = initial, v.current.Concat(initial)
	return v
}

// Collection returns the variable's value in each iteration.
func (v *Variable[T]) Collection() *differential.Collection[T] { return v.current }

// StopAfter makes the variable keep, from iteration n on, the value that it has then. It must be
// called before [Variable.Set].
func (v *Variable[T]) StopAfter(n uint64) { v.setBound(n, false) }

// FailAfter makes the run fail, with an error that names the scope, if the variable changes after
// iteration n. It must be called before [Variable.Set].
func (v *Variable[T]) FailAfter(n uint64) { v.setBound(n, true) }

func (v *Variable[T]) setBound(n uint64, strict bool) {
	if v.set {
		fault.Raise(errors.New("a variable's iterations must be bounded before it is set"))
	}
	v.bound, v.bounded, v.strict = n, true, strict
}

// Set makes next the variable's value in the following iteration. It must be called
// exactly once.
func (v *Variable[T]) Set(next *differential.Collection[T]) {
	if v.initial != nil {
		next = next.Concat(v.initial.Negate())
	}
	v.set = true
	if v.bounded {
		next = v.withinBound(next)
	}
	v.feedback.Connect(next)
}

func (v *Variable[T]) withinBound(next *differential.Collection[T]) *differential.Collection[T] {
	loop := v.current.Scope()
	early := func(t timely.Time) bool { return t[loop.Coordinates()-1] < v.bound }
	within := inIterations(next, early)
	if !v.strict {
		timely.NodeOf((*rel.Collection)(within).Updates()).Parameters = fmt.Sprint(v.bound, " iterations")
		return within
	}
	late := inIterations(next, func(t timely.Time) bool { return !early(t) })
	return within.Concat(late.AssertEmpty(fmt.Sprintf("%v did not converge in %d iterations", loop, v.bound)))
}

// inIterations is [differential.Collection.FilterTimes] for a test that does not look at the epoch. So its result still follows from the
// present contents of its input, and can be rebuilt.
func inIterations[T any](c *differential.Collection[T], keep func(timely.Time) bool) *differential.Collection[T] {
	return (*differential.Collection[T])((*rel.Collection)(c).FilterTimes(keep))
}
