package sorted

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestMapAgreesWithSortingAPlainMap(t *testing.T) {
	checkMap[int64](t, math.MinInt64, -2, -1, 0, 1, math.MaxInt64)
	checkMap[uint64](t, 0, 1, math.MaxInt64, 1<<63, math.MaxUint64)
}

func checkMap[K int64 | uint64](t *testing.T, choices ...K) {
	t.Helper()
	var m Map[K, int]
	plain, rng := map[K]*int{}, rand.New(rand.NewPCG(1, 2))
	for step := range 2000 {
		key := choices[rng.IntN(len(choices))]
		if rng.IntN(2) == 0 {
			m.Set(key, &step)
			plain[key] = &step
		} else {
			m.Delete(key)
			delete(plain, key)
		}
		var keys []K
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
