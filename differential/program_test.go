package differential_test

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/iterate"
	"github.com/gyre-dataflow/gyre/timely"
)

// A random program is a tree of operators over pairs of small numbers. Each node knows
// both how to build itself, and how to compute its result from whole bags at one time.

// cell is a record as the interpreter sees it.
type cell = pair[int, int]

// alphabet stands values of some type in for the numbers below size, in the same order.
type alphabet[T any] struct {
	size   int
	symbol func(int) T
	number func(T) int
}

func (a alphabet[T]) encode(c cell) pair[T, T] { return kv(a.symbol(c.Key), a.symbol(c.Val)) }
func (a alphabet[T]) decode(p pair[T, T]) cell { return kv(a.number(p.Key), a.number(p.Val)) }

type node[T any] struct {
	text  string
	build func(vars []*collection[pair[T, T]]) *collection[pair[T, T]]
	eval  func(vars []bag[cell]) bag[cell]
}

type generator[T any] struct {
	alphabet[T]
	random *rand.Rand
}

// program returns a tree of the given height over some variables, in which loops nest at
// most loops deep.
func (g generator[T]) program(height, vars, loops int) node[T] {
	if height == 0 {
		if g.random.IntN(8) == 0 {
			return g.constant()
		}
		return variable[T](max(g.random.IntN(vars), g.random.IntN(vars)))
	}
	child := func() node[T] { return g.program(max(0, height-1-g.random.IntN(2)), vars, loops) }
	unary, binary := append(g.unaryOperators(), positiveOperator[T](), positiveByKeyOperator[T]()), g.binaryOperators()
	switch choice := g.random.IntN(5); {
	case choice == 0 && loops > 0:
		return g.loop(child(), g.program(min(height, 2), vars+1, loops-1), vars)
	case choice == 1 && loops > 0 && g.random.IntN(2) == 0:
		return g.mutual(child(), g.program(1, vars+2, loops-1), g.program(1, vars+2, 0), vars)
	case choice <= 2:
		return binary[g.random.IntN(len(binary))].of(child(), child())
	default:
		return unary[g.random.IntN(len(unary))].of(child())
	}
}

func variable[T any](i int) node[T] {
	return node[T]{
		text:  fmt.Sprint("v", i),
		build: func(vars []*collection[pair[T, T]]) *collection[pair[T, T]] { return vars[i] },
		eval:  func(vars []bag[cell]) bag[cell] { return vars[i] },
	}
}

// constant returns a few records, with repeats. They are made at the top level, and enter any loops.
func (g generator[T]) constant() node[T] {
	cells := bag[cell]{}
	var records []pair[T, T]
	for range g.random.IntN(6) {
		c := kv(g.random.IntN(g.size), g.random.IntN(g.size))
		cells.add(c, 1)
		records = append(records, g.encode(c))
	}
	var in func(*timely.Scope) *collection[pair[T, T]]
	in = func(s *timely.Scope) *collection[pair[T, T]] {
		if s.Parent() != nil {
			return in(s.Parent()).Enter(s)
		}
		return differential.Constant(s, records...)
	}
	return node[T]{
		text:  fmt.Sprint("Constant ", cells),
		build: func(vars []*collection[pair[T, T]]) *collection[pair[T, T]] { return in(vars[0].Scope()) },
		eval:  func([]bag[cell]) bag[cell] { return cells },
	}
}

func positiveOperator[T any]() unary[T] {
	return unary[T]{"Positive", (*collection[pair[T, T]]).Positive, eachRecord(func(out bag[cell], c cell, n int64) { out.add(c, max(n, 0)) })}
}

// positiveByKeyOperator reads a positive part by its index, which is built in another way.
func positiveByKeyOperator[T any]() unary[T] {
	return unary[T]{"PositiveByKey", func(c *collection[pair[T, T]]) *collection[pair[T, T]] {
		return differential.Arrange(c.Positive())
	}, positiveOperator[T]().eval}
}

// hugeCount is the panic of an interpreter whose next join of three could overflow, which the engine reports as an error.
type hugeCount struct{}

func modest(b bag[cell]) bag[cell] {
	for _, n := range b {
		if max(n, -n) > 1<<20 {
			panic(hugeCount{})
		}
	}
	return b
}

type unary[T any] struct {
	name  string
	build func(*collection[pair[T, T]]) *collection[pair[T, T]]
	eval  func(bag[cell]) bag[cell]
}

func (op unary[T]) of(a node[T]) node[T] {
	return node[T]{
		text:  fmt.Sprintf("%s(%s)", op.name, a.text),
		build: func(vars []*collection[pair[T, T]]) *collection[pair[T, T]] { return op.build(a.build(vars)) },
		eval:  func(vars []bag[cell]) bag[cell] { return op.eval(modest(a.eval(vars))) },
	}
}

type binary[T any] struct {
	name  string
	build func(a, b *collection[pair[T, T]]) *collection[pair[T, T]]
	eval  func(a, b bag[cell]) bag[cell]
}

