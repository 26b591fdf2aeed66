package differential_test

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/gyre-dataflow/gyre/internal/testkit/effort"
	"github.com/gyre-dataflow/gyre/timely"
)

var (
	seeds    = flag.Uint64("seeds", effort.Pick[uint64](16, 80), "how many seeds each property test tries")
	simulate = flag.Bool("simulate", false, "run every random schedule on the simulator, and not only half")
)

// Each alphabet takes its own path through encoding, sorting and the kernels.

func smallIntegers(size int) alphabet[int16] {
	return alphabet[int16]{size, func(n int) int16 { return int16(n - 2) }, func(s int16) int { return int(s) + 2 }}
}

type spread struct {
	High int64
	Low  float64
}

func wideStructs(size int) alphabet[spread] {
	return alphabet[spread]{size,
		func(n int) spread { return spread{int64(n/2-1) << 55, float64(n%2) - 0.5} },
		func(s spread) int { return 2*int(s.High>>55+1) + int(s.Low+0.5) },
	}
}

func longStrings(size int) alphabet[string] {
	const prefix = "a common\x00prefix "
	return alphabet[string]{size,
		func(n int) string {
			if n == 0 {
				return ""
			}
			return fmt.Sprintf("%s%03d", prefix, n)
		},
		func(s string) int {
			n, _ := strconv.Atoi(strings.TrimPrefix(s, prefix))
			return n
		},
	}
}

// name is usually a number, so most pages have no tails and most blocks of values can be packed.
type name struct {
	IsText bool
	Number int64
	Text   string
}

func mostlyNumbers(size int) alphabet[name] {
	return alphabet[name]{size,
		func(n int) name {
			if n == size-1 {
				return name{IsText: true, Text: "last"}
			}
			return name{Number: int64(n - 1)}
		},
		func(s name) int {
			if s.IsText {
				return size - 1
			}
			return int(s.Number + 1)
		},
	}
}

// scenario is a family of random tests.
type scenario struct {
	height, loops int // of the program
	size          int // of the alphabet
	keys          int // how many of its symbols the inputs use as keys
	updates       int // for each input
	last          timely.Time
	// workers, unless zero, is their number, and the run is then simulated, so that it always takes the same paths.
	workers int
	// ascending says that the inputs only add, in the order of their keys.
	ascending bool
	// window, unless zero, says that the second coordinate is event time, in which records last up to that long. Its frontier trails far behind.
	window uint64
}

var scenarios = map[string]scenario{
	"epochs":              {height: 4, loops: 2, size: 5, keys: 5, updates: 30, last: timely.Time{12}},
	"two dimensions":      {height: 3, loops: 2, size: 4, keys: 4, updates: 16, last: timely.Time{3, 3}},
	"three dimensions":    {height: 2, loops: 1, size: 4, keys: 3, updates: 14, last: timely.Time{2, 2, 2}},
	"hot keys":            {height: 1, loops: 1, size: 14, keys: 2, updates: 200, last: timely.Time{60}},
	"hot keys in a plane": {height: 1, loops: 0, size: 12, keys: 1, updates: 120, last: timely.Time{7, 7}},
	"late updates":        {height: 2, loops: 1, size: 5, keys: 2, updates: 260, last: timely.Time{24, 48}, window: 5},
}

func TestRandomProgramsMatchTheInterpreter(t *testing.T) {
	checks := []programCheck{over(longStrings), over(smallIntegers)}
	if effort.Full { // Each alphabet takes seconds to compile.
		checks = append(checks, over(wideStructs), over(mostlyNumbers))
	}
	for name, s := range scenarios {
		t.Run(name, func(t *testing.T) {
			for seed := range *seeds {
				checks[seed%uint64(len(checks))](t, s, seed)
			}
		})
	}
}

func TestLoopsNestFourDeep(t *testing.T) {
	for seed := range *seeds / 10 {
		s := scenario{size: 4, keys: 4, updates: 10, last: timely.Time{2, 1, 1}}
		g := generator[int16]{smallIntegers(s.size), rand.New(rand.NewPCG(seed, 0))}
		program := g.program(1, 6, 0)
		for vars := 5; vars >= 2; vars-- {
			program = g.loop(variable[int16](vars-1), g.joinOperator().of(program, variable[int16](vars%2)), vars)
		}
		checkProgram(t, s, g, program, seed)
	}
}

// Keys with this many values are read lazily, from one end.
func TestExtremesOfLargeKeys(t *testing.T) {
	for seed := range *seeds / 4 {
		s := scenario{size: 300, keys: 2, updates: 900, last: []timely.Time{{30}, {4, 4}}[seed/2%2]}
		if r := rand.New(rand.NewPCG(seed, 0)); seed%2 == 0 {
			g := generator[int16]{smallIntegers(s.size), r}
			checkProgram(t, s, g, g.extremeOperator().of(variable[int16](0)), seed)
		} else {
			g := generator[string]{longStrings(s.size), r}
			checkProgram(t, s, g, g.extremeOperator().of(variable[string](0)), seed)
		}
	}
}

