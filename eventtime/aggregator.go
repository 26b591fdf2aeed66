package eventtime

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"

	"golang.org/x/exp/constraints"

	"github.com/gyre-dataflow/gyre/internal/column"
	"github.com/gyre-dataflow/gyre/internal/diff"
	"github.com/gyre-dataflow/gyre/internal/fault"
	"github.com/gyre-dataflow/gyre/internal/record"
	"github.com/gyre-dataflow/gyre/internal/rel"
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

	// name is that of a built-in one. It is a part of the dataflow, so the state of one is never taken for that of another.
	name string
}

// Count counts values.
func Count[V any]() Aggregator[V, int64] {
	return Aggregator[V, int64]{Of: func(V) int64 { return 1 }, Combine: diff.Add, Negate: diff.Neg, name: "Count"}
}

// Sum adds integers up. A sum beyond int64 fails the run with [differential.ErrOverflow].
func Sum[N constraints.Integer]() Aggregator[N, int64] {
	of := func(n N) int64 {
		if n > 0 && int64(n) < 0 {
			fault.Raise(fmt.Errorf("cannot sum %v: %w", n, diff.ErrOverflow))
		}
		return int64(n)
	}
	return Aggregator[N, int64]{Of: of, Combine: diff.Add, Negate: diff.Neg, name: "Sum"}
}

// Min finds the least value. Like [differential.Min], it ranks NaN below every number, and takes -0 for 0.
func Min[V cmp.Ordered]() Aggregator[V, V] {
	return Aggregator[V, V]{Of: withoutNegativeZero[V], Combine: func(a, b V) V { return min(a, b) }, Commutative: true, name: "Min"}
}

// Max finds the greatest value, in the order of [Min]. So it is NaN only if all the values are.
func Max[V cmp.Ordered]() Aggregator[V, V] {
	return Aggregator[V, V]{Of: withoutNegativeZero[V], Combine: greater[V], Commutative: true, name: "Max"}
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

// untyped returns an aggregator whose accumulators are pointers to an A. It fails the run if a is incomplete.
func untyped[V, A any](a Aggregator[V, A]) *rel.Aggregator {
	var value V
	u, values := newUntypedAggregator(a.Of != nil && a.Combine != nil, &value, reflect.TypeFor[A]())
	u.New = func() rel.Accumulator { return new(A) }
	u.Of = func(dst rel.Accumulator, val column.Code) {
		values.set(val)
		*dst.(*A) = a.Of(value)
	}
	u.Copy = func(dst, src rel.Accumulator) { *dst.(*A) = *src.(*A) }
	u.Combine = func(dst, later rel.Accumulator) { *dst.(*A) = a.Combine(*dst.(*A), *later.(*A)) }
	if a.Negate != nil {
		u.Negate = func(dst rel.Accumulator) { *dst.(*A) = a.Negate(*dst.(*A)) }
	}
	return u
}

// newUntypedAggregator returns an aggregator that can only encode and decode sums so far, and the variable for its values.
//
//go:noinline
func newUntypedAggregator(isComplete bool, value any, sum reflect.Type) (*rel.Aggregator, *variable) {
	if !isComplete {
		fault.Raise(errors.New("an aggregator needs both Of and Combine"))
	}
	sums, values := mustFormat(record.FormatOf(sum, record.Value)), newVariable(value, record.Value)
	values.clones = sums.Shape().Tail && values.format.Shape().Tail // A sum may keep one of a value's strings.
	return &rel.Aggregator{
		FixedSize: !sums.Shape().Tail,
		Encode:    func(dst []byte, src rel.Accumulator) []byte { return sums.AppendCode(dst, src) },
		Decode:    func(dst rel.Accumulator, code column.Code) { sums.ReadCode(dst, code) },
	}, values
}
