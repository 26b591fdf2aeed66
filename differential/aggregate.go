package differential

import (
	"github.com/gyre-dataflow/gyre/internal/column"
	"github.com/gyre-dataflow/gyre/internal/fault"
	"github.com/gyre-dataflow/gyre/internal/record"
	"github.com/gyre-dataflow/gyre/internal/rel"
)

// Group is a user's own kind of sum: an abelian group. Add must be associative and commutative,
// and Negate must undo it. Neither may change its arguments.
type Group[G any] interface {
	Add(G) G
	Negate() G
}

// Aggregate pairs each key that has values with their sum in a group. The values are added in an
// order that depends on nothing but themselves, so even a floating-point sum is the same on any
// number of workers, and after any history.
//
// It stores the values, in 1,024 buckets for each key. An update adds up its bucket again, and
// then the buckets: about 2,000 additions under a key with a million values.
func Aggregate[K any, G Group[G]](c *Collection[Pair[K, G]]) *Collection[Pair[K, G]] {
	partial := Reduce(intoBuckets(c), sumValues[Pair[K, uint16], G])
	return Reduce(Map(partial, func(p Pair[Pair[K, uint16], G]) Pair[K, G] {
		return Pair[K, G]{p.Key.Key, p.Val}
	}), sumValues[K, G])
}

// intoBuckets extends each key by a few bits of the hash of its value.
func intoBuckets[K, V any](c *Collection[Pair[K, V]]) *Collection[Pair[Pair[K, uint16], V]] {
	const bucketBits = 10
	codec, err := record.ForField[Pair[K, V]](record.Key, 1)
	if err != nil {
		fault.Raise(err)
	}
	var encoded column.Records
	var hashes []uint64
	var out rel.Slice[Pair[Pair[K, uint16], V]]
	return typed[Pair[Pair[K, uint16], V]](untyped(c).Derive("Aggregate", rel.TypeOf[Pair[Pair[K, uint16], V]](), func(in *rel.Chunk, send func(rel.Chunk)) {
		pairs := rel.SliceOf[Pair[K, V]](in.Data)
		codec.Encode(&encoded, pairs)
		hashes = encoded.AppendHashes(hashes[:0])
		for i := range out.Resize(len(pairs)) {
			out[i].Key, out[i].Val = Pair[K, uint16]{pairs[i].Key, uint16(hashes[i] >> (64 - bucketBits))}, pairs[i].Val
		}
		send(in.With(&out))
	}))
}

func sumValues[K any, G Group[G]](_ K, values []Counted[G], emit func(G, int64)) {
	sum := multiple(values[0].Val, values[0].Count)
	for _, v := range values[1:] {
		sum = sum.Add(multiple(v.Val, v.Count))
	}
	emit(sum, 1)
}

// multiple returns the sum of n copies of g, by doubling. N must not be zero.
func multiple[G Group[G]](g G, n int64) G {
	switch {
	case n == 1:
		return g
	case n == -1:
		return g.Negate()
	case n%2 == 0:
		return multiple(g.Add(g), n/2)
	default:
		return multiple(g.Add(g), n/2).Add(multiple(g, n%2))
	}
}
