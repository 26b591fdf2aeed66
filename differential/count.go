package differential

import (
	"fmt"

	"golang.org/x/exp/constraints"

	"github.com/gyre-dataflow/gyre/internal/diff"
	"github.com/gyre-dataflow/gyre/internal/fault"
	"github.com/gyre-dataflow/gyre/internal/kernel"
	"github.com/gyre-dataflow/gyre/internal/record"
	"github.com/gyre-dataflow/gyre/internal/rel"
	"github.com/gyre-dataflow/gyre/timely"
)

// Distinct keeps one copy of each record whose count is positive. It indexes its input, and an update
// costs a look-up there; in a loop or with time domains, also in its output. Further calls share the
// first's result.
func (c *Collection[T]) Distinct() *Collection[T] {
	return typed[T](untyped(c).Distinct())
}

// Positive keeps the records whose count is positive, with their counts. So a removal that is delivered twice, or comes before its addition, does no harm.
//
// It costs nothing if the collection is known to have no negative count, as the result of [Collection.Distinct] is. Otherwise a join or a keyed reduction
// of the result needs one more look-up for each removal, where times are just epochs. Any other use costs what Distinct does.
func (c *Collection[T]) Positive() *Collection[T] { return typed[T](untyped(c).Positive()) }

// Threshold replaces each record's count, unless it is zero, by f of it. It costs what
// [Collection.Distinct] does, and up to two calls of f.
func (c *Collection[T]) Threshold(f func(record T, count int64) int64) *Collection[T] {
	return typed[T](untyped(c).Threshold(func(keys rel.Records, counts []int64) {
		for i, key := range rel.SliceOf[T](keys) {
			if counts[i] != 0 {
				counts[i] = f(key, counts[i])
			}
		}
	}))
}

// Count pairs each record with its count, unless that is zero. It costs what
// [Collection.Distinct] does, however large the count. To count by key, count the [Keys].
func Count[T any](c *Collection[T]) *Collection[Pair[T, int64]] {
	return pairsOf[T, int64](untyped(c).Count())
}

// Sum pairs each key that has values with their sum. It stores a few numbers for each key, and
// an update costs two look-ups however many values the key has. A sum beyond int64, even of
// just some of the values, fails the run with [ErrOverflow]. For floating-point numbers, see [Aggregate].
func Sum[K any, N constraints.Integer](c *Collection[Pair[K, N]]) *Collection[Pair[K, int64]] {
	// Under each key, the count of false is the number of values, and that of true their sum.
	moments := explode(c, "Sum", func(p Pair[K, N], emit func(Pair[K, bool], int64)) {
		if p.Val > 0 && int64(p.Val) < 0 {
			fault.Raise(fmt.Errorf("cannot sum %v: %w", p.Val, diff.ErrOverflow))
		}
		emit(Pair[K, bool]{p.Key, false}, 1)
		emit(Pair[K, bool]{p.Key, true}, int64(p.Val))
	})
	input := untyped(moments).Index(rel.ByKey, "Sum")
	return typed[Pair[K, int64]](untyped(pairsOf[K, int64](rel.Reduce(timely.NewOperator(c.Scope(), "Sum"), input, rel.OneWord, emitSum))).Unsigned())
}

func emitSum(g *kernel.Group) {
	last := g.In[len(g.In)-1]
	g.Out = append(g.Out, kernel.Weighted{ID: record.Int64(int64(last.ID) * last.Count), Count: 1})
}
