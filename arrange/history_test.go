package arrange_test

import (
	"math"
	"slices"
	"testing"

	"github.com/gyre-dataflow/gyre/arrange"
	"github.com/gyre-dataflow/gyre/internal/column"
	"github.com/gyre-dataflow/gyre/internal/fastpath"
)

// fleeting returns some updates of an epoch that start from a clock on, and for most of them another that ends it soon.
func (w *world) fleeting(n int, epoch, clock, spread uint64) (updates []update) {
	for range n {
		e := entry{pick(w, w.keys[:min(3, len(w.keys))]), pick(w, w.vals), w.after(Time{}, 2)}
		e.time[0], e.time[arrange.Clock] = epoch, clock+w.Uint64N(spread)
		updates = append(updates, update{e, +1})
		e.time[arrange.Clock] += 1 + w.Uint64N(3)
		if w.IntN(20) > 0 {
			updates = append(updates, update{e, -1})
		}
	}
	return updates
}

// inWorldsWithClocks also requires that the tests take a path.
func inWorldsWithClocks(t *testing.T, path fastpath.Path, test func(*testing.T, *world)) {
	t.Helper()
	trial := fastpath.Try(t)
	inWorlds(t, 25, func(t *testing.T, w *world) {
		t.Helper()
		w.schema.Coordinates = max(w.schema.Coordinates, 2)
		test(t, w)
	})
	if trial.Taken(path) == 0 {
		t.Errorf("the path %q was never taken", path)
	}
}

func TestSummariesAmountToTheirBatches(t *testing.T) {
	inWorldsWithClocks(t, fastpath.Summaries, func(t *testing.T, w *world) {
		t.Helper()
		trace := arrange.NewSpine(w.schema)
		trace.HasClock = func() bool { return true }
		c, size := newClaim(trace), pick(w, []int{10, 10, 150})
		for epoch := range uint64(40) {
			updates := w.fleeting(1+w.IntN(size), epoch, 10*(epoch-w.Uint64N(2)*w.Uint64N(epoch+1)), 10)
			if b := batchOf(w.schema, updates); b != nil {
				trace.Insert(b, Frontier{{epoch + 1}})
				c.unread = append(c.unread, updates)
			}
			c.accept(w.IntN(len(c.unread) + 1))
			c.since = Time{epoch / 2, epoch}
			for _, from := range []Time{{epoch + 1, 10*epoch + 20}, w.after(c.since, 30), {epoch, 10 * epoch}} {
				got := contents(w.schema, c.BatchesFrom(nil, from, 10)...)
				requireUpdates(t, "summary", asOf(from, got), asOf(from, c.accepted))
				requireUpdates(t, "the reader's epochs", asOf(from, fromEpoch(from[0], got)), asOf(from, fromEpoch(from[0], contents(w.schema, c.Batches()...))))
			}
		}
	})
}

func fromEpoch(epoch uint64, updates []update) []update {
	return slices.DeleteFunc(slices.Clone(updates), func(u update) bool { return u.time.Epoch() < epoch })
}

// confined returns what some updates amount to in some spans.
func confined(in arrange.Interest, updates []update) (kept []update) {
	for _, u := range updates {
		if i := slices.IndexFunc(in.Spans, func(s column.Range) bool { return s.Max >= u.time[arrange.Clock] }); i >= 0 {
			u.time[arrange.Clock] = max(u.time[arrange.Clock], in.Spans[i].Min)
			kept = append(kept, u)
		}
	}
	return consolidated(kept)
}

func TestDigestsAmountToTheirPagesInTheSpansOfInterest(t *testing.T) {
	const length = 200
	inWorldsWithClocks(t, fastpath.Digests, func(t *testing.T, w *world) {
		t.Helper()
		updates := append(w.fleeting(300, 0, 0, length), w.fleeting(300, 1, 0, length)...)
		batch, keys := batchOf(w.schema, updates), new(column.Records)
		var cursor arrange.Cursor
		var finder arrange.Finder
		keys.Reset(w.schema.Key)
		cursor.Reset(batch)
		cursor.Next(keys, math.MaxInt32)
		for range 25 {
			interests := make([]arrange.Interest, keys.Len())
			for k := range interests {
				interests[k] = arrange.Interest{Key: k, Epoch: 1 + w.Uint64N(4)}
				for end := uint64(0); end < length && (end == 0 || w.IntN(4) > 0); end++ {
					start := end + w.Uint64N(length/2)
					end = start + w.Uint64N(10)
					interests[k].Spans = append(interests[k].Spans, column.Range{Min: start, Max: end})
				}
			}
			finder.Find([]*arrange.RawBatch{batch}, keys)
			want := foundBy(&finder, w.schema, keys.Len())
			finder.Narrow(w.schema, interests)
			for k, got := range foundBy(&finder, w.schema, keys.Len()) {
				requireUpdates(t, "digest", confined(interests[k], got), confined(interests[k], want[k]))
			}
		}
	})
}

// foundBy returns the values, times and differences of each key's hits.
func foundBy(finder *arrange.Finder, schema arrange.Schema, keys int) [][]update {
	found := make([][]update, keys)
	var val column.Row
	for page, hits := range finder.All() {
		for _, hit := range hits {
			for row := hit.Lo; row < hit.Hi; row++ {
				page.Vals().Read(&val, row)
				u := update{entry{val: datumOf(&val)}, int64(page.Diffs().At(row))}
				for c := range schema.Coordinates {
					u.time[c] = page.Times()[c].At(row)
				}
				found[hit.Key] = append(found[hit.Key], u)
			}
		}
	}
	return found
}

// A checkpoint of an earlier release may have updates that were advanced into the very epoch at which it resumes.
func TestARestoredTraceCountsAsCompactedToItsLastEpoch(t *testing.T) {
	schema := narrow
	schema.Coordinates = 2
	trace := arrange.NewSpine(schema)
	reader := newClaim(trace)
	trace.Restore([]*arrange.RawBatch{batchOf(schema, []update{{entry{time: Time{7, 3}}, 1}})})
	if got := reader.Since(); got != (Time{7}) {
		t.Errorf("Since = %v, want epoch 7", got)
	}
}
