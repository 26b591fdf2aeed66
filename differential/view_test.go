package differential_test

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/internal/testkit/effort"
	"github.com/gyre-dataflow/gyre/timely"
	"github.com/gyre-dataflow/gyre/timely/timelytest"
)

func compareCells(a, b cell) int { return cmp.Or(a.Key-b.Key, a.Val-b.Val) }

// checkReads compares each way to read some contents with a scan of the records.
func checkReads(r *rand.Rand, contents *differential.Contents[cell], want bag[cell]) error {
	present := slices.DeleteFunc(slices.SortedFunc(maps.Keys(want), compareCells), func(c cell) bool { return want[c] < 0 })
	where := func(keep func(cell) bool) []cell {
		return slices.DeleteFunc(slices.Clone(present), func(c cell) bool { return !keep(c) })
	}
	from, last := kv(r.IntN(44)-22, r.IntN(9)-4), r.IntN(44)-22
	switch {
	case !maps.Equal(maps.Collect(contents.Counts()), want) || contents.Len() != len(want) || contents.Count(from) != want[from]:
		return errors.New("the counts are wrong")
	case !slices.Equal(slices.Collect(contents.From(from)), where(func(c cell) bool { return compareCells(c, from) >= 0 })):
		return fmt.Errorf("the records from %v are wrong", from)
	case !slices.Equal(slices.Collect(differential.Between(contents, from.Key, last)), where(func(c cell) bool { return from.Key <= c.Key && c.Key <= last })):
		return fmt.Errorf("the keys from %d to %d are wrong", from.Key, last)
	}
	return nil
}

// The workers go on merging the batches that old contents share, and those must not change.
func TestViewsAreReadByKeyAndRangeAsOfAnyEarlierEpoch(t *testing.T) {
	for seed := range effort.Pick[uint64](4, 40) {
		r, table, view := rand.New(rand.NewPCG(seed, 2)), differential.NewTable[cell]("cells"), differential.NewView[cell]("cells")
		config := timely.Config{Workers: 1 + r.IntN(3)}
		if seed%4 == 3 {
			config = timelytest.Config{Seed: seed, Peers: 3, Processes: 2}.Timely()
		}
		err := differential.Run(t.Context(), config, func(s *timely.Scope) { view.Show(table.In(s)) }, func(flow *differential.Flow) error {
			seen, wants := []*differential.Contents[cell]{view.Now()}, []bag[cell]{{}}
			for epoch := range 40 {
				tx, want := flow.Begin(), maps.Clone(wants[epoch])
				for range r.IntN(60) {
					c, diff := kv(r.IntN(40)-20, r.IntN(7)-3), r.Int64N(4)-1
					table.Update(tx, c, diff)
					want.add(c, diff)
				}
				if err := tx.Commit(t.Context()); err != nil {
					return err
				}
				seen, wants = append(seen, view.Now()), append(wants, want)
				for _, i := range []int{epoch + 1, r.IntN(len(seen))} {
					if err := checkReads(r, seen[i], wants[i]); err != nil {
						return fmt.Errorf("epoch %d, as of epoch %d: %w", epoch+1, i, err)
					}
				}
			}
			return nil
		})
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
	}
}

func TestASubscriberThatLagsHoldsNoCommitBackAndLosesNothing(t *testing.T) {
	const transactions, size = 300, 1000
	table, view := differential.NewTable[int]("numbers"), differential.NewView[int]("numbers")
	runFlow(t, 3, func(s *timely.Scope) { view.Show(table.In(s)) }, func(flow *differential.Flow) error {
		sub, err := view.Subscribe(flow)
		for n := 0; n < transactions*size && err == nil; n += size {
			tx := flow.Begin()
			for i := range size {
				table.Insert(tx, n+i)
			}
			_, err = tx.Submit(t.Context())
		}
		if err := cmp.Or(err, flow.Await(t.Context(), transactions)); err != nil {
			return err
		}
		for read := range transactions {
			changes, err := sub.Next(t.Context())
			if err != nil || len(changes) != size || changes[0] != at(read*size, 1, uint64(read+1)) {
				return fmt.Errorf("transaction %d came as %d changes: %w", read, len(changes), err)
			}
		}
		return nil
	})
}

func TestASubscriberThatStopsIsCutOffButNotByOneLargeTransaction(t *testing.T) {
	effort.NeedsFull(t, "it takes some hundred megabytes")
	table, view := differential.NewTable[int]("pages"), differential.NewView[string]("pages")
	build := func(s *timely.Scope) {
		view.Show(differential.Map(table.In(s), func(n int) string { return fmt.Sprint(n, strings.Repeat(" ", 1<<20)) }))
	}
	runFlow(t, 2, build, func(flow *differential.Flow) error {
		write := func(from, to int, diff int64) error {
			tx := flow.Begin()
			for n := from; n < to; n++ {
				table.Update(tx, n, diff)
			}
			return tx.Commit(t.Context())
		}
		reader, err := view.Subscribe(flow)
		stopped, otherErr := view.Subscribe(flow)
		if err := errors.Join(err, otherErr, write(0, 140, +1), write(0, 1, -1)); err != nil {
			return err
		}
		if changes, err := reader.Next(t.Context()); len(changes) != 140 {
			return fmt.Errorf("the large transaction came as %d changes: %w", len(changes), err)
		}
		reader.Close()
		for n := 1; n < 140 && err == nil; n++ {
			err = write(n, n+1, -1)
		}
		if _, got := stopped.Next(t.Context()); !errors.Is(got, differential.ErrFellBehind) {
			t.Errorf("the subscriber that stopped gets %v", got)
		}
		return err
	})
}