func (op binary[T]) of(a, b node[T]) node[T] {
	return node[T]{
		text: fmt.Sprintf("%s(%s, %s)", op.name, a.text, b.text),
		build: func(vars []*collection[pair[T, T]]) *collection[pair[T, T]] {
			return op.build(a.build(vars), b.build(vars))
		},
		eval: func(vars []bag[cell]) bag[cell] { return op.eval(modest(a.eval(vars)), modest(b.eval(vars))) },
	}
}

// loop iterates any body, wrapped so that it must end: the variable only grows, only shrinks,
// or only lowers each key's value, or else the rounds are counted.
func (g generator[T]) loop(initial, body node[T], vars int) node[T] {
	current, distinct, concat := variable[T](vars), distinctOperator[T](), concatOperator[T]()
	raw := body
	body = distinct.of(body)
	rounds := uint64(math.MaxUint64)
	switch g.random.IntN(4) {
	case 0:
		body = distinct.of(concat.of(current, body))
	case 1:
		body = distinct.of(concat.of(distinct.of(current), negateOperator[T]().of(body)))
	case 2:
		rounds = g.random.Uint64N(4)
		if rounds < 3 && !strings.Contains(raw.text, "Loop") { // With more, counts could overflow.
			body = raw
		}
	default:
		body = minOperator[T]().of(concat.of(current, body))
	}
	return node[T]{
		text: fmt.Sprintf("Loop(%d, %s, v%d => %s)", int64(rounds), initial.text, vars, body.text),
		build: func(outer []*collection[pair[T, T]]) *collection[pair[T, T]] {
			step := func(loop *timely.Scope, c *collection[pair[T, T]]) *collection[pair[T, T]] {
				return body.build(append(enterAll(outer, loop), c))
			}
			if rounds == math.MaxUint64 {
				return iterate.Fixpoint(initial.build(outer), step)
			}
			return iterate.Rounds(rounds, initial.build(outer), step)
		},
		eval: func(outer []bag[cell]) bag[cell] {
			b := initial.eval(outer)
			for range rounds {
				next := body.eval(append(slices.Clip(outer), b))
				if maps.Equal(b, next) {
					break
				}
				b = next
			}
			return b
		},
	}
}

// mutual iterates two variables that only grow, each of which may read both, and returns their sum.
func (g generator[T]) mutual(initial, first, second node[T], vars int) node[T] {
	distinct, concat := distinctOperator[T](), concatOperator[T]()
	first = distinct.of(concat.of(variable[T](vars), distinct.of(first)))
	second = distinct.of(concat.of(variable[T](vars+1), distinct.of(second)))
	return node[T]{
		text: fmt.Sprintf("MutualLoop(%s, v%d => %s, v%d => %s)", initial.text, vars, first.text, vars+1, second.text),
		build: func(outer []*collection[pair[T, T]]) *collection[pair[T, T]] {
			loop := outer[0].Scope().Nest("mutual")
			a, b := iterate.NewVariableFrom(initial.build(outer).Enter(loop)), iterate.NewVariable[pair[T, T]](loop)
			inner := append(enterAll(outer, loop), a.Collection(), b.Collection())
			a.Set(first.build(inner))
			b.Set(second.build(inner))
			return a.Collection().Concat(b.Collection()).Leave()
		},
		eval: func(outer []bag[cell]) bag[cell] {
			for a, b := initial.eval(outer), (bag[cell]{}); ; {
				inner := append(slices.Clip(outer), a, b)
				nextA, nextB := first.eval(inner), second.eval(inner)
				if maps.Equal(a, nextA) && maps.Equal(b, nextB) {
					return concat.eval(a, b)
				}
				a, b = nextA, nextB
			}
		},
	}
}

func enterAll[T any](outer []*collection[T], loop *timely.Scope) (inner []*collection[T]) {
	for _, c := range outer {
		inner = append(inner, c.Enter(loop))
	}
	return inner
}

// eachRecord interprets an operator that treats each record alone.
func eachRecord(f func(out bag[cell], c cell, n int64)) func(bag[cell]) bag[cell] {
	return func(in bag[cell]) bag[cell] {
		out := bag[cell]{}
		for c, n := range in {
			f(out, c, n)
		}
		return out
	}
}

type counted = differential.Counted[int]

// eachKey interprets a reduction.
func eachKey(f func(key int, values []counted, emit func(int, int64))) func(bag[cell]) bag[cell] {
	return func(in bag[cell]) bag[cell] {
		groups := map[int][]counted{}
		for c, n := range in {
			groups[c.Key] = append(groups[c.Key], counted{Val: c.Val, Count: n})
		}
		out := bag[cell]{}
		for key, values := range groups {
			slices.SortFunc(values, func(a, b counted) int { return a.Val - b.Val })
			f(key, values, func(val int, n int64) { out.add(kv(key, val), n) })
		}
		return out
	}
}
