package differential

import "github.com/gyre-dataflow/gyre/internal/rel"

// Maybe is a value that may be missing. Unlike a pointer, it can be part of a record.
type Maybe[V any] struct {
	OK  bool
	Val V
}

// Semijoin keeps the pairs whose key has a positive count in keys, however large. It costs a
// [Collection.Distinct] of the keys and a [Join].
func Semijoin[K, V any](c *Collection[Pair[K, V]], keys *Collection[K]) *Collection[Pair[K, V]] {
	return join(untyped(c).Index(rel.ByKey, "Semijoin"), untyped(keys.Distinct()).Index(rel.BySelf, "Semijoin"), "Semijoin",
		func(key K, val V, _ struct{}) Pair[K, V] { return Pair[K, V]{key, val} })
}

// Antijoin keeps the pairs that [Semijoin] does not, at the same cost.
func Antijoin[K, V any](c *Collection[Pair[K, V]], keys *Collection[K]) *Collection[Pair[K, V]] {
	return c.Concat(Semijoin(c, keys).Negate())
}

// LeftJoin is like [Join], but a left record whose key is not on the right meets a missing value.
// It costs a Join and an [Antijoin], which share the left index.
func LeftJoin[K, A, B, R any](left *Collection[Pair[K, A]], right *Collection[Pair[K, B]], f func(K, A, Maybe[B]) R) *Collection[R] {
	matched := Join(left, right, func(key K, a A, b B) R { return f(key, a, Maybe[B]{true, b}) })
	return matched.Concat(Map(Antijoin(left, Keys(right)), func(p Pair[K, A]) R { return f(p.Key, p.Val, Maybe[B]{}) }))
}

// FullJoin is like [LeftJoin] for both sides, and costs one more [Antijoin].
func FullJoin[K, A, B, R any](left *Collection[Pair[K, A]], right *Collection[Pair[K, B]], f func(K, Maybe[A], Maybe[B]) R) *Collection[R] {
	withLeft := LeftJoin(left, right, func(key K, a A, b Maybe[B]) R { return f(key, Maybe[A]{true, a}, b) })
	return withLeft.Concat(Map(Antijoin(right, Keys(left)), func(p Pair[K, B]) R { return f(p.Key, Maybe[A]{}, Maybe[B]{true, p.Val}) }))
}
