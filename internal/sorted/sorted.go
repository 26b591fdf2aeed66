// Package sorted has a map that keeps its keys in order.
package sorted

import (
	"cmp"

	"github.com/tidwall/btree"
)

// A Map is empty when zero. Its values are kept apart from the tree, which Go would otherwise compile again for each type of value.
type Map[K cmp.Ordered, V any] struct {
	keys   btree.Set[K]
	values map[K]*V
}

// Len returns the number of keys.
func (m *Map[K, V]) Len() int { return len(m.values) }

// Get returns nil if the key is absent.
func (m *Map[K, V]) Get(key K) *V { return m.values[key] }

// Set adds or replaces a key's value.
func (m *Map[K, V]) Set(key K, value *V) {
	if m.values == nil {
		m.values = map[K]*V{}
	}
	m.keys.Insert(key)
	m.values[key] = value
}

// Delete removes a key, if it is there.
func (m *Map[K, V]) Delete(key K) {
	m.keys.Delete(key)
	delete(m.values, key)
}

// First returns the least key, or a nil value if there is none.
func (m *Map[K, V]) First() (K, *V) {
	key, _ := m.keys.Min()
	return key, m.values[key]
}

// All yields in the order of the keys.
func (m *Map[K, V]) All(yield func(K, *V) bool) {
	m.keys.Scan(func(key K) bool { return yield(key, m.values[key]) })
}
