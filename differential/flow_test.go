package differential_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/timely"
)

func runFlow(t *testing.T, workers int, build func(*timely.Scope), program func(*differential.Flow) error) {
	t.Helper()
	if err := differential.Run(t.Context(), timely.Config{Workers: workers}, build, program); err != nil {
		t.Fatal(err)
	}
}

// Each transaction moves money between accounts. Every snapshot must add up, in both views.
func TestConcurrentTransactionsAreAtomicAndVisible(t *testing.T) {
	const writers, transfers = 4, 100
	entries := differential.NewTable[pair[int, int]]("entries")
	balances, credits := differential.NewView[pair[int, int64]]("balances"), differential.NewView[pair[bool, int64]]("credits")
	build := func(s *timely.Scope) {
		balances.Show(differential.Sum(entries.In(s)))
		credits.Show(differential.Count(differential.Map(entries.In(s), func(e cell) bool { return e.Val > 0 })))
	}
	transfer := func(flow *differential.Flow, account int, done int64) error {
		tx := flow.Begin()
		entries.Insert(tx, kv(account, +1))
		entries.Insert(tx, kv(writers, -1))
		err := tx.Commit(t.Context())
		snapshot := flow.Snapshot()
		now, epoch := balances.At(snapshot), int64(snapshot.Epoch())
		if !slices.Equal(differential.Lookup(now, account), []int64{done}) || now.Count(kv(writers, -epoch)) != 1 || credits.At(snapshot).Count(kv(true, epoch)) != 1 {
			t.Errorf("after transfer %d to %d, epoch %d has %v", done, account, epoch, slices.Collect(now.All()))
		}
		return err
	}
	for _, workers := range []int{1, 3} {
		runFlow(t, workers, build, func(flow *differential.Flow) error {
			var wg sync.WaitGroup
			errs := make([]error, writers)
			for account := range writers {
				wg.Go(func() {
					for i := int64(1); i <= transfers && errs[account] == nil; i++ {
						errs[account] = transfer(flow, account, i)
					}
				})
			}
			wg.Wait()
			return errors.Join(errs...)
		})
	}
}

func TestContentsAreSortedAndNeverChange(t *testing.T) {
	type row = pair[string, int]
	table, view := differential.NewTable[row]("rows"), differential.NewView[row]("rows")
	if view.Now().Len() != 0 || len(slices.Collect(view.All())) != 0 || view.Now().Count(row{}) != 0 || differential.Lookup(view.Now(), "") != nil {
		t.Error("a view is not empty before its run")
	}
	var first *differential.Contents[row]
	runFlow(t, 2, func(s *timely.Scope) { view.Show(table.In(s)) }, func(flow *differential.Flow) error {
		tx := flow.Begin()
		for _, r := range []row{kv("ab", 1), kv("a", 7), kv("a", -3), kv("a", 7), kv("", 0)} {
			table.Insert(tx, r)
		}
		table.Update(tx, kv("a", 5), -1)
		err := tx.Commit(t.Context())
		first, tx = view.Now(), flow.Begin()
		table.Remove(tx, kv("a", -3))
		_, submitErr := tx.Submit(t.Context()) // Run finishes it.
		return errors.Join(err, submitErr)
	})
	if got, want := slices.Collect(first.All()), []row{kv("", 0), kv("a", -3), kv("a", 7), kv("ab", 1)}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if got, want := maps.Collect(view.Now().Counts()), (map[row]int64{kv("", 0): 1, kv("a", 5): -1, kv("a", 7): 2, kv("ab", 1): 1}); !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if got := differential.Lookup(first, "a"); !slices.Equal(got, []int{-3, 7}) {
		t.Errorf("got %v under a, want -3 and 7", got)
	}
}

func TestAKeyedTableKeepsTheLastWrite(t *testing.T) {
	table, view := differential.NewKeyedTable[int, int]("cells"), differential.NewView[cell]("cells")
	runFlow(t, 2, func(s *timely.Scope) { view.Show(table.In(s.Nest("inner")).Leave()) }, func(flow *differential.Flow) error {
		first, second := flow.Begin(), flow.Begin()
		table.Set(second, 1, 9)
		table.Set(second, 1, 2)
		table.Delete(second, 2)
		table.Set(first, 1, 5)
		table.Set(first, 2, 5)
		return errors.Join(first.Commit(t.Context()), second.Commit(t.Context()))
	})
	if got := slices.Collect(view.All()); !slices.Equal(got, []cell{kv(1, 2)}) {
		t.Errorf("got %v, want only {1 2}", got)
	}
}

