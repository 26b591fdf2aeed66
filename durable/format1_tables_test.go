//go:build full || race

package durable_test

import (
	"context"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/durable"
	"github.com/gyre-dataflow/gyre/internal/disk"
	"github.com/gyre-dataflow/gyre/internal/testkit/disktest"
	"github.com/gyre-dataflow/gyre/timely"
)

// A result is the counts of a view's records.
type result = map[keyed]int64

func noSink(int) durable.Sink[keyed] { return nil }

func (d *depot) results() (all []result) {
	for _, view := range d.views[:d.published] {
		all = append(all, maps.Collect(view.Now().Counts()))
	}
	return all
}

// recompute returns the results after each of some transactions, and before the first, from a run that keeps nothing.
func (j tableJob) recompute(t *testing.T, n int) (all [][]result) {
	t.Helper()
	d := newDepot(noSink, differential.Constant[int64])
	must(t, d.run(t.Context(), timely.Config{Workers: 1}, j, func(flow *differential.Flow) error {
		all = append(all, d.results())
		for _, movements := range j.movements(n) {
			if err := d.commit(flow, movements); err != nil {
				return err
			}
			all = append(all, d.results())
		}
		return nil
	}))
	return all
}

// showingTables returns a later version of the job, which has a result for each of its tables too.
func (j tableJob) showingTables() tableJob {
	build := j.build
	j.build = func(d *depot) {
		build(d)
		if d.uses["stock"] {
			d.publish(d.stockIn())
		}
		if d.uses["prices"] {
			d.publish(d.pricesIn())
		}
		if d.uses["routes"] {
			d.publish(differential.Map(d.routesIn(), func(e edge) keyed { return keyed{Key: e.Src, Val: e.Dst} }))
		}
		if d.uses["parcels"] {
			d.publish(differential.Map(d.parcelsIn(), func(p parcel) keyed { return keyed{Key: p.Sizes[8], Val: int64(len(p.Label))} }))
		}
	}
	return j
}

// A legacy is a copy, on a forgetful disk, of a folder of format 1 and of the files of its sinks.
type legacy struct {
	tableJob
	files    *disktest.Forgetful
	original map[string]string
	constant func(*timely.Scope, ...int64) *differential.Collection[int64]
	// want has the right results at each epoch, and acknowledged is the last transaction that must have survived.
	want         [][]result
	acknowledged int
}

// furtherTransactions is how many the tests add to a folder, at most.
const furtherTransactions = 9

func legacyIn(t *testing.T, dir string, job tableJob) legacy {
	t.Helper()
	want := job.recompute(t, job.logged+furtherTransactions)
	return legacy{tableJob: job, original: contentsOf(t, dir), constant: differential.Constant[int64], want: want, acknowledged: job.logged}
}

func (l legacy) copied(t *testing.T) *legacy {
	t.Helper()
	l.files = disktest.New()
	for name, text := range l.original {
		file, err := l.files.Open(filepath.Join("state", name), os.O_WRONLY|os.O_CREATE)
		must(t, err)
		_, err = file.WriteAt([]byte(text), 0)
		must(t, err)
		must(t, file.Sync())
	}
	must(t, l.files.SyncDir("state"))
	return &l
}

func (l *legacy) sink(result int) durable.Sink[keyed] {
	if _, found := l.original[sinkName(result)]; !found {
		return nil
	}
	return durable.FileOn[keyed](l.files, durable.CSV, filepath.Join("state", sinkName(result)))
}

// resume goes on until the folder has so many further transactions, and checks the views at every epoch. Then the program returns end.
func (l *legacy) resume(ctx context.Context, workers int, options durable.Options, further int, end error) error {
	d, movements := newDepot(l.sink, l.constant), l.movements(l.logged+further)
	return d.run(ctx, timely.Config{Workers: workers, Store: options.On(l.files).In("state")}, l.tableJob, func(flow *differential.Flow) error {
		start := int(flow.Snapshot().Epoch())
		if start != l.acknowledged && (start != l.acknowledged+1 || start > len(movements)) { // A crash may hide an acknowledgement.
			return fmt.Errorf("the run starts after %d transactions, and %d were acknowledged", start, l.acknowledged)
		}
		for l.acknowledged = start; ; l.acknowledged++ {
			if got, want := d.results(), l.want[l.acknowledged]; !slices.EqualFunc(got, want, maps.Equal) {
				return fmt.Errorf("after %d transactions, of which %d were stored:\ngot  %v\nwant %v", l.acknowledged, start, got, want)
			}
			if l.acknowledged == len(movements) {
				return end
			}
			if err := d.commit(flow, movements[l.acknowledged]); err != nil {
				return err
			}
		}
	})
}

