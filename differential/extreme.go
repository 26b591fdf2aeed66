package differential

import (
	"fmt"

	"github.com/gyre-dataflow/gyre/internal/checkpoint/state"
	"github.com/gyre-dataflow/gyre/internal/kernel"
	"github.com/gyre-dataflow/gyre/internal/rel"
	"github.com/gyre-dataflow/gyre/timely"
)

// Min keeps, for each key, one copy of the least value whose count is positive. It indexes its
// input and its output. An update reads only a key's first few values, however many it has.
func Min[K, V any](c *Collection[Pair[K, V]]) *Collection[Pair[K, V]] {
	return extremes(c, "Min", kernel.Extreme{Count: 1})
}

// Max is like [Min] for the greatest value, and shares its input's index.
func Max[K, V any](c *Collection[Pair[K, V]]) *Collection[Pair[K, V]] {
	return extremes(c, "Max", kernel.Extreme{Count: 1, Greatest: true})
}

// TopK keeps each key's k greatest values, counting copies, of those whose count is positive. It
// is indexed as [Min] is, and an update reads about k values. It fails the run unless k is positive.
func TopK[K, V any](c *Collection[Pair[K, V]], k int) *Collection[Pair[K, V]] {
	return extremes(c, "TopK", kernel.Extreme{Count: int64(k), Greatest: true})
}

// BottomK is like [TopK] for the least values.
func BottomK[K, V any](c *Collection[Pair[K, V]], k int) *Collection[Pair[K, V]] {
	return extremes(c, "BottomK", kernel.Extreme{Count: int64(k)})
}

func extremes[K, V any](c *Collection[Pair[K, V]], name string, x kernel.Extreme) *Collection[Pair[K, V]] {
	input := untyped(c).Index(rel.ByKey, name)
	op := timely.NewOperator(c.Scope(), name)
	if x.Count < 1 {
		op.Fail(fmt.Errorf("cannot keep %d values", x.Count))
	}
	state.AddSetting(op, fmt.Sprint(x.Count, " of each key"))
	return pairsOf[K, V](rel.Extremes(op, input, x))
}
