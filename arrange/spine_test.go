package arrange_test

import (
	"math/bits"
	"slices"
	"testing"

	"github.com/gyre-dataflow/gyre/arrange"
)

// claim is a reader, and what it should see.
type claim struct {
	*arrange.Reader
	since    Time
	finished bool
	accepted []update
	unread   [][]update
}

func newClaim(trace *arrange.Spine) *claim {
	c := new(claim)
	c.Reader = trace.NewReader(func() (Time, bool) { return c.since, !c.finished })
	return c
}

func (c *claim) accept(batches int) {
	for _, updates := range c.unread[:batches] {
		c.Acknowledge()
		c.accepted = append(c.accepted, updates...)
	}
	c.unread = c.unread[batches:]
}

// asOf returns what the updates amount to for a reader at since or later.
func asOf(since Time, updates []update) []update {
	updates = slices.Clone(updates)
	for i := range updates {
		updates[i].time = updates[i].time.Join(since)
	}
	return consolidated(updates)
}

func (c *claim) check(t *testing.T, schema arrange.Schema) {
	t.Helper()
	for _, b := range c.Batches() {
		checkBatch(t, schema, b, consolidated(contents(schema, b)))
	}
	requireUpdates(t, "trace", asOf(c.since, contents(schema, c.Batches()...)), asOf(c.since, c.accepted))
}

func mergeFully(t *testing.T, trace *arrange.Spine) {
	t.Helper()
	for calls := 0; trace.MergeIdle(); calls++ {
		if calls > 1000 {
			t.Fatal("MergeIdle never runs out of work")
		}
	}
}

func TestEachReaderSeesWhatItAcknowledged(t *testing.T) {
	const epochs = 40
	inWorlds(t, 25, func(t *testing.T, w *world) {
		t.Helper()
		trace := arrange.NewSpine(w.schema)
		claims := []*claim{newClaim(trace), newClaim(trace)}
		for epoch := range uint64(epochs) {
			updates := w.draw(w.IntN(2+w.size/pick(w, []int{3, 30, 300})), Time{epoch}, 3)
			for i := range updates {
				updates[i].time[0] = epoch
			}
			b := batchOf(w.schema, updates)
			trace.Insert(b, Frontier{{epoch + 1}})
			if !trace.Upper().Equal(Frontier{{epoch + 1}}) {
				t.Fatalf("Upper = %v after epoch %d", trace.Upper(), epoch)
			}
			for _, c := range claims {
				if b != nil {
					c.unread = append(c.unread, updates)
				}
				c.accept(w.IntN(len(c.unread) + 1))
				if w.IntN(4) == 0 {
					c.since = c.since.Join(w.after(Time{epoch}, 2))
				}
			}
			if w.IntN(3) == 0 {
				trace.MergeIdle()
			}
			if w.size < 1000 || epoch%16 == 15 {
				pick(w, claims).check(t, w.schema)
			}
		}
		mergeFully(t, trace)
		pick(w, claims).check(t, w.schema)
	})
}

// insertKeys inserts and acknowledges one update for each key from lo to hi.
func insertKeys(trace *arrange.Spine, lo, hi int, at Time, diff int64, readers ...*claim) {
	var updates []update
	for k := lo; k < hi; k++ {
		updates = append(updates, update{entry{key: number(k), time: at}, diff})
	}
	upper := at
	upper[trace.Schema().Coordinates-1]++
	trace.Insert(batchOf(trace.Schema(), updates), Frontier{upper})
	for _, c := range readers {
		c.Acknowledge()
	}
}

func TestAMergeSharesOnlyThePagesThatItWouldNotChange(t *testing.T) {
	const n = 30_000
	for since, wantShared := range []bool{true, false} {
		trace := arrange.NewSpine(narrow)
		reader := newClaim(trace)
		insertKeys(trace, 0, n, Time{}, 1, reader)
		first := trace.Batches()[0].Pages()[0]
		reader.since = Time{uint64(since)}
		for epoch := range 2 {
			insertKeys(trace, (epoch+1)*n, (epoch+2)*n, Time{uint64(epoch + 1)}, 1, reader)
		}
		merged := trace.Batches()[0]
		if shared := merged.Pages()[0] == first; merged.Len() != 2*n || merged.Earliest() != reader.since || shared != wantShared {
			t.Errorf("since %d: the merge has %d updates from %v on, and shared is %t", since, merged.Len(), merged.Earliest(), shared)
		}
	}
}

func TestTheNumberOfBatchesStaysLogarithmic(t *testing.T) {
	for name, size := range map[string]func(i int) int{
		"single":    func(int) int { return 1 },
		"equal":     func(int) int { return 100 },
		"shrinking": func(i int) int { return 1 + 20_000/(i+1) },
		"bursts":    func(i int) int { return 1 + i%200/199*20_000 },
	} {
		trace := arrange.NewSpine(narrow)
		c, total := newClaim(trace), 0
		for i := range 1000 {
			insertKeys(trace, total, total+size(i), Time{uint64(i)}, 1, c)
			total += size(i)
			if n := len(c.Batches()); n > 2*bits.Len(uint(total))+2 || trace.Len() != total {
				t.Fatalf("%s: %d batches hold %d of %d updates", name, n, trace.Len(), total)
			}
		}
	}
}

func TestMergeIdleFreesDeletedDataOnceEveryReaderAllows(t *testing.T) {
	const inserted, deleted = 30_000, 20_000
	for name, release := range map[string]func(*claim){
		"advancing": func(c *claim) { c.since = Time{2} },
		"finishing": func(c *claim) { c.finished = true },
	} {
		trace := arrange.NewSpine(narrow)
		fast, slow := newClaim(trace), newClaim(trace)
		insertKeys(trace, 0, inserted, Time{0}, +1, fast, slow)
		insertKeys(trace, 0, deleted, Time{1}, -1, fast, slow)
		lent := slices.Clone(fast.Batches())
		before := contents(narrow, lent...)

		fast.since = Time{2}
		mergeFully(t, trace)
		if trace.Len() != inserted+deleted {
			t.Errorf("%s: %d updates are left while a reader needs them all", name, trace.Len())
		}
		release(slow)
		mergeFully(t, trace)
		if trace.Len() != inserted-deleted {
			t.Errorf("%s: %d updates are left, want %d", name, trace.Len(), inserted-deleted)
		}
		requireUpdates(t, "batches lent earlier", contents(narrow, lent...), before)
	}
}

func TestATraceWithoutReadersStoresNothing(t *testing.T) {
	trace := arrange.NewSpine(narrow)
	insertKeys(trace, 0, 10, Time{0}, 1)
	if trace.Len() > 0 {
		t.Errorf("%d updates are stored before any reader", trace.Len())
	}
	c := newClaim(trace)
	insertKeys(trace, 0, 10, Time{1}, 1, c)
	c.finished = true
	mergeFully(t, trace)
	if trace.Len() > 0 || len(c.Batches()) > 0 {
		t.Errorf("%d updates are stored after the last reader", trace.Len())
	}
}
