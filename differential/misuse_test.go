package differential_test

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/iterate"
	"github.com/gyre-dataflow/gyre/timely"
)

type order struct {
	ID    int
	Lines []struct{ Price *float64 }
}

func TestMisuseIsAnErrorAtTheUsersLine(t *testing.T) {
	first := func(_, a, _ int) int { return a }
	for _, test := range []struct {
		want  string
		build func(in *differential.Input[cell], c *collection[cell])
	}{
		{"Distinct: differential_test.order.Lines[i].Price has type *float64", func(_ *differential.Input[cell], c *collection[cell]) {
			differential.Map(c, func(cell) order { return order{} }).Distinct()
		}},
		{"Filter: panic: interface conversion", func(in *differential.Input[cell], c *collection[cell]) {
			in.Insert(cell{})
			(*collection[string])(c).Filter(func(string) bool { return true })
		}},
		{"Reduce: map[int]int has type map[int]int", func(_ *differential.Input[cell], c *collection[cell]) {
			differential.Reduce(c, func(int, []counted, func(map[int]int, int64)) {})
		}},
		{"Join: mixed scopes", func(_ *differential.Input[cell], c *collection[cell]) {
			differential.Join(c.Enter(c.Scope().Nest("loop")), c, first)
		}},
		{"Concat: mixed scopes", func(_ *differential.Input[cell], c *collection[cell]) {
			c.Concat(c.Enter(c.Scope().Nest("loop")))
		}},
		{"Antijoin: mixed scopes", func(_ *differential.Input[cell], c *collection[cell]) {
			differential.Antijoin(c.Enter(c.Scope().Nest("loop")), differential.Keys(c))
		}},
		{"Fixpoint: mixed scopes", func(_ *differential.Input[cell], c *collection[cell]) {
			iterate.Fixpoint(c, func(*timely.Scope, *collection[cell]) *collection[cell] { return c })
		}},
		{"Enter: mixed scopes", func(_ *differential.Input[cell], c *collection[cell]) {
			c.Enter(c.Scope().Nest("one")).Enter(c.Scope().Nest("another"))
		}},
		{"Feedback: the feedback edge is never connected", func(_ *differential.Input[cell], c *collection[cell]) {
			iterate.NewVariable[int](c.Scope().Nest("loop"))
		}},
		{"time (1) is already closed: the input is at (2)", func(in *differential.Input[cell], _ *collection[cell]) {
			in.AdvanceTo(timely.Time{2})
			in.UpdateAt(cell{}, timely.Time{1}, 1)
		}},
		{"time (0, 1) has more coordinates", func(in *differential.Input[cell], _ *collection[cell]) {
			in.AdvanceTo(timely.Time{0, 1})
		}},
		{"the input is closed", func(in *differential.Input[cell], _ *collection[cell]) {
			in.Insert(cell{})
			in.Close()
			in.Insert(cell{})
		}},
		{"Consolidate: a difference overflows", func(in *differential.Input[cell], c *collection[cell]) {
			in.Update(cell{}, math.MaxInt64)
			in.Update(cell{}, 1)
			c.Consolidate()
		}},
		{"Count: a difference overflows", func(in *differential.Input[cell], c *collection[cell]) {
			in.Update(cell{}, math.MaxInt64)
			in.UpdateAt(cell{}, timely.Time{1}, 1)
			differential.Count(c)
		}},
		{"Join: a difference overflows", func(in *differential.Input[cell], c *collection[cell]) {
			in.Update(cell{}, 1<<32)
			differential.Join(c, c, first)
		}},
		{"Negate: a difference overflows", func(in *differential.Input[cell], c *collection[cell]) {
			in.Update(cell{}, math.MinInt64)
			c.Negate()
		}},
		{"Sum: cannot sum 18446744073709551615: a difference overflows", func(in *differential.Input[cell], c *collection[cell]) {
			in.Insert(cell{})
			differential.Sum(differential.Map(c, func(cell) pair[int, uint64] { return kv(0, uint64(math.MaxUint64)) }))
		}},
		{"TopK: cannot keep 0 values", func(_ *differential.Input[cell], c *collection[cell]) { differential.TopK(c, 0) }},
		{"Delay: cannot move an update from (3) to (2)", func(in *differential.Input[cell], c *collection[cell]) {
			in.UpdateAt(cell{}, timely.Time{3}, 1)
			c.Delay(func(timely.Time, cell) timely.Time { return timely.Time{2} })
		}},
		{"AssertEmpty: stray: the count of {Key:1 Val:2} changes by +2 at time (4)", func(in *differential.Input[cell], c *collection[cell]) {
			in.UpdateAt(kv(1, 2), timely.Time{4}, 1)
			c.AssertEmpty("stray")
		}},
		{"AssertEqual: repeats: the count of {Key:1 Val:2} changes by +1", func(in *differential.Input[cell], c *collection[cell]) {
			in.Insert(kv(1, 2))
			c.AssertEqual(c.Distinct(), "repeats")
		}},
		{`scope "count up" did not converge in 50 iterations`, func(in *differential.Input[cell], c *collection[cell]) {
			in.Insert(cell{})
			iterate.FixpointWithin("count up", 50, c, func(_ *timely.Scope, c *collection[cell]) *collection[cell] {
				return differential.Map(c, func(p cell) cell { return kv(p.Key+1, 0) })
			})
		}},
		{"the changes of input 0 meet input 0 twice", func(_ *differential.Input[cell], c *collection[cell]) {
			differential.DeltaJoin(differential.DeltaOf(c, 0), c, 0, keyOf, func(cell, int) int { return 0 })
		}},
		{"a delta join leaves an input out: the changes of input 0 meet the inputs [0 1], but those of input 1 do not", func(_ *differential.Input[cell], c *collection[cell]) {
			differential.DeltaJoin(differential.DeltaOf(c, 0), c, 1, keyOf, func(cell, int) int { return 0 }).Collection()
		}},
		{"the changes of input 0 meet the inputs [0 1 2], but those of input 1 do not", func(_ *differential.Input[cell], c *collection[cell]) {
			through := func(d *differential.Delta[cell], input int) *differential.Delta[cell] {
				return differential.DeltaJoin(d, c, input, keyOf, func(r cell, _ int) cell { return r })
			}
			through(through(differential.DeltaOf(c, 0), 1), 2).Collection()
			through(differential.DeltaOf(c, 1), 0).Collection()
			through(through(differential.DeltaOf(c, 2), 0), 1).Collection()
		}},
		{"an extender must come from NewExtender", func(_ *differential.Input[cell], c *collection[cell]) {
			differential.Extend(differential.DeltaOf(c, 0), differential.Extender[cell, int]{})
		}},
		{"FromUpdates: an update at (0) cannot travel at [(1)]", func(_ *differential.Input[cell], c *collection[cell]) {
			early := timely.FromSeq(c.Scope(), slices.Values([]update[int]{{Diff: 1}}))
			differential.FromUpdates(timely.Delay(early, func(timely.Time, update[int]) timely.Time { return timely.Time{1} }))
		}},
		{"Feedback: an update is in the last possible iteration", func(in *differential.Input[cell], c *collection[cell]) {
			in.Insert(cell{})
			loop := c.Scope().Nest("loop")
			differential.NewFeedback[cell](loop).Connect(c.EnterAt(loop, func(cell) uint64 { return math.MaxUint64 }))
		}},
		{"NewKeyedInput: upserts need times that are just epochs", func(_ *differential.Input[cell], c *collection[cell]) {
			differential.NewKeyedInput[int, int](c.Scope().Nest("loop"))
		}},
		{"no history before (5), so none at (4)", func(_ *differential.Input[cell], c *collection[cell]) {
			shared := differential.Share(c)
			shared.KeepFrom(timely.Time{5})
			shared.Import(c.Scope(), timely.Time{4})
		}},
		{`table "t" works only under differential.Run`, func(_ *differential.Input[cell], c *collection[cell]) {
			differential.NewTable[int]("t").In(c.Scope())
		}},
		{"Map: panic: no\n\ngoroutine", func(in *differential.Input[cell], c *collection[cell]) {
			in.Insert(cell{})
			differential.Map(c.Distinct(), func(cell) int { panic("no") })
		}},
	} {
		err := timely.Run(t.Context(), timely.Config{Workers: 2}, func(w *timely.Worker) error {
			w.Dataflow(func(s *timely.Scope) {
				in := differential.NewInput[cell](s)
				test.build(in, in.Collection())
			})
			return nil
		})
		misuse, ok := errors.AsType[*timely.Error](err)
		if !ok || !strings.Contains(misuse.Site, "misuse_test.go:") || !strings.Contains(err.Error(), test.want) {
			t.Errorf("got %v, want %q at a line of this file", err, test.want)
		}
	}
}
