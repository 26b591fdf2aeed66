package arrange_test

import (
	"math/rand/v2"
	"testing"

	"github.com/gyre-dataflow/gyre/internal/fastpath"
)

func TestSealTalliesUpdatesThatFillTheirRanges(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	for _, c := range []struct{ keys, vals, times int }{{1, 1, 1}, {30_000, 1, 1}, {700, 7, 4}, {3, 4000, 2}} {
		updates := make([]update, 20_000)
		for i := range updates {
			e := entry{key: number(1000 + r.IntN(c.keys)), val: number(r.IntN(c.vals)), time: Time{uint64(5 + r.IntN(c.times))}}
			updates[i] = update{e, (r.Int64N(3) - 1) << 40}
		}
		trial := fastpath.Try(t)
		checkBatch(t, narrow, batchOf(narrow, updates), consolidated(updates))
		if trial.Taken(fastpath.Tally) == 0 {
			t.Errorf("%+v: the updates were sorted", c)
		}
	}
}