// A programCheck tries the random program of a seed.
type programCheck func(t *testing.T, s scenario, seed uint64)

func over[T any](newAlphabet func(size int) alphabet[T]) programCheck {
	return func(t *testing.T, s scenario, seed uint64) {
		t.Helper()
		g := generator[T]{newAlphabet(s.size), rand.New(rand.NewPCG(seed, 0))}
		checkProgram(t, s, g, g.program(s.height, 2, s.loops), seed)
	}
}

func checkProgram[T any](t *testing.T, s scenario, g generator[T], program node[T], seed uint64) {
	t.Helper()
	histories := [][]update[cell]{s.history(g.random), s.history(g.random)}
	encoded := [][]update[pair[T, T]]{recode(histories[0], g.encode), recode(histories[1], g.encode)}
	schedule := randomSchedule(g.random)
	schedule.trailing = s.window > 0
	if s.workers > 0 {
		schedule.workers, schedule.seed = s.workers, schedule.seed|1
	}
	times := timesUpTo(s.last)
	wants, fits := interpret(program, histories, times)
	if !fits {
		t.Logf("seed %d is left out: its counts could overflow", seed)
		return
	}
	output := recode(execute(t, schedule, encoded, program.build), g.decode)
	for i, time := range times {
		if got := accumulate(output, time); !maps.Equal(got, wants[i]) {
			t.Fatalf("seed %d, %+v, at %v: %s\ngot  %v\nwant %v", seed, schedule, time, program.text, got, wants[i])
		}
	}
	for _, u := range output {
		if !u.Time.LessEqual(s.last) {
			t.Fatalf("seed %d: %s: %v is beyond every input", seed, program.text, u)
		}
	}
}

// interpret returns a program's result at each time, or false if it meets a [hugeCount].
func interpret[T any](program node[T], histories [][]update[cell], times []timely.Time) (results []bag[cell], fits bool) {
	defer func() {
		if cause := recover(); cause != nil && cause != (hugeCount{}) {
			panic(cause)
		}
	}()
	for _, time := range times {
		results = append(results, program.eval([]bag[cell]{accumulate(histories[0], time), accumulate(histories[1], time)}))
	}
	return results, true
}

// history mostly inserts, often retracts an earlier insertion, and sometimes removes what
// was never there.
func (s scenario) history(r *rand.Rand) (updates []update[cell]) {
	if s.window > 0 {
		return s.lateHistory(r)
	}
	for i := range s.updates {
		u := update[cell]{Record: kv(r.IntN(s.keys), r.IntN(s.size)), Diff: []int64{1, 1, 1, 1, 2, -1}[r.IntN(6)]}
		for c, last := range s.last {
			u.Time[c] = r.Uint64N(last + 1)
		}
		if s.ascending {
			u.Record.Key, u.Diff = i*s.keys/s.updates, 1
		} else if i > 0 && r.IntN(5) < 2 {
			earlier := updates[r.IntN(i)]
			u = update[cell]{Record: earlier.Record, Time: u.Time.Join(earlier.Time), Diff: -earlier.Diff}
		}
		updates = append(updates, u)
	}
	return updates
}

// lateHistory has event time keep pace with the epochs, but a third of the records come late. Most expire, and a few are withdrawn in a later epoch.
func (s scenario) lateHistory(r *rand.Rand) (updates []update[cell]) {
	epochs, end := s.last[0], s.last[1]
	add := func(c cell, epoch, at uint64, diff int64) {
		if at <= end {
			updates = append(updates, update[cell]{Record: c, Time: timely.Time{max(epoch, at*epochs/end), at}, Diff: diff})
		}
	}
	for len(updates) < s.updates {
		c, start, epoch := kv(r.IntN(s.keys), r.IntN(s.size)), r.Uint64N(end+1), uint64(0)
		expiry := start + 1 + r.Uint64N(s.window)
		if r.IntN(3) == 0 {
			epoch = r.Uint64N(epochs + 1)
		}
		if r.IntN(40) == 0 {
			expiry = end + 1
		}
		add(c, epoch, start, +1)
		add(c, epoch, expiry, -1)
		if r.IntN(10) == 0 {
			epoch += r.Uint64N(epochs + 1 - epoch)
			add(c, epoch, start, -1)
			add(c, epoch, expiry, +1)
		}
	}
	return updates
}

func recode[A, B any](updates []update[A], f func(A) B) (recoded []update[B]) {
	for _, u := range updates {
		recoded = append(recoded, update[B]{Record: f(u.Record), Time: u.Time, Diff: u.Diff})
	}
	return recoded
}
