package differential

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/gyre-dataflow/gyre/internal/checkpoint/state"
	"github.com/gyre-dataflow/gyre/internal/fault"
	"github.com/gyre-dataflow/gyre/internal/kernel"
	"github.com/gyre-dataflow/gyre/internal/rel"
)

// Delta is the changes of one input of a many-way join, on their way through the other inputs.
//
// A chain of [Join] operators stores each intermediate result. A delta join stores only the inputs'
// indexes. Number the inputs. For each, start from its [DeltaOf], take that through every other
// input with [DeltaJoin] or [Extend], in whatever order is cheapest, and concatenate the results. A
// collection that is used twice has two numbers. A change sees the simultaneous changes of inputs with
// lower numbers, and not of those with higher ones, so each match is made once.
//
// Changes are ordered lexicographically by time. So in a dataflow with time domains, an epoch's
// output waits until all earlier epochs have closed.
//
// The method is that of Ammar, McSherry, Salihoglu and Joglekar, VLDB 2018.
type Delta[T any] struct {
	updates *Collection[T]
	origin  int
	visited []int // the inputs so far, origin included
}

// DeltaOf starts from the changes of c, which is the given input of the join. It stores nothing.
func DeltaOf[T any](c *Collection[T], input int) *Delta[T] {
	return &Delta[T]{typed[T](untyped(c).StartDelta()), input, []int{input}}
}

// DeltaJoin is like [Join] of the changes, by the key that each gives, with another input. It uses
// that input's index by key. A change costs a look-up, and a call of f for each match.
func DeltaJoin[T, K, V, R any](d *Delta[T], other *Collection[Pair[K, V]], input int, key func(T) K, f func(T, V) R) *Delta[R] {
	joined := lookUp(d.updates, key, untyped(other).Index(rel.ByKey, "DeltaJoin"), d.rule(input), "DeltaJoin", f)
	return &Delta[R]{joined, d.origin, d.visit(input)}
}

func (d *Delta[T]) rule(input int) kernel.Rule {
	if input < d.origin {
		return kernel.NotLater
	}
	return kernel.Earlier
}

func (d *Delta[T]) visit(inputs ...int) []int {
	visited := slices.Clone(d.visited)
	for _, input := range inputs {
		if slices.Contains(visited, input) {
			fault.Raise(fmt.Errorf("the changes of input %d meet input %d twice; give each use of a collection its own number", d.origin, input))
		}
		visited = append(visited, input)
	}
	return visited
}

// Collection returns this input's part of the join, once its changes have met all other inputs. The run fails
// unless the changes of each of those inputs have likewise met the rest.
func (d *Delta[T]) Collection() *Collection[T] {
	notePath(d.updates.Scope(), d.origin, d.visited)
	return typed[T](untyped(d.updates).FinishDelta())
}

// OneSided is like [Delta.Collection], for a join that has only this part. Each change is matched with the other inputs as they are
// at its time, and is not revised when they change.
func (d *Delta[T]) OneSided() *Collection[T] {
	return typed[T](untyped(d.updates).FinishDelta().Derive("OneSided", untyped(d.updates).Type(), passOn).As(state.Temporal))
}

func passOn(in *rel.Chunk, send func(rel.Chunk)) { send(*in) }

// Extender is an input that constrains the next value of a partial result T.
type Extender[T, V any] struct {
	input int
	// count makes a change choose this extender, the given one, if it has the fewest values so far.
	count    func(c *Collection[choice[T]], self int, rule kernel.Rule) *Collection[choice[T]]
	propose  func(*Collection[T], kernel.Rule) *Collection[Pair[T, V]]
	validate func(*Collection[Pair[T, V]], kernel.Rule) *Collection[Pair[T, V]]
}

// choice is a partial result, and the extender that has the fewest values for it.
type choice[T any] struct {
	Record   T
	Extender int32
	Values   int32
}

// NewExtender returns the constraint that the next value be one that c, the given input, has under
// the key of the partial result. It uses c's index by key, and its index of whole pairs.
func NewExtender[T, K, V any](c *Collection[Pair[K, V]], input int, key func(T) K) Extender[T, V] {
	return Extender[T, V]{
		input: input,
		count: func(choices *Collection[choice[T]], self int, rule kernel.Rule) *Collection[choice[T]] {
			return lookUp(choices, func(best choice[T]) K { return key(best.Record) }, untyped(c).Index(rel.ByKey, "Extend"), rule|kernel.Size, "Extend",
				func(best choice[T], values int64) choice[T] {
					if values < int64(best.Values) {
						best.Extender, best.Values = int32(self), int32(values)
					}
					return best
				})
		},
		propose: func(prefixes *Collection[T], rule kernel.Rule) *Collection[Pair[T, V]] {
			return lookUp(prefixes, key, untyped(c).Index(rel.ByKey, "Extend"), rule, "Extend", func(t T, v V) Pair[T, V] { return Pair[T, V]{t, v} })
		},
		validate: func(proposals *Collection[Pair[T, V]], rule kernel.Rule) *Collection[Pair[T, V]] {
			return check(proposals, func(p Pair[T, V]) Pair[K, V] { return Pair[K, V]{key(p.Key), p.Val} }, untyped(c).Index(rel.BySelf, "Extend"), rule, "Extend")
		},
	}
}

// Extend pairs each partial result with each value that all the extenders allow. For each, the
// extender with the fewest values proposes them and the others check them, so the work is worst-case
// optimal: a triangle query does not pay for the paths through a hub.
func Extend[T, V any](d *Delta[T], first Extender[T, V], others ...Extender[T, V]) *Delta[Pair[T, V]] {
	extenders := append([]Extender[T, V]{first}, others...)
	choices := Map(d.updates, func(t T) choice[T] { return choice[T]{Record: t, Values: math.MaxInt32} })
	var inputs []int
	for i, e := range extenders {
		if e.propose == nil {
			fault.Raise(errors.New("an extender must come from NewExtender"))
		}
		inputs = append(inputs, e.input)
		if len(others) > 0 {
			choices = e.count(choices, i, d.rule(e.input))
		}
	}
	results := make([]*Collection[Pair[T, V]], len(extenders))
	for i, proposer := range extenders {
		results[i] = proposer.propose(chosenBy(choices, i), d.rule(proposer.input))
		for j, e := range extenders {
			if j != i {
				results[i] = e.validate(results[i], d.rule(e.input))
			}
		}
	}
	return &Delta[Pair[T, V]]{results[0].Concat(results[1:]...), d.origin, d.visit(inputs...)}
}

func chosenBy[T any](choices *Collection[choice[T]], extender int) *Collection[T] {
	return FlatMap(choices, func(c choice[T], emit func(T)) {
		if int(c.Extender) == extender {
			emit(c.Record)
		}
	})
}
