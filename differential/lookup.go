package differential

import (
	"github.com/gyre-dataflow/gyre/internal/column"
	"github.com/gyre-dataflow/gyre/internal/kernel"
	"github.com/gyre-dataflow/gyre/internal/record"
	"github.com/gyre-dataflow/gyre/internal/rel"
	"github.com/gyre-dataflow/gyre/timely"
)

// lookUp builds one step of a delta join. The results keep the times of their prefixes.
func lookUp[T, K, V, R any](c *Collection[T], key func(T) K, index *rel.Arrangement, rule kernel.Rule, name string, f func(T, V) R) *Collection[R] {
	op, changes, decode := startLookup(c, key, name)
	valCodec, slices := codecOf[V](op, record.Value), rel.Detacher(rel.TypeOf[R]())
	var vals []V
	var results rel.Slice[R]
	return typed[R](rel.LookUp(op, changes, index, rule, rel.TypeOf[R](), func(m *kernel.Matches) rel.Records {
		prefixes := rel.SliceOf[T](decode(&m.Vals[kernel.Left]))
		vals = valCodec.Decode(vals, &m.Vals[kernel.Right])
		for i := range results.Resize(len(vals)) {
			results[i] = f(prefixes[i], vals[i])
			record.DetachLast(slices, results[:i+1])
		}
		return &results
	}))
}

// check is like lookUp in an index of whole records, and passes on the prefixes whose keys are there.
func check[T, K any](c *Collection[T], key func(T) K, index *rel.Arrangement, rule kernel.Rule, name string) *Collection[T] {
	op, changes, decode := startLookup(c, key, name)
	return typed[T](rel.Check(op, changes, index, rule, rel.TypeOf[T](), decode))
}

// startLookup returns the operator of a step, its prefixes by key, and a way to decode those. They are borrowed until its next call.
func startLookup[T, K any](c *Collection[T], key func(T) K, name string) (*timely.Operator, *rel.Collection, func(*column.Records) rel.Records) {
	keyed := Map(c, func(prefix T) Pair[K, T] { return Pair[K, T]{key(prefix), prefix} })
	op := timely.NewOperator(c.Scope(), name)
	codec := codecOf[T](op, record.Value)
	var prefixes rel.Slice[T]
	return op, untyped(keyed), func(vals *column.Records) rel.Records {
		prefixes = codec.Decode(prefixes, vals)
		return &prefixes
	}
}
