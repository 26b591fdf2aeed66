package arrange_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/gyre-dataflow/gyre/arrange"
	"github.com/gyre-dataflow/gyre/progress"
)

type (
	typedUpdate = arrange.Update[string, int8]
	frontier    = progress.Antichain[progress.Time]
)

func newTrace(t *testing.T) *arrange.Trace[string, int8] {
	t.Helper()
	trace, err := arrange.NewTrace[string, int8](2)
	if err != nil {
		t.Fatal(err)
	}
	return trace
}

func accumulate(updates []typedUpdate, at progress.Time, wanted func(typedUpdate) bool) map[typedUpdate]int64 {
	counts := map[typedUpdate]int64{}
	for _, u := range updates {
		if u.Time.LessEqual(at) && wanted(u) {
			counts[typedUpdate{Key: u.Key, Val: u.Val}] += u.Diff
		}
	}
	maps.DeleteFunc(counts, func(_ typedUpdate, n int64) bool { return n == 0 })
	return counts
}

func TestATraceAccumulatesAsAListDoes(t *testing.T) {
	for seed := range uint64(12) {
		random, trace := rand.New(rand.NewPCG(seed, 0)), newTrace(t)
		someKey := func() string { return strings.Repeat("k", random.IntN(3)) + fmt.Sprint(random.IntN(5<<seed)) }
		var list []typedUpdate
		for epoch := range uint64(10) {
			for range random.IntN(2 << seed) {
				u := typedUpdate{Key: someKey(), Val: int8(random.IntN(4) - 2), Time: progress.Time{epoch + random.Uint64N(3), random.Uint64N(3)}, Diff: random.Int64N(5) - 2}
				trace.Add(u)
				list = append(list, u)
			}
			trace.Seal(frontier{{epoch + 1}})
			trace.CompactTo(progress.Time{epoch - min(epoch, random.Uint64N(3))})
			if random.IntN(2) == 0 {
				trace.Tidy()
			}
			var stored []typedUpdate
			for _, batch := range trace.Batches() {
				stored = slices.AppendSeq(stored, batch.All())
			}
			at, key := progress.Time{epoch, random.Uint64N(3)}, someKey()
			all, ofKey := func(typedUpdate) bool { return true }, func(u typedUpdate) bool { return u.Key == key }
			if !maps.Equal(accumulate(stored, at, all), accumulate(list, at, all)) {
				t.Fatalf("seed %d: the batches differ from the list at %v", seed, at)
			}
			if got, want := accumulate(trace.Lookup(key), at, all), accumulate(list, at, ofKey); !maps.Equal(got, want) {
				t.Fatalf("seed %d: at %v, %s has %v, want %v", seed, at, key, got, want)
			}
		}
	}
}

func TestABatchIsConsolidated(t *testing.T) {
	trace := newTrace(t)
	for _, u := range []typedUpdate{{Key: "a", Val: 2, Diff: 1}, {Key: "b", Diff: 1}, {Key: "a", Val: -1, Diff: 1}, {Key: "b", Diff: -1}, {Key: "a", Val: 2, Diff: 2}} {
		trace.Add(u)
	}
	batch, want := trace.Seal(frontier{{1}}), []typedUpdate{{Key: "a", Val: -1, Diff: 1}, {Key: "a", Val: 2, Diff: 3}}
	if got := slices.Collect(batch.All()); !slices.Equal(got, want) || batch.Len() != 2 || batch.Keys() != 1 {
		t.Errorf("got %v: %d updates of %d keys", got, batch.Len(), batch.Keys())
	}
	if batch := trace.Seal(nil); batch != nil {
		t.Errorf("sealing nothing gave %d updates", batch.Len())
	}
}

func TestMistakesAreNamed(t *testing.T) {
	if _, err := arrange.NewTrace[int, func()](1); err == nil || !strings.Contains(err.Error(), "func()") {
		t.Errorf("a value that is a function: %v", err)
	}
	if _, err := arrange.NewTrace[int, int](0); err == nil {
		t.Error("times without coordinates were accepted")
	}
	trace := newTrace(t)
	trace.Seal(frontier{{5}})
	for want, mistake := range map[string]func(){
		"is sealed to":     func() { trace.Add(typedUpdate{Time: progress.Time{4}}) },
		"more coordinates": func() { trace.Add(typedUpdate{Time: progress.Time{5, 0, 1}}) },
		"cannot seal to":   func() { trace.Seal(frontier{{4}}) },
	} {
		func() {
			defer func() {
				if got := fmt.Sprint(recover()); !strings.Contains(got, want) {
					t.Errorf("got %s, want a panic with %q", got, want)
				}
			}()
			mistake()
		}()
	}
}
