package rel_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/durable"
	"github.com/gyre-dataflow/gyre/internal/checkpoint"
	"github.com/gyre-dataflow/gyre/internal/checkpoint/store"
	"github.com/gyre-dataflow/gyre/internal/column"
	"github.com/gyre-dataflow/gyre/internal/coordinator"
	"github.com/gyre-dataflow/gyre/internal/disk"
	"github.com/gyre-dataflow/gyre/internal/record"
	"github.com/gyre-dataflow/gyre/internal/rel"
	"github.com/gyre-dataflow/gyre/internal/testkit/effort"
	"github.com/gyre-dataflow/gyre/timely"
)

// coordinate runs a dataflow of tables and views while program uses them.
func coordinate(t *testing.T, config timely.Config, build func(*timely.Scope), program func(*coordinator.Coordinator) error) {
	t.Helper()
	c, ended := coordinator.New(t.Context()), make(chan error, 1)
	go func() { ended <- c.Run(config, build) }()
	err := c.Await(t.Context(), 0)
	if err == nil {
		err = program(c)
	}
	c.Close()
	if err := errors.Join(err, <-ended); err != nil {
		t.Fatal(err)
	}
}

// read returns the records of a view between two bounds, and fails the test unless they are in order.
func read(t *testing.T, view *coordinator.View, of *rel.Columnar, from, through row) bag {
	t.Helper()
	encode := func(bound row) []byte { return of.AppendOrdered(nil, columnsOf(of, 1, bound), len(bound), 0) }
	got := bag{}
	var last row
	for block, counts := range view.Latest().Columns(encode(from), encode(through)) {
		for i, count := range counts {
			r := rowAt(block, of.Fields(), i)
			if len(got) > 0 && compareRows(last, r) >= 0 {
				t.Errorf("%v came after %v", r, last)
			}
			got.add(r, count)
			last = r
		}
	}
	return got
}

// checkReads compares reads of the whole view, of ranges and of keys with the oracle.
func checkReads(t *testing.T, r *rand.Rand, view *coordinator.View, fields []record.Schema, all bag) {
	t.Helper()
	bound := func() row { return randomRow(r, fields[:r.IntN(min(3, len(fields))+1)]) }
	key := bound()
	for _, bounds := range [][2]row{{}, {bound(), bound()}, {key, key}} {
		want := bag{}
		for _, c := range all {
			if compareRows(c.row, bounds[0]) >= 0 && compareRows(c.row, bounds[1]) <= 0 {
				want.add(c.row, c.count)
			}
		}
		if got := read(t, view, must(rel.NewColumnar(fields...)), bounds[0], bounds[1]); got.String() != want.String() {
			t.Errorf("between %v and %v, got\n%v\nwant\n%v", bounds[0], bounds[1], got, want)
		}
	}
}

// exported returns a table as its folder has it.
func exported(dir, name string) bag {
	table, rows := must(checkpoint.ReadTable(store.Folder{Files: disk.Real, Dir: dir}, name)), bag{}
	of := must(rel.ColumnarOf(table.Schema))
	codec := must(of.Codec(rel.InOrder))
	format, _ := codec.Formats()
	var one column.Records
	for code, count := range table.Rows() {
		one.Reset(format.Shape())
		format.EncodeOrdered(&one, code)
		rows.add(rowAt(rel.ColumnsOf(codec.Decode(&one, &one)), of.Fields(), 0), count)
	}
	return rows
}

