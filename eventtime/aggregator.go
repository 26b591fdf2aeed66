package eventtime

import (
	"cmp"
	"errors"
	"fmt"

	"golang.org/x/exp/constraints"

	"github.com/gyre-dataflow/gyre/internal/diff"
	"github.com/gyre-dataflow/gyre/internal/fault"
)

// Aggregator sums up values of type V as an A. Its functions must not change their arguments.
type Aggregator[V, A any] struct {
	// Of returns the sum of one value.
	Of func(V) A
	// Combine must be associative, but for rounding. Without Negate, it is given sums in order of event time,
	// grouped in a way that depends only on the events.
	Combine func(earlier, later A) A
	// Negate, if not nil, returns what undoes a sum exactly. Combine must then be commutative, and the zero A the sum
	// of nothing. A window then keeps a running total, and a tumbling or sliding one keeps no events.
	Negate func(A) A
	// Commutative says that the order and grouping of sums make no difference at all. A window of events that
	// cannot be removed, as those of [Read] cannot, then keeps a running total without Negate.
	Commutative bool
}

// Count counts values.
func Count[V any]() Aggregator[V, int64] {
	return Aggregator[V, int64]{Of: func(V) int64 { return 1 }, Combine: diff.Add, Negate: diff.Neg}
}

// Sum adds integers up. A sum beyond int64 fails the run with [differential.ErrOverflow].
func Sum[N constraints.Integer]() Aggregator[N, int64] {
	of := func(n N) int64 {
		if n > 0 && int64(n) < 0 {
			fault.Raise(fmt.Errorf("cannot sum %v: %w", n, diff.ErrOverflow))
		}
		return int64(n)
	}
	return Aggregator[N, int64]{Of: of, Combine: diff.Add, Negate: diff.Neg}
}

// Min finds the least value. Like [differential.Min], it ranks NaN below every number, and takes -0 for 0.
func Min[V cmp.Ordered]() Aggregator[V, V] {
	return Aggregator[V, V]{Of: withoutNegativeZero[V], Combine: func(a, b V) V { return min(a, b) }, Commutative: true}
}

// Max finds the greatest value, in the order of [Min]. So it is NaN only if all the values are.
func Max[V cmp.Ordered]() Aggregator[V, V] {
	return Aggregator[V, V]{Of: withoutNegativeZero[V], Combine: greater[V], Commutative: true}
}

// greater differs from the built-in max, which is NaN if either value is.
func greater[V cmp.Ordered](a, b V) V {
	if cmp.Less(a, b) {
		return b
	}
	return a
}

// withoutNegativeZero relies on -0 + 0 being 0. Any other value stays as it is.
func withoutNegativeZero[V cmp.Ordered](v V) V {
	var zero V
	return v + zero
}

func itself[V any](v V) V { return v }

func (a *Aggregator[V, A]) check() {
	if a.Of == nil || a.Combine == nil {
		fault.Raise(errors.New("an aggregator needs both Of and Combine"))
	}
}

// partial is the sum of some events, and their number. The zero value is that of none.
type partial[A any] struct {
	value A
	count int64
}

func (a *Aggregator[V, A]) add(p, q partial[A]) partial[A] {
	switch {
	case a.Negate == nil && p.count == 0:
		return q
	case a.Negate == nil && q.count == 0:
		return p
	}
	return partial[A]{a.Combine(p.value, q.value), diff.Add(p.count, q.count)}
}

// subtract needs Negate.
func (a *Aggregator[V, A]) subtract(p, q partial[A]) partial[A] {
	return a.add(p, partial[A]{a.Negate(q.value), diff.Neg(q.count)})
}

// copies returns the sum of n copies of a value. A negative n needs Negate.
func (a *Aggregator[V, A]) copies(v V, n int64) partial[A] {
	switch {
	case n == 0:
		return partial[A]{}
	case n < 0:
		return a.subtract(partial[A]{}, a.copies(v, diff.Neg(n)))
	}
	return partial[A]{a.multiple(a.Of(v), n), n}
}

func (a *Aggregator[V, A]) multiple(x A, n int64) A {
	if n == 1 {
		return x
	}
	even := a.multiple(a.Combine(x, x), n/2)
	if n%2 == 0 {
		return even
	}
	return a.Combine(even, x)
}

func (a *Aggregator[V, A]) own(n *node[V, A]) partial[A] { return a.copies(n.Record, max(n.count, 0)) }

func (a *Aggregator[V, A]) all(n *node[V, A]) partial[A] {
	if n == nil {
		return partial[A]{}
	}
	if n.known != theSum {
		n.sum, n.known = a.add(a.add(a.all(n.left), a.own(n)), a.all(n.right)), theSum
	}
	return n.sum
}

// within sums the events of a tree that lie in a window. A bound at Beginning or End is known to exclude nothing.
func (a *Aggregator[V, A]) within(n *node[V, A], w Window) partial[A] {
	switch {
	case n == nil || w == Window{Beginning, End}:
		return a.all(n)
	case n.At < w.Start:
		return a.within(n.right, w)
	case n.At >= w.End:
		return a.within(n.left, w)
	}
	return a.add(a.add(a.within(n.left, Window{w.Start, End}), a.own(n)), a.within(n.right, Window{Beginning, w.End}))
}

// last sums the last events of a tree, as many as wanted if it has them.
func (a *Aggregator[V, A]) last(n *node[V, A], wanted int64) partial[A] {
	if n == nil || wanted == 0 {
		return partial[A]{}
	}
	later := n.right.present()
	if later >= wanted {
		return a.last(n.right, wanted)
	}
	sum := a.add(a.copies(n.Record, min(max(n.count, 0), wanted-later)), a.all(n.right))
	return a.add(a.last(n.left, wanted-sum.count), sum)
}
