package arrange_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/gyre-dataflow/gyre/arrange"
	"github.com/gyre-dataflow/gyre/internal/column"
)

// randomBatches also returns each key's updates, batch by batch.
func randomBatches(w *world) (batches []*arrange.RawBatch, byKey map[datum][][]update) {
	byKey = map[datum][][]update{}
	for i := range 1 + w.IntN(3) {
		updates := w.draw(w.size>>(2*i), Time{}, 3)
		if b := batchOf(w.schema, updates); b != nil {
			batches = append(batches, b)
		}
		grouped := map[datum][]update{}
		for _, u := range consolidated(updates) {
			grouped[u.key] = append(grouped[u.key], u)
		}
		for key, group := range grouped {
			byKey[key] = append(byKey[key], group)
		}
	}
	return batches, byKey
}

func TestNextListsEveryKeyOnceInOrder(t *testing.T) {
	var c arrange.Cursor
	inWorlds(t, 50, func(t *testing.T, w *world) {
		t.Helper()
		batches, byKey := randomBatches(w)
		want := slices.SortedFunc(maps.Keys(byKey), datum.compare)
		var block column.Records
		var key column.Row
		c.Reset(batches...)
		for more := true; more; want = want[block.Len():] {
			limit := pick(w, []int{1, 2, 50, 3000})
			block.Reset(w.schema.Key)
			more = c.Next(&block, limit)
			if more != (len(want) > 0) || block.Len() != min(limit, len(want)) {
				t.Fatalf("Next = %t with %d keys, when the limit is %d and %d are left", more, block.Len(), limit, len(want))
			}
			for i := range block.Len() {
				block.Read(&key, i)
				if datumOf(&key) != want[i] {
					t.Fatalf("listed %v, want %v", datumOf(&key), want[i])
				}
			}
		}
	})
}

func TestTheZeroCursorHasNoKeys(t *testing.T) {
	var block column.Records
	block.Reset(narrow.Key)
	if new(arrange.Cursor).Next(&block, 10) {
		t.Errorf("listed %d keys", block.Len())
	}
}

func TestFindHitsExactlyTheStoredKeys(t *testing.T) {
	var f arrange.Finder
	inWorlds(t, 75, func(t *testing.T, w *world) {
		t.Helper()
		batches, byKey := randomBatches(w)
		candidates := slices.Concat(w.keys, w.pool(w.schema.Key, 50))
		for _, key := range w.keys { // Near misses.
			key.words[w.IntN(w.schema.Key.Words)] += w.Uint64N(3) - 1
			candidates = append(candidates, key)
		}
		slices.SortFunc(candidates, datum.compare)
		candidates = slices.Compact(candidates)
		for _, rarity := range []int{1, 1 + len(candidates)/4} {
			sought := slices.DeleteFunc(slices.Clone(candidates), func(datum) bool { return w.IntN(rarity) > 0 })
			check := func(method func([]*arrange.RawBatch, *column.Records)) {
				for k, got := range find(&f, method, w.schema.Key, batches, sought) {
					if want := byKey[sought[k]]; !slices.EqualFunc(got, want, slices.Equal) {
						t.Fatalf("key %v has the wrong updates: %d hits, want %d", sought[k], len(got), len(want))
					}
				}
			}
			check(f.Find)
			for range len(sought) / 10 { // This makes runs of all lengths, and repeats.
				sought[w.IntN(len(sought))] = pick(w, sought)
			}
			check(f.FindUnsorted)
		}
	})
}

// find returns the updates of each hit of each key.
func find(f *arrange.Finder, method func([]*arrange.RawBatch, *column.Records), shape column.Shape, batches []*arrange.RawBatch, sought []datum) [][][]update {
	var keys column.Records
	keys.Reset(shape)
	for _, key := range sought {
		keys.Repeat(key.row(shape), 1)
	}
	method(batches, &keys)
	found := make([][][]update, len(sought))
	for page, hits := range f.All() {
		for _, hit := range hits {
			found[hit.Key] = append(found[hit.Key], updatesOf(sought[hit.Key], page, hit))
		}
	}
	return found
}

func updatesOf(key datum, page *arrange.Page, hit arrange.Hit) (updates []update) {
	var val column.Row
	for i := hit.Lo; i < hit.Hi; i++ {
		page.Vals().Read(&val, i)
		u := update{entry{key: key, val: datumOf(&val)}, int64(page.Diffs().At(i))}
		for c, times := range page.Times() {
			u.time[c] = times.At(i)
		}
		updates = append(updates, u)
	}
	return updates
}
