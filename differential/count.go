package differential

import (
	"fmt"

	"golang.org/x/exp/constraints"

	"github.com/gyre-dataflow/gyre/internal/column"
	"github.com/gyre-dataflow/gyre/internal/diff"
	"github.com/gyre-dataflow/gyre/internal/fault"
	"github.com/gyre-dataflow/gyre/internal/kernel"
	"github.com/gyre-dataflow/gyre/internal/record"
	"github.com/gyre-dataflow/gyre/timely"
)

// These reductions keep what matters in the differences, which the indexes add up by themselves.

// Distinct keeps one copy of each record whose count is positive. It indexes its input, and an update
// costs a look-up there; in a loop or with time domains, also in its output. Further calls share the
// first's result.
func (c *Collection[T]) Distinct() *Collection[T] {
	return typed[T](c.untyped().distinctBy(typeOf[T]()))
}

func (c *untyped) distinctBy(of recordType) *untyped {
	switch {
	case c.distinct != nil:
	case c.outer != nil:
		c.distinct = c.outer.distinctBy(of).enter(c.scope)
	default:
		input := c.index(bySelf, "Distinct", of)
		output := recount(timely.NewOperator(c.scope, "Distinct"), input, keepOne, func(g *kernel.Group) {
			g.Out = append(g.Out, kernel.Weighted{Count: atMostOne(g.In[0].Count)})
		})
		c.distinct = output.collection(bySelf, of)
		c.distinct.distinct = c.distinct
	}
	return c.distinct
}

func atMostOne(count int64) int64 { return min(max(count, 0), 1) }

func keepOne(_ *column.Records, before, after []int64) {
	for i := range before {
		before[i], after[i] = atMostOne(before[i]), atMostOne(after[i])
	}
}

// Threshold replaces each record's count, unless it is zero, by f of it. It costs what
// [Collection.Distinct] does, and up to two calls of f.
func (c *Collection[T]) Threshold(f func(record T, count int64) int64) *Collection[T] {
	return typed[T](c.untyped().threshold(typeOf[T](), func(keys records, counts []int64) {
		for i, key := range *keys.(*buffer[T]) {
			if counts[i] != 0 {
				counts[i] = f(key, counts[i])
			}
		}
	}))
}

// threshold has weigh replace the count of each key.
func (c *untyped) threshold(of recordType, weigh func(keys records, counts []int64)) *untyped {
	input := c.index(bySelf, "Threshold", of)
	codec, _ := newSplitCodec(of, bySelf) // The index has checked the type.
	var one column.Records
	count := make([]int64, 1)
	return recount(timely.NewOperator(c.scope, "Threshold"), input, func(encoded *column.Records, before, after []int64) {
		keys := codec.decode(encoded, encoded)
		weigh(keys, before)
		weigh(keys, after)
	}, func(g *kernel.Group) {
		one.Reset(codec.key.Shape())
		one.Repeat(g.Key, 1)
		count[0] = g.In[0].Count
		weigh(codec.decode(&one, &one), count)
		g.Out = append(g.Out, kernel.Weighted{Count: count[0]})
	}).collection(bySelf, of)
}

// Count pairs each record with its count, unless that is zero. It costs what
// [Collection.Distinct] does, however large the count. To count by key, count the [Keys].
func Count[T any](c *Collection[T]) *Collection[Pair[T, int64]] {
	input := indexBySelf(c, "Count")
	return pairsOf[T, int64](recount(timely.NewOperator(c.scope, "Count"), input, nil, emitCount))
}

func emitCount(g *kernel.Group) {
	g.Out = append(g.Out, kernel.Weighted{ID: record.Int64(g.In[0].Count), Count: 1})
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
	input := indexByKey(moments, "Sum")
	return pairsOf[K, int64](reduce(timely.NewOperator(c.scope, "Sum"), input, oneWord, withLogic(input, emitSum)))
}

func emitSum(g *kernel.Group) {
	last := g.In[len(g.In)-1]
	g.Out = append(g.Out, kernel.Weighted{ID: record.Int64(int64(last.ID) * last.Count), Count: 1})
}
