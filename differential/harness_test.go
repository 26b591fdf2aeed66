package differential_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"go.uber.org/goleak"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/internal/loopback"
	"github.com/gyre-dataflow/gyre/timely"
	"github.com/gyre-dataflow/gyre/timely/timelytest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type (
	collection[T any] = differential.Collection[T]
	update[T any]     = differential.Update[T]
	pair[K, V any]    = differential.Pair[K, V]
)

// bag is a multiset, with no zero counts.
type bag[T comparable] map[T]int64

func (b bag[T]) add(record T, n int64) {
	b[record] += n
	if b[record] == 0 {
		delete(b, record)
	}
}

// accumulate returns the contents at t of a collection with the given updates.
func accumulate[T comparable](updates []update[T], t timely.Time) bag[T] {
	sum := bag[T]{}
	for _, u := range updates {
		if u.Time.LessEqual(t) {
			sum.add(u.Record, u.Diff)
		}
	}
	return sum
}

// schedule is everything about a run that must not affect its result.
type schedule struct {
	workers int
	// Each worker steps, and each waits for its output, with these chances after an epoch.
	stepChance, awaitChance float64
	seed                    uint64
	// trailing says that the inputs move mostly along their epochs.
	trailing bool
}

// config runs odd seeds on the simulator, and some of the others over TCP.
func (s schedule) config() timely.Config {
	switch {
	case s.seed%2 == 1 || *simulate:
		return timelytest.Config{Peers: s.workers, Processes: 1 + int(s.seed/2%uint64(s.workers)), Seed: s.seed}.Timely()
	case s.seed%8 == 0:
		return timely.Config{Workers: s.workers, Transport: loopback.Transport{Compress: s.seed%16 == 0}}
	}
	return timely.Config{Workers: s.workers}
}

func randomSchedule(r *rand.Rand) schedule {
	chances := []float64{0, 0.3, 1}
	return schedule{workers: 1 + r.IntN(4), stepChance: chances[r.IntN(3)], awaitChance: chances[r.IntN(3)], seed: r.Uint64()}
}

// execute runs a dataflow over the histories of its inputs, and returns its output's
// updates. It fails the test if one appears at a time that the probe has called done.
func execute[A, B any](t *testing.T, s schedule, histories [][]update[A], build func([]*collection[A]) *collection[B]) []update[B] {
	t.Helper()
	var last timely.Time
	for _, u := range slices.Concat(histories...) {
		last = last.Join(u.Time)
	}
	var output recorder[B]
	err := timely.Run(t.Context(), s.config(), func(w *timely.Worker) error {
		f := feeder[A]{worker: w, histories: histories}
		w.DataflowWithDomains(last.Coordinates()-1, func(scope *timely.Scope) {
			f.probe = build(f.newInputs(scope)).Inspect(func(u update[B]) {
				if f.probe.Done(u.Time) {
					t.Errorf("%+v: %v appeared after its time was done", s, u)
				}
				output.add(u)
			}).Probe()
		})
		return f.feed(s, last)
	})
	if err != nil {
		t.Fatalf("%+v: %v", s, err)
	}
	return output.updates
}

// feeder gives one worker its share of the histories.
type feeder[T any] struct {
	worker    *timely.Worker
	histories [][]update[T]
	inputs    []*differential.Input[T]
	probe     *timely.Probe
}

func (f *feeder[T]) newInputs(scope *timely.Scope) (collections []*collection[T]) {
	for range f.histories {
		in := differential.NewInput[T](scope)
		f.inputs, collections = append(f.inputs, in), append(collections, in.Collection())
	}
	return collections
}

// feed moves the inputs from zero to last, along a random coordinate at a time. It sends
// each update just before its time would close, or at random sooner.
func (f *feeder[T]) feed(s schedule, last timely.Time) error {
	route := rand.New(rand.NewPCG(s.seed, 0)) // The same on every worker.
	own := rand.New(rand.NewPCG(s.seed, uint64(1+f.worker.Index())))
	unsent := make([][]update[T], len(f.inputs))
	for i, history := range f.histories {
		for j := f.worker.Index(); j < len(history); j += s.workers {
			unsent[i] = append(unsent[i], history[j])
		}
	}
	for now := (timely.Time{}); now.LessEqual(last); {
		before := now
		if c := route.IntN(last.Coordinates()); s.trailing && route.IntN(3) > 0 {
			now[0]++
		} else {
			now[c]++
		}
		if s.trailing && now[0] > before[0] {
			before[1] = last[1]
		}
		for i, in := range f.inputs {
			unsent[i] = slices.DeleteFunc(unsent[i], func(u update[T]) bool {
				if now.LessEqual(u.Time) && now.LessEqual(last) && own.IntN(4*len(unsent[i])) > 0 {
					return false
				}
				in.UpdateAt(u.Record, u.Time, u.Diff)
				return true
			})
			in.AdvanceTo(now)
		}
		if err := f.pause(s, own, before); err != nil {
			return err
		}
	}
	return nil
}

func (f *feeder[T]) pause(s schedule, r *rand.Rand, closed timely.Time) error {
	if r.Float64() < s.awaitChance {
		if err := f.worker.Await(f.probe, closed); err != nil {
			return err
		}
	}
	if r.Float64() < s.stepChance {
		return f.worker.Step()
	}
	return nil
}

// timesUpTo returns every time at or before last.
func timesUpTo(last timely.Time) []timely.Time {
	times := []timely.Time{{}}
	for c := range last {
		for _, t := range slices.Clone(times) {
			for t[c]++; t[c] <= last[c]; t[c]++ {
				times = append(times, t)
			}
		}
	}
	return times
}

// net sums updates by record and time, and formats them in a fixed order.
func net[T any](updates []update[T]) []string {
	sums := bag[string]{}
	for _, u := range updates {
		sums.add(fmt.Sprintf("%v %v", u.Time, u.Record), u.Diff)
	}
	var lines []string
	for _, key := range slices.Sorted(maps.Keys(sums)) {
		lines = append(lines, fmt.Sprintf("%s %+d", key, sums[key]))
	}
	return lines
}

// expectNet runs a dataflow under several schedules, and compares its net updates.
func expectNet[A, B any](t *testing.T, histories [][]update[A], build func([]*collection[A]) *collection[B], want ...string) {
	t.Helper()
	for seed := range uint64(12) {
		s := randomSchedule(rand.New(rand.NewPCG(seed, 0)))
		if got := net(execute(t, s, histories, build)); !slices.Equal(got, want) {
			t.Fatalf("%+v:\ngot  %q\nwant %q", s, got, want)
		}
	}
}

// at returns an update, with its time given as coordinates.
func at[T any](record T, diff int64, time ...uint64) update[T] {
	u := update[T]{Record: record, Diff: diff}
	copy(u.Time[:], time)
	return u
}

func kv[K, V any](key K, val V) pair[K, V] { return pair[K, V]{Key: key, Val: val} }

func run(t *testing.T, workers int, program func(*timely.Worker) error) {
	t.Helper()
	if err := timely.Run(t.Context(), timely.Config{Workers: workers}, program); err != nil {
		t.Fatal(err)
	}
}

// recorder collects updates from all workers.
type recorder[T any] struct {
	mu      sync.Mutex
	updates []update[T]
}

func (r *recorder[T]) add(u update[T]) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.updates = append(r.updates, u)
}

func (r *recorder[T]) expect(t *testing.T, want ...string) {
	t.Helper()
	if got := net(r.updates); !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}