func TestASubscriptionStartsWithTheContentsAndOutlivesTheRun(t *testing.T) {
	table, view := differential.NewTable[int]("numbers"), differential.NewView[int]("numbers")
	var sub, closed *differential.Subscription[int]
	runFlow(t, 2, func(s *timely.Scope) { view.Show(table.In(s)) }, func(flow *differential.Flow) (err error) {
		for n := range 3 {
			if n == 2 {
				sub, _ = view.Subscribe(flow)
				closed, _ = view.Subscribe(flow)
				closed.Close()
			}
			tx := flow.Begin()
			table.Insert(tx, -n)
			err = errors.Join(err, tx.Commit(t.Context()))
		}
		return err
	})
	for _, want := range [][]update[int]{{at(-1, 1, 2), at(0, 1, 2)}, {at(-2, 1, 3)}} {
		if got, err := sub.Next(t.Context()); err != nil || !slices.Equal(got, want) {
			t.Errorf("got %v, %v; want %v", got, err, want)
		}
	}
	for _, s := range []*differential.Subscription[int]{sub, closed} {
		if got, err := s.Next(t.Context()); !errors.Is(err, io.EOF) {
			t.Errorf("got %v, %v; want the end", got, err)
		}
	}
}

func TestEveryFailureOfAFlowIsReturned(t *testing.T) {
	table, view := differential.NewTable[int]("numbers"), differential.NewView[int]("inverses")
	show := func(s *timely.Scope) { view.Show(differential.Map(table.In(s), func(n int) int { return 1 / n })) }
	commit := func(flow *differential.Flow, table *differential.Table[int], n int) (*differential.Tx, error) {
		tx := flow.Begin()
		table.Insert(tx, n)
		return tx, tx.Commit(t.Context())
	}
	for want, test := range map[string]struct {
		build   func(*timely.Scope)
		program func(*differential.Flow) error
	}{
		"mine":        {show, func(*differential.Flow) error { return errors.New("mine") }},
		"panic: mine": {show, func(*differential.Flow) error { panic("mine") }},
		"Map: panic: runtime error: integer divide by zero": {show, func(flow *differential.Flow) error {
			if _, err := commit(flow, table, 0); err == nil {
				t.Error("a commit that failed returned no error")
			}
			return nil
		}},
		`table "other" is not part of the dataflow`: {show, func(flow *differential.Flow) error {
			_, err := commit(flow, differential.NewTable[int]("other"), 1)
			return err
		}},
		`view "other" is not part of the dataflow`: {show, func(flow *differential.Flow) error {
			_, err := differential.NewView[int]("other").Subscribe(flow)
			return err
		}},
		"already submitted": {show, func(flow *differential.Flow) error {
			tx, _ := commit(flow, table, 1)
			return tx.Commit(t.Context())
		}},
		"context canceled": {show, func(flow *differential.Flow) error {
			ctx, cancel := context.WithCancel(t.Context())
			cancel()
			return flow.Await(ctx, 1)
		}},
		`view "inverses": the view already shows a collection`: {build: func(s *timely.Scope) { show(s); show(s) }},
		"it must leave first": {build: func(s *timely.Scope) { view.Show(table.In(s.Nest("loop"))) }},
	} {
		if err := differential.Run(t.Context(), timely.Config{Workers: 2}, test.build, test.program); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAFlowRefusesTransactionsAfterItsEnd(t *testing.T) {
	var late *differential.Tx
	runFlow(t, 1, func(*timely.Scope) {}, func(flow *differential.Flow) error {
		late = flow.Begin()
		return flow.Begin().Commit(t.Context())
	})
	if err := late.Commit(t.Context()); !errors.Is(err, differential.ErrEnded) {
		t.Errorf("got %v, want ErrEnded", err)
	}
}

func TestALargeTransactionReachesASubscriberInOrder(t *testing.T) {
	words, view := differential.NewTable[string]("words"), differential.NewView[string]("words")
	err := differential.Run(t.Context(), timely.Config{Workers: 3}, func(s *timely.Scope) { view.Show(words.In(s)) }, func(flow *differential.Flow) error {
		subscription, err := view.Subscribe(flow)
		if err != nil {
			return err
		}
		defer subscription.Close()
		var want, got []string
		tx := flow.Begin()
		for i := range 2000 {
			want = append(want, fmt.Sprint(i%7, [...]string{" ", " with a long start "}[i%2], i*7919%2003))
			words.Insert(tx, want[i])
		}
		for err = tx.Commit(t.Context()); err == nil && len(got) == 0; {
			var updates []differential.Update[string]
			updates, err = subscription.Next(t.Context())
			for _, u := range updates {
				got = append(got, u.Record)
			}
		}
		if slices.Sort(want); !slices.Equal(got, want) || !slices.Equal(slices.Collect(view.All()), want) {
			t.Errorf("got %d words, not in order or not all", len(got))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestALargeViewCanBeSubscribedToAndThenWritten(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // A deadlock then fails at once.
		table, view := differential.NewTable[int]("numbers"), differential.NewView[int]("numbers")
		runFlow(t, 1, func(s *timely.Scope) { view.Show(table.In(s)) }, func(flow *differential.Flow) error {
			tx := flow.Begin()
			for n := range 70_000 {
				table.Insert(tx, n)
			}
			loadErr := tx.Commit(t.Context())
			_, subscribeErr := view.Subscribe(flow)
			return errors.Join(loadErr, subscribeErr, flow.Begin().Commit(t.Context()))
		})
	})
}
