//go:build full || race

package durable_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/durable"
	"github.com/gyre-dataflow/gyre/internal/disk"
	"github.com/gyre-dataflow/gyre/internal/testkit/disktest"
	"github.com/gyre-dataflow/gyre/timely"
)

// generations has the tables' types in the order in which they are deployed. Fields are reordered, added and widened.
func generations() []tables {
	type (
		first  struct{ Key, Val int16 }
		second struct{ Val, Key int16 }
		third  struct {
			Note differential.Maybe[string]
			Val  int32
			Tags []string
			Key  int64
		}
	)
	return []tables{
		tablesOf(func(p keyed) first { return first{int16(p.Key), int16(p.Val)} }, func(r first) keyed { return keyed{Key: int64(r.Key), Val: int64(r.Val)} }),
		tablesOf(func(p keyed) second { return second{int16(p.Val), int16(p.Key)} }, func(r second) keyed { return keyed{Key: int64(r.Key), Val: int64(r.Val)} }),
		tablesOf(func(p keyed) third { return third{Key: p.Key, Val: int32(p.Val)} }, func(r third) keyed { return keyed{Key: r.Key, Val: int64(r.Val)} }),
	}
}

// sumOfRows adds up rows that have an epoch, a difference, a key and a value. Their epochs must not fall.
func sumOfRows(rows []string, format string) (bag, error) {
	sum, last := bag{}, 0
	for _, row := range rows {
		var epoch int
		var diff, key, val int64
		if _, err := fmt.Sscanf(row, format, &epoch, &diff, &key, &val); err != nil || epoch < last {
			return nil, fmt.Errorf("the row %q follows epoch %d: %w", row, last, err)
		}
		sum.add(key, val, diff)
		last = epoch
	}
	return sum, nil
}

// A service is a job that is deployed again and again.
type service struct {
	rng   *rand.Rand
	files *disktest.Forgetful
	journal
	recipe      recipe
	generations []tables
	ledger      ledger[keyed]
	// published is the file of the second sink, as it was when last every row was known to be on disk.
	published string
}

func (s *service) change() {
	switch s.rng.IntN(6) {
	case 0:
		s.recipe = randomRecipe(s.rng)
	case 1:
		s.recipe.Numbers++
	case 2:
		s.generations = s.generations[min(1, len(s.generations)-1):]
	}
}

func (s *service) run(ctx context.Context, result error) error {
	options := durable.Options{Every: randomInterval(s.rng)}.On(s.files)
	if s.rng.IntN(3) > 0 {
		options.Version = fmt.Sprint(s.recipe) // The types are a part of the dataflow, so they need no version.
	}
	tables, view := s.generations[0], differential.NewView[keyed]("result")
	build := func(scope *timely.Scope) {
		result := s.recipe.build(tables.in(scope))
		view.Show(result)
		durable.Write(result, &s.ledger)
		durable.Write(result, durable.FileOn[keyed](s.files, durable.CSV, "out/result.csv"))
	}
	return differential.Run(ctx, timely.Config{Workers: 1 + s.rng.IntN(3), Store: options.In("state")}, build, func(flow *differential.Flow) error {
		err := cmp.Or(s.resumeAt(flow), s.check(view, s.recipe), s.checkSinks())
		for i := s.rng.IntN(4); i > 0 && err == nil; i-- {
			err = s.commitSome(flow, s.rng, tables.apply)
			if err == nil {
				err = cmp.Or(s.check(view, s.recipe), s.checkSinks())
			}
		}
		return cmp.Or(err, result)
	})
}

func (s *service) checkSinks() error {
	text, err := disk.ReadFile(s.files, "out/result.csv")
	if err != nil || !strings.HasPrefix(string(text), s.published) {
		return fmt.Errorf("the file had %q, and now has %q: %w", s.published, text, err)
	}
	s.published = string(text)
	inFile, fileErr := sumOfRows(strings.Fields(s.published)[1:], "%d,%d,%d,%d")
	inLedger, ledgerErr := sumOfRows(s.ledger.lines, "%d %d {%d %d}")
	if want := s.recipe.evaluate(s.tables()); !maps.Equal(inFile, want) || !maps.Equal(inLedger, want) {
		return fmt.Errorf("the sinks add up to %v and %v, want %v: %w", inFile, inLedger, want, errors.Join(fileErr, ledgerErr))
	}
	return nil
}

func TestOnTablesEveryVersionGivesItsOwnResultOfAllTheData(t *testing.T) {
	for seed := range 30 * *seeds {
		rng := rand.New(rand.NewPCG(seed, 19))
		s := &service{rng: rng, files: disktest.New(), recipe: randomRecipe(rng), generations: generations()}
		for run := range 16 {
			s.change()
			if err := ending(rng.IntN(4)).happen(s.files, rng, func(result error) error { return s.run(t.Context(), result) }); err != nil {
				t.Fatalf("seed %d, run %d: %v", seed, run, err)
			}
		}
		if err := s.run(t.Context(), nil); err != nil || s.acknowledged == 0 {
			t.Fatalf("seed %d, after %d transactions: %v", seed, s.acknowledged, err)
		}
	}
}

