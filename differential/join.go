package differential

import (
	"github.com/gyre-dataflow/gyre/internal/kernel"
	"github.com/gyre-dataflow/gyre/internal/record"
	"github.com/gyre-dataflow/gyre/internal/rel"
	"github.com/gyre-dataflow/gyre/timely"
)

// Join returns f of each pair of records with equal keys, as often as the product of
// their counts. It indexes both inputs. An update costs a look-up of its key on the
// other side, and a call of f for each match.
func Join[K, A, B, R any](left *Collection[Pair[K, A]], right *Collection[Pair[K, B]], f func(K, A, B) R) *Collection[R] {
	return join(untyped(left).Index(rel.ByKey, "Join"), untyped(right).Index(rel.ByKey, "Join"), "Join", f)
}

func join[K, A, B, R any](left, right *rel.Arrangement, name string, f func(K, A, B) R) *Collection[R] {
	op := timely.NewOperator(left.Scope(), name)
	keyCodec, leftCodec, rightCodec := codecOf[K](op, record.Key), codecOf[A](op, record.Value), codecOf[B](op, record.Value)
	var (
		keys    []K
		lefts   []A
		rights  []B
		results rel.Slice[R]
	)
	slices := rel.Detacher(rel.TypeOf[R]())
	return typed[R](rel.Join(op, left, right, rel.TypeOf[R](), func(m *kernel.Matches) rel.Records {
		keys = keyCodec.Decode(keys, &m.Keys)
		lefts, rights = leftCodec.Decode(lefts, &m.Vals[kernel.Left]), rightCodec.Decode(rights, &m.Vals[kernel.Right])
		zip(results.Resize(len(keys)), keys, lefts, rights, f, slices)
		return &results
	}))
}

func zip[K, A, B, R any](dst []R, keys []K, lefts []A, rights []B, f func(K, A, B) R, slices *record.Detacher) {
	dst, lefts, rights = dst[:len(keys)], lefts[:len(keys)], rights[:len(keys)]
	if slices == nil {
		for i, key := range keys {
			dst[i] = f(key, lefts[i], rights[i])
		}
		return
	}
	for i, key := range keys {
		dst[i] = f(key, lefts[i], rights[i])
		record.DetachLast(slices, dst[:i+1])
	}
}
