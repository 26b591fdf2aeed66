package eventtime

import (
	"reflect"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/internal/temporal"
)

// Last pairs each key with the sum of its n latest events, or of all if it has fewer. It does not wait for the watermark.
// Events at one time are in their values' natural order. It refuses those before the horizon.
//
// It stores the events after the horizon and the last n before it, in a balanced tree.
func Last[K, V, A any](
	s *Stream[differential.Pair[K, V]], n int, aggregator Aggregator[V, A],
) (*differential.Collection[differential.Pair[K, A]], *Refusals[differential.Pair[K, V]]) {
	requireLength("the number of events", int64(n))
	sums, in := untyped(aggregator), encode(s)
	k, _ := newKeyed("Last", reflect.TypeFor[A](), in)
	k.Operator().Node().Parameters = aggregator.name
	return collect(decodePairs[K, A](temporal.Last(k, int64(n), sums), "Last")), refusalsOf(s, k, 0, in)
}

// Latest turns a log of each key's values into a table of its latest. It is [Last] of one event.
func Latest[K, V any](s *Stream[differential.Pair[K, V]]) (*differential.Collection[differential.Pair[K, V]], *Refusals[differential.Pair[K, V]]) {
	return Last(s, 1, Aggregator[V, V]{Of: itself[V], Combine: func(_, later V) V { return later }})
}
