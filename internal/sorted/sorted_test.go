package sorted

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestMapAgreesWithSortingAPlainMap(t *testing.T) {
	var m Map[int, int]
	plain, rng := map[int]*int{}, rand.New(rand.NewPCG(1, 2))
	for step := range 2000 {
		key := rng.IntN(8)
		if rng.IntN(2) == 0 {
			m.Set(key, &step)
			plain[key] = &step
		} else {
			m.Delete(key)
			delete(plain, key)
		}
		var keys []int
		for key := range m.All {
			keys = append(keys, key)
		}
		if !slices.IsSorted(keys) || !maps.Equal(maps.Collect(m.All), plain) || m.Len() != len(plain) || m.Get(key) != plain[key] {
			t.Fatalf("step %d: has %v, want %v", step, keys, plain)
		}
		if first, value := m.First(); len(keys) == 0 && value != nil || len(keys) > 0 && (first != keys[0] || value != plain[first]) {
			t.Fatalf("step %d: the first of %v is %d", step, keys, first)
		}
	}
}