// A feed is a job that multiplies each sale by a factor that Gyre cannot see, and sums by item.
type feed struct {
	dir, input string
	program    feedProgram
	sink       *ledger[keyed]
	// factors has that which applies to each sale. The checkpoint has so many of them.
	factors []int64
	saved   int
}

type feedProgram struct {
	factor     int64
	executable string
	setting    int
	// branches adds operators that the sums do not depend on.
	branches int
}

func (f *feed) want() bag {
	sums := map[int64]int64{}
	for minute, factor := range f.factors {
		sums[int64(minute%3)] += factor
	}
	want := bag{}
	for key, sum := range sums {
		want.add(key, sum, 1)
	}
	return want
}

// run reads the sales that the input has, and then ends with a result.
func (f *feed) run(ctx context.Context, workers int, p feedProgram, way durable.Events, result error) error {
	sums := differential.NewView[keyed]("sums")
	build := func(s *timely.Scope) {
		sales := readSales(s, durable.GrowingFiles[sale](durable.CSV, f.input), nil)
		summed := differential.Sum(differential.Map(sales, func(s sale) keyed { return keyed{Key: s.Minute % 3, Val: p.factor} }))
		sums.Show(summed)
		durable.Write(summed, f.sink)
		for range p.branches {
			sales.Filter(func(sale) bool { return true })
		}
	}
	options := durable.Options{Every: durable.OnRequest, Settings: map[string]string{"setting": fmt.Sprint(p.setting)}, Upgrade: durable.Upgrade{Events: way}}
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	return differential.Run(ctx, timely.Config{Workers: workers, Store: options.RunBy(p.executable).In(f.dir)}, build, func(flow *differential.Flow) error {
		changes, err := sums.Subscribe(flow)
		for err == nil && !maps.Equal(maps.Collect(sums.Now().Counts()), f.want()) {
			_, err = changes.Next(ctx)
		}
		return cmp.Or(err, result)
	})
}

// deploy tries a changed program, which must be refused, and returns one of the ways on.
func (f *feed) deploy(t *testing.T, rng *rand.Rand) durable.Events {
	t.Helper()
	way, next := []durable.Events{durable.KeepState, durable.ReadAgain}[rng.IntN(2)], f.program
	switch rng.IntN(3) {
	case 0:
		next.factor, next.branches = next.factor+1, next.branches+1
	case 1:
		next.factor, next.setting = next.factor+1, next.setting+1
	default:
		next.factor, next.executable = next.factor+1, next.executable+"'"
	}
	before := contentsOf(t, f.dir)
	requireError(t, f.run(t.Context(), 2, next, durable.Refuse, nil), durable.ErrDifferentJob, "Read", "Sum", "KeepState", "ReadAgain")
	requireUnchanged(t, f.dir, before)
	if way == durable.ReadAgain {
		f.saved, f.sink = 0, new(ledger[keyed])
	}
	f.program = next
	for i := f.saved; i < len(f.factors); i++ {
		f.factors[i] = next.factor
	}
	return way
}

func TestWithEventsAChangeIsRefusedAndEitherWayOnDoesWhatItSays(t *testing.T) {
	for seed := range 4 * *seeds {
		rng, text := rand.New(rand.NewPCG(seed, 20)), "Minute,Item\n"
		f := &feed{dir: t.TempDir(), input: filepath.Join(t.TempDir(), "sales.csv"), program: feedProgram{factor: 1, executable: "first"}, sink: new(ledger[keyed])}
		for run := range 8 {
			way, result := durable.Refuse, []error{nil, errKilled}[rng.IntN(2)]
			if run > 0 && rng.IntN(3) > 0 {
				way = f.deploy(t, rng)
			}
			for range 1 + rng.IntN(5) {
				text, f.factors = text+fmt.Sprintf("%d,tea\n", len(f.factors)), append(f.factors, f.program.factor)
			}
			writeFile(t, f.input, text)
			if err := f.run(t.Context(), 1+rng.IntN(3), f.program, way, result); !errors.Is(err, result) {
				t.Fatalf("seed %d, run %d, way %d: %v", seed, run, way, err)
			}
			if got, err := sumOfRows(f.sink.lines, "%d %d {%d %d}"); !maps.Equal(got, f.want()) {
				t.Fatalf("seed %d, run %d: the sink adds up to %v, want %v: %v", seed, run, got, f.want(), err)
			}
			if result == nil {
				f.saved = len(f.factors)
			}
		}
	}
}
