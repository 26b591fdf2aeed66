// Package sorted has a map that keeps its keys in order.
package sorted

import "github.com/tidwall/btree"

// A Map is empty when zero.
type Map[K int64 | uint64, V any] struct {
	ranks  rankSet
	values map[K]*V
}

// rankSet hides a B-tree, which Go would otherwise compile again in every package that uses a map.
type rankSet interface {
	Insert(uint64)
	Delete(uint64)
	Min() (uint64, bool)
	Scan(func(uint64) bool)
}

//go:noinline
func newRankSet() rankSet { return new(btree.Set[uint64]) }

// least returns the least K. A key's rank is its distance from that.
func least[K int64 | uint64]() K { return min(^K(0), 0) << 63 }

// Len returns the number of keys.
func (m *Map[K, V]) Len() int { return len(m.values) }

// Get returns nil if the key is absent.
func (m *Map[K, V]) Get(key K) *V { return m.values[key] }

// Set adds or replaces a key's value.
func (m *Map[K, V]) Set(key K, value *V) {
	if m.values == nil {
		m.ranks, m.values = newRankSet(), map[K]*V{}
	}
	m.ranks.Insert(uint64(key - least[K]()))
	m.values[key] = value
}

// Delete removes a key, if it is there.
func (m *Map[K, V]) Delete(key K) {
	if len(m.values) > 0 {
		m.ranks.Delete(uint64(key - least[K]()))
		delete(m.values, key)
	}
}

// First returns the least key, or a nil value if there is none.
func (m *Map[K, V]) First() (K, *V) {
	if len(m.values) == 0 {
		return 0, nil
	}
	rank, _ := m.ranks.Min()
	key := K(rank) + least[K]()
	return key, m.values[key]
}

// All yields in the order of the keys.
func (m *Map[K, V]) All(yield func(K, *V) bool) {
	if len(m.values) > 0 {
		m.ranks.Scan(func(rank uint64) bool {
			key := K(rank) + least[K]()
			return yield(key, m.values[key])
		})
	}
}