// requireSinksRight checks that each has what the release wrote, and then rows that add up to the result at every epoch from its last.
func (l *legacy) requireSinksRight(t *testing.T) {
	t.Helper()
	for i := range l.want[0] {
		published, found := l.original[sinkName(i)]
		if !found {
			continue
		}
		text, err := disk.ReadFile(l.files, filepath.Join("state", sinkName(i)))
		must(t, err)
		if !strings.HasPrefix(string(text), published) {
			t.Fatalf("sink %d had\n%s\nand now has\n%s", i, published, text)
		}
		for epoch := l.logged; epoch <= l.acknowledged; epoch++ {
			if got := sumUntil(t, string(text), epoch); !maps.Equal(got, l.want[epoch][i]) {
				t.Fatalf("sink %d at epoch %d:\ngot  %v\nwant %v", i, epoch, got, l.want[epoch][i])
			}
		}
	}
}

func sumUntil(t *testing.T, text string, until int) result {
	t.Helper()
	sum := result{}
	for _, row := range strings.Fields(text)[1:] {
		var epoch, diff int64
		var record keyed
		_, err := fmt.Sscanf(row, "%d,%d,%d,%d", &epoch, &diff, &record.Key, &record.Val)
		must(t, err)
		if epoch <= int64(until) {
			sum[record] += diff
		}
	}
	maps.DeleteFunc(sum, func(_ keyed, count int64) bool { return count == 0 })
	return sum
}

func TestTablesOfFormat1GoOn(t *testing.T) {
	for name, job := range tableJobs {
		t.Run(name, func(t *testing.T) {
			original := legacyIn(t, "testdata/format1/tables-"+name, job)
			for workers := 1; workers <= 3; workers++ {
				l, options := original.copied(t), durable.Options{Version: []string{"", "1", ""}[workers-1]}
				requireError(t, l.resume(t.Context(), workers, options, workers-1, errKilled), errKilled)
				must(t, l.resume(t.Context(), 4-workers, options, 5, nil))
				must(t, l.resume(t.Context(), workers, options, furtherTransactions, nil))
				l.requireSinksRight(t)
			}
		})
	}
}

func TestAStreamOfFormat1MayRemainAConstant(t *testing.T) {
	l := legacyIn(t, "testdata/format1/tables-constant", tableJobs["constant"]).copied(t)
	l.constant = constantStream
	must(t, l.resume(t.Context(), 3, durable.Options{}, 4, nil))
	must(t, l.resume(t.Context(), 1, durable.Options{}, furtherTransactions, nil))
	l.requireSinksRight(t)
}

func TestAProgramChangesAfterItsMigration(t *testing.T) {
	for name, job := range tableJobs {
		t.Run(name, func(t *testing.T) {
			original := legacyIn(t, "testdata/format1/tables-"+name, job)
			l, changed := original.copied(t), original.showingTables()
			early := *l
			early.tableJob = changed
			requireError(t, early.resume(t.Context(), 2, durable.Options{}, 0, nil), durable.ErrDifferentJob, "first resume it with the same dataflow")
			must(t, l.resume(t.Context(), 2, durable.Options{}, 0, nil))

			later := *l
			later.tableJob, later.want = changed, changed.recompute(t, l.logged+furtherTransactions)
			err := later.resume(t.Context(), 3, durable.Options{}, furtherTransactions, nil)
			if l.usesEvents || l.partial != nil {
				requireError(t, err, durable.ErrDifferentJob, "cannot be rebuilt")
				later, err = *l, nil
				must(t, later.resume(t.Context(), 3, durable.Options{}, furtherTransactions, nil))
			}
			must(t, err)
			later.requireSinksRight(t)
		})
	}
}