// Each run has other workers than the last. With a version it loads the plan's state, and otherwise rebuilds it.
func TestTablesAndViewsOfColumnsSurviveRestarts(t *testing.T) {
	for seed := range effort.Pick[uint64](8, 100) {
		r, dir := rand.New(rand.NewPCG(seed, 1)), t.TempDir()
		fields := randomFields(r)
		of, p := must(rel.NewColumnar(fields...)), planner{r, [][]record.Schema{fields}}.plan(r.IntN(3))
		table, contents, history := coordinator.NewColumnTable("t", of), bag{}, randomHistory(r, fields)
		options := durable.Options{Every: time.Millisecond, Version: []string{"", "1"}[seed%2]}
		for writes := range slices.Chunk(history, 6) {
			view := coordinator.NewView("v")
			build := func(s *timely.Scope) { coordinator.Show(p.build([]*rel.Collection{table.In(s)}), view) }
			coordinate(t, timely.Config{Workers: 1 + r.IntN(3), Store: options.In(dir)}, build, func(c *coordinator.Coordinator) error {
				for together := range slices.Chunk(writes, 3) {
					checkReads(t, r, view, p.fields, p.eval([]bag{contents}))
					tx := c.Begin()
					for _, u := range together {
						if data := columnsOf(of, r.IntN(4), u.row); u.diff == -1 {
							table.Remove(&tx, data)
							contents.add(u.row, -min(max(contents[u.row.text()].count, 0), 1))
						} else {
							table.Update(&tx, data, u.diff)
							contents.add(u.row, u.diff)
						}
					}
					if err := tx.Commit(t.Context()); err != nil {
						return err
					}
				}
				checkReads(t, r, view, p.fields, p.eval([]bag{contents}))
				return nil
			})
			if got := exported(dir, "t"); got.String() != contents.String() {
				t.Errorf("the folder has\n%v\nwant\n%v", got, contents)
			}
		}
		if t.Failed() {
			t.Fatalf("seed %d: %s", seed, p.text)
		}
	}
}

// order has every kind of field, and more than eight words of numbers.
type order = differential.Pair[int32, orderDetails]

type orderDetails struct {
	Note     differential.Maybe[string]
	Placed   time.Time
	Items    []string
	Prices   [10]int64
	Discount differential.Maybe[float32]
}

func orders(lo, hi int32) (all []order) {
	for i := lo; i < hi; i++ {
		details := orderDetails{Prices: [10]int64{9: -int64(i)}}
		if i%2 == 1 {
			details.Note, details.Discount = differential.Maybe[string]{OK: true, Val: "a\x00b"}, differential.Maybe[float32]{OK: true, Val: -0.5}
			details.Placed, details.Items = time.Unix(int64(i), 7).UTC(), []string{"", "tea"}
		}
		all = append(all, order{Key: i, Val: details})
	}
	return all
}

func TestGoValuesAndColumnsShareATable(t *testing.T) {
	ctx, of := t.Context(), must(rel.ColumnarOf(record.Describe(reflect.TypeFor[order]())))
	config := timely.Config{Workers: 2, Store: durable.In(t.TempDir())}
	typed, typedView := differential.NewTable[order]("orders"), differential.NewView[order]("orders")
	runTyped := func(want, inserted []order) {
		err := differential.Run(ctx, config, func(s *timely.Scope) {
			// The records become columns, are indexed as such, and are read from that index as Go values.
			columns := (*rel.Collection)(typed.In(s)).Recast(of).Select("All", selectAll).Recast(rel.TypeOf[order]())
			typedView.Show(differential.Arrange((*differential.Collection[order])(columns)))
		}, func(f *differential.Flow) error {
			if got := slices.Collect(typedView.All()); !reflect.DeepEqual(got, want) {
				t.Errorf("got  %v\nwant %v", got, want)
			}
			return insert(ctx, f, typed, inserted)
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	runTyped(nil, orders(0, 4))

	table, view := coordinator.NewColumnTable("orders", of), coordinator.NewView("orders")
	coordinate(t, config, func(s *timely.Scope) { coordinator.Show(table.In(s), view) }, func(c *coordinator.Coordinator) error {
		tx := c.Begin()
		for block := range view.Latest().Columns(nil, nil) {
			table.Remove(&tx, block)
			moved := of.Clone(block)
			moved.Fields[0].Values().Transform(&block.Fields[0].Values().Vector, func(key uint64) uint64 { return key - 10 })
			table.Update(&tx, moved, 1)
		}
		return tx.Commit(ctx)
	})
	want := orders(0, 4)
	for i := range want {
		want[i].Key -= 10
	}
	runTyped(want, nil)
}

func selectAll(in *rel.Chunk, kept []int) []int {
	for i := range in.Len() {
		kept = append(kept, i)
	}
	return kept
}

func insert(ctx context.Context, f *differential.Flow, table *differential.Table[order], records []order) error {
	tx := f.Begin()
	for _, r := range records {
		table.Insert(tx, r)
	}
	return tx.Commit(ctx)
}
