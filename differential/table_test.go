package differential_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/internal/testkit/effort"
	"github.com/gyre-dataflow/gyre/timely"
)

func TestRemoveTakesOnlyWhatIsThere(t *testing.T) {
	for seed := range effort.Pick[uint64](10, 100) {
		r, want := rand.New(rand.NewPCG(seed, 1)), bag[int]{}
		table, view := differential.NewTable[int]("numbers"), differential.NewView[int]("numbers")
		runFlow(t, 1+r.IntN(3), func(s *timely.Scope) { view.Show(table.In(s)) }, func(flow *differential.Flow) error {
			for range 40 {
				tx := flow.Begin()
				for range r.IntN(8) {
					switch n, diff := r.IntN(4), r.Int64N(5)-2; r.IntN(4) {
					case 0:
						table.Insert(tx, n)
						want.add(n, +1)
					case 1:
						table.Update(tx, n, diff)
						want.add(n, diff)
					default:
						table.Remove(tx, n)
						want.add(n, -min(max(want[n], 0), 1))
					}
				}
				epoch, err := tx.Submit(t.Context())
				if err != nil {
					return err
				}
				if r.IntN(3) > 0 { // The next transaction may then be applied in the same batch.
					continue
				}
				if err := flow.Await(t.Context(), epoch); err != nil {
					return err
				}
				if got := maps.Collect(view.Now().Counts()); !maps.Equal(got, want) || view.Now().Len() != len(want) {
					return fmt.Errorf("seed %d, epoch %d: got %v, want %v", seed, epoch, got, want)
				}
			}
			return nil
		})
	}
}

func TestABufferMayBeReusedAtOnce(t *testing.T) {
	buffer := func() func(int) []byte {
		var reused []byte
		return func(n int) []byte {
			reused = append(reused[:0], byte('a'+n))
			return reused
		}
	}
	numbers, words, keyed := differential.NewTable[int]("numbers"), differential.NewTable[[]byte]("words"), differential.NewKeyedTable[int, []byte]("keyed")
	for name, build := range map[string]func(*timely.Scope) *collection[[]byte]{
		"Table":      words.In,
		"KeyedTable": func(s *timely.Scope) *collection[[]byte] { return differential.Values(keyed.In(s)) },
		"Input": func(s *timely.Scope) *collection[[]byte] {
			in, spell := differential.NewInput[[]byte](s), buffer()
			for n := range 3 {
				in.Insert(spell(n))
			}
			return in.Collection()
		},
		"Map": func(s *timely.Scope) *collection[[]byte] { return differential.Map(numbers.In(s), buffer()) },
		"FlatMap": func(s *timely.Scope) *collection[[]byte] {
			spell := buffer()
			return differential.FlatMap(numbers.In(s), func(n int, emit func([]byte)) { emit(spell(n)) })
		},
		"Join": func(s *timely.Scope) *collection[[]byte] {
			spell := buffer()
			return differential.Join(keyed.In(s), keyed.In(s), func(n int, _, _ []byte) []byte { return spell(n) })
		},
		"Reduce": func(s *timely.Scope) *collection[[]byte] {
			spell := buffer()
			all := differential.Map(numbers.In(s), func(n int) cell { return kv(0, n) })
			return differential.Values(differential.Reduce(all, func(_ int, in []counted, emit func([]byte, int64)) {
				for _, n := range in {
					emit(spell(n.Val), 1)
				}
			}))
		},
	} {
		view := differential.NewView[[]byte]("words")
		runFlow(t, 1, func(s *timely.Scope) { numbers.In(s); words.In(s); keyed.In(s); view.Show(build(s)) }, func(flow *differential.Flow) error {
			tx, spell := flow.Begin(), buffer()
			for n := range 3 {
				numbers.Insert(tx, n)
				words.Insert(tx, spell(n))
				keyed.Set(tx, n, spell(n))
			}
			return tx.Commit(t.Context())
		})
		if got := fmt.Sprintf("%s", slices.Collect(view.All())); got != "[a b c]" {
			t.Errorf("%s gives %s", name, got)
		}
	}
}

func TestTimesAreRecordsThatAreEqualAtTheSameInstant(t *testing.T) {
	noon := time.Date(2024, 3, 1, 12, 0, 0, 1, time.UTC)
	want := []time.Time{{}, time.Date(1066, 10, 14, 9, 0, 0, 0, time.UTC), noon, time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)}
	table, view := differential.NewTable[time.Time]("times"), differential.NewView[time.Time]("times")
	runFlow(t, 2, func(s *timely.Scope) { view.Show(table.In(s).Distinct()) }, func(flow *differential.Flow) error {
		tx := flow.Begin()
		for _, instant := range slices.Backward(want) {
			table.Insert(tx, instant)
		}
		table.Insert(tx, noon.In(time.FixedZone("east", 3600)))
		return tx.Commit(t.Context())
	})
	if got := slices.Collect(view.All()); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestATransactionWithAnIDAppliesOnce(t *testing.T) {
	table, view := differential.NewTable[int]("numbers"), differential.NewView[int]("numbers")
	runFlow(t, 2, func(s *timely.Scope) { view.Show(table.In(s)) }, func(flow *differential.Flow) error {
		for i, want := range []struct {
			id       string
			epoch    uint64
			repeated bool
		}{{"a", 1, false}, {"", 2, false}, {"a", 1, true}, {"", 3, false}, {"b", 4, false}} {
			tx := flow.Begin()
			tx.SetID(want.id)
			table.Insert(tx, i)
			if err := tx.Commit(t.Context()); err != nil || tx.Epoch() != want.epoch || tx.Repeated() != want.repeated {
				t.Errorf("transaction %d has epoch %d, repeated %v: %v; want %+v", i, tx.Epoch(), tx.Repeated(), err, want)
			}
		}
		tx := flow.Begin()
		tx.SetID(strings.Repeat("x", 257))
		if err := tx.Commit(t.Context()); err == nil || !strings.Contains(err.Error(), "at most 256") {
			t.Errorf("a long ID gives %v", err)
		}
		return nil
	})
	if got := slices.Collect(view.All()); !slices.Equal(got, []int{0, 1, 3, 4}) {
		t.Errorf("got %v", got)
	}
}