func TestOnlyTablesThatNoIndexHeldArePartial(t *testing.T) {
	for name, job := range tableJobs {
		dir, d := folderWith(t, contentsOf(t, "testdata/format1/tables-"+name)), newDepot(noSink, differential.Constant[int64])
		d.sink = func(result int) durable.Sink[keyed] {
			if _, err := os.Stat(filepath.Join(dir, sinkName(result))); err != nil {
				return nil
			}
			return durable.FileSink[keyed](durable.CSV, filepath.Join(dir, sinkName(result)))
		}
		export := func(table string) error {
			return durable.Export{Dir: dir, Table: table, Counts: true}.Write(t.Context(), io.Discard, durable.CSV)
		}
		requireError(t, export("stock"), nil, "is in format 1")
		must(t, d.run(t.Context(), timely.Config{Workers: 2, Store: durable.In(dir)}, job, func(*differential.Flow) error { return nil }))
		state, err := durable.Inspect(dir)
		if err != nil || len(state.Tables) != len(d.uses) {
			t.Fatalf("%s has %+v, %v", name, state.Tables, err)
		}
		for _, table := range state.Tables {
			if table.Partial != slices.Contains(job.partial, table.Name) {
				t.Errorf("%s has %+v", name, table)
			} else if table.Partial {
				requireError(t, export(table.Name), nil, "must load it again")
			} else {
				must(t, export(table.Name))
			}
		}
	}
}

func TestRemovalsAreSignedUntilAPartialTableIsLoadedAgain(t *testing.T) {
	l := legacyIn(t, "testdata/format1/tables-unindexed", tableJobs["unindexed"]).copied(t)
	// The first result sums the stock by its values. No transaction of the job has this one.
	absent := keyed{Key: 7, Val: 100}
	sumAfterRemoving := func(options durable.Options, sink func(int) durable.Sink[keyed]) (sums []int64) {
		d, config := newDepot(sink, l.constant), timely.Config{Workers: 3, Store: options.On(l.files).In("state")}
		must(t, d.run(t.Context(), config, l.tableJob, func(flow *differential.Flow) error {
			tx := flow.Begin()
			d.stock.Remove(tx, absent)
			err := tx.Commit(t.Context())
			sums = differential.Lookup(d.views[0].Now(), absent.Val)
			return err
		}))
		return sums
	}
	for _, want := range []int64{-7, -14} {
		if got := sumAfterRemoving(durable.Options{Version: "1"}, l.sink); !slices.Equal(got, []int64{want}) {
			t.Errorf("the sum is %v, not %d", got, want)
		}
	}
	reload := durable.Upgrade{Events: durable.ReadAgain, Dropped: []string{"state/result-1.csv"}}
	if got := sumAfterRemoving(durable.Options{Version: "2", Upgrade: reload}, noSink); got != nil {
		t.Errorf("the sum is %v in a table that is whole", got)
	}
}

// The first run ends with the checkpoint that follows the migration.
func TestAMigrationSurvivesACrashAtEveryWrite(t *testing.T) {
	for _, name := range []string{"wide", "unindexed", "log-only", "delay"} {
		t.Run(name, func(t *testing.T) {
			original := legacyIn(t, "testdata/format1/tables-"+name, tableJobs[name])
			for writes := 0; original.crashAfter(t, writes, nil); writes++ {
				original.crashAfter(t, writes, rand.New(rand.NewPCG(uint64(writes), 2)))
			}
		})
	}
}

// crashAfter cuts the power after some writes of the first run on a copy, and checks the next run. It reports whether the first made so many.
func (l legacy) crashAfter(t *testing.T, writes int, luck *rand.Rand) (crashed bool) {
	t.Helper()
	c := l.copied(t)
	c.files.FailAfter(writes)
	if err := c.resume(t.Context(), 1+writes%3, durable.Options{}, 0, nil); err != nil {
		requireError(t, err, syscall.ENOSPC)
	}
	crashed = c.files.Recover()
	c.files.LosePower(luck)
	if err := c.resume(t.Context(), 2, durable.Options{}, 2, nil); err != nil {
		t.Fatalf("after a crash at write %d: %v", writes, err)
	}
	c.requireSinksRight(t)
	return crashed
}
