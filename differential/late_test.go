//go:build full

package differential_test

import (
	"errors"
	"maps"
	"math/rand/v2"
	"testing"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/durable"
	"github.com/gyre-dataflow/gyre/graph"
	"github.com/gyre-dataflow/gyre/internal/fastpath"
	"github.com/gyre-dataflow/gyre/timely"
)

// A lateCase is a random program over one history with late updates.
type lateCase struct {
	scenario
	generator[int16]
	program node[int16]
	history []update[cell]
	output  recorder[pair[int16, int16]]
}

// forLateCases has drive run each case, and return the time from which its output is to be right. Together they must take all the paths for long histories.
func forLateCases(t *testing.T, drive func(*lateCase) (since timely.Time)) {
	t.Helper()
	trial := fastpath.Try(t)
	for seed := range *seeds / 2 {
		s := scenarios["late updates"]
		c := &lateCase{scenario: s}
		c.generator = generator[int16]{smallIntegers(s.size), rand.New(rand.NewPCG(seed, 0))}
		c.program, c.history = c.generator.program(c.height, 2, c.loops), s.history(c.random)
		times := timesUpTo(c.last)
		wants, fits := interpret(c.program, [][]update[cell]{c.history, c.history}, times)
		if !fits {
			continue
		}
		since := drive(c)
		output := recode(c.output.updates, c.decode)
		for i, time := range times {
			if got := accumulate(output, time); since.LessEqual(time) && !maps.Equal(got, wants[i]) {
				t.Fatalf("seed %d, since %v, at %v: %s\ngot  %v\nwant %v", seed, since, time, c.program.text, got, wants[i])
			}
		}
	}
	for _, path := range []fastpath.Path{fastpath.Summaries, fastpath.Digests, fastpath.Spans, fastpath.Revision} {
		if trial.Taken(path) == 0 {
			t.Errorf("no case takes the path %q", path)
		}
	}
}

func (c *lateCase) build(input *collection[pair[int16, int16]]) {
	c.program.build([]*collection[pair[int16, int16]]{input, input}).Inspect(c.output.add)
}

func TestLateUpdatesOfAnImportMatchTheInterpreter(t *testing.T) {
	forLateCases(t, func(c *lateCase) timely.Time {
		workers, built := 1+c.random.IntN(2), c.random.Uint64N(c.last.Epoch()*2/3)
		since := timely.Time{built + c.random.Uint64N(3), c.random.Uint64N(5)}
		run(t, workers, func(w *timely.Worker) error {
			var in *differential.Input[pair[int16, int16]]
			var shared *differential.Shared[int16, int16]
			var probe *timely.Probe
			w.DataflowWithDomains(1, func(s *timely.Scope) {
				in = differential.NewInput[pair[int16, int16]](s)
				shared, probe = differential.Share(in.Collection()), differential.Min(in.Collection()).Probe()
			})
			for i := w.Index(); i < len(c.history); i += workers {
				in.UpdateAt(c.encode(c.history[i].Record), c.history[i].Time, c.history[i].Diff)
			}
			for epoch := range c.last.Epoch() + 1 {
				in.AdvanceTo(timely.Time{epoch + 1})
				if err := errors.Join(w.Await(probe, timely.Time{epoch, c.last[1]}), w.Step()); err != nil {
					return err
				}
				if epoch == built {
					w.DataflowWithDomains(1, func(s *timely.Scope) { c.build(shared.Import(s, since)) })
				}
			}
			return nil
		})
		return since
	})
}

// Each run commits a few epochs, and starts from the checkpoint of the one before, perhaps with other workers.
func TestLateUpdatesAcrossCheckpointsMatchTheInterpreter(t *testing.T) {
	table := differential.NewTable[pair[cell, int]]("events")
	forLateCases(t, func(c *lateCase) timely.Time {
		store := durable.Options{Version: "same"}.In(t.TempDir())
		build := func(s *timely.Scope) {
			timed := table.In(s).EnterAt(s.Nest("timeline"), func(e pair[cell, int]) uint64 { return uint64(e.Val) })
			c.build(differential.Map(timed, func(e pair[cell, int]) pair[int16, int16] { return c.encode(e.Key) }))
		}
		for epoch := uint64(0); epoch <= c.last.Epoch(); {
			end := min(epoch+1+c.random.Uint64N(12), c.last.Epoch()+1)
			err := differential.Run(t.Context(), timely.Config{Workers: 1 + c.random.IntN(2), Store: store}, build, func(flow *differential.Flow) error {
				for ; epoch < end; epoch++ {
					tx := flow.Begin()
					for _, u := range c.history {
						if u.Time.Epoch() == epoch {
							table.Update(tx, kv(u.Record, int(u.Time[1])), u.Diff)
						}
					}
					if err := tx.Commit(t.Context()); err != nil {
						return err
					}
				}
				return nil
			})
			if err != nil {
				t.Fatal(err)
			}
		}
		for i := range c.output.updates { // Transactions are numbered from 1.
			c.output.updates[i].Time[0] = max(c.output.updates[i].Time[0], 1) - 1
		}
		return timely.Time{}
	})
}

// Count is left out, because in plain epochs it has a shortcut that stores no output.
func TestAnEpochOfManyEventTimesCostsWhatAsManyEpochsDo(t *testing.T) {
	for _, name := range []string{"BFS", "WCC"} {
		program := windowedPrograms[name]
		f := feed{vertices: 50, updates: 3000, perEpoch: 100, together: 1}
		timeline := f.cost(t, program)
		f.plain, f.perEpoch, f.together = true, 1, 100
		if plain := f.cost(t, program); timeline.rows != plain.rows || 2*timeline.work > 3*plain.work {
			t.Errorf("%s costs %+v in a timeline, and %+v in plain epochs", name, timeline, plain)
		}
	}
}

// A feed is random edges, one at each event time, that last for a window of 100.
type feed struct {
	vertices, updates int
	lateness          int
	// lateBy, unless zero, is up to how late a fifth of the edges are.
	lateBy int
	// An epoch has some event times, and some epochs are under way together.
	perEpoch, together int
	// plain says that times are just epochs, one for each event time.
	plain bool
}

// feedCost is the records that a run touched, the rows that it gave, and the most records that it held.
type feedCost struct{ work, rows, held int }

var windowedPrograms = map[string]func(*collection[graph.Edge[int]]) *collection[cell]{
	"WCC": graph.WCC[int],
	"BFS": func(edges *collection[graph.Edge[int]]) *collection[cell] {
		hops := graph.BFS(edges, differential.Constant(edges.Scope(), 0, 1, 2))
		return differential.Map(hops, func(p pair[int, uint32]) cell { return kv(p.Key, int(p.Val)) })
	},
	"join and count": func(edges *collection[graph.Edge[int]]) *collection[cell] {
		out := graph.Successors(edges)
		counts := differential.Count(differential.Join(out, out, func(_, a, _ int) int { return a }))
		return differential.Map(counts, func(p pair[int, int64]) cell { return kv(p.Key, int(p.Val)) })
	},
}

// arrivals returns the updates that arrive at each event time.
func (f feed) arrivals() map[int][]update[graph.Edge[int]] {
	const window = 100
	edges, delays := rand.New(rand.NewPCG(1, 0)), rand.New(rand.NewPCG(2, 0))
	due := map[int][]update[graph.Edge[int]]{}
	for now := range f.updates {
		e, arrival := graph.Edge[int]{Src: edges.IntN(f.vertices), Dst: edges.IntN(f.vertices)}, now
		if f.lateBy > 0 && delays.IntN(5) == 0 {
			arrival += 1 + delays.IntN(min(f.lateBy, f.updates-now))
		}
		expiry := max(arrival, now+window)
		due[arrival] = append(due[arrival], at(e, +1, 0, uint64(now)))
		due[expiry] = append(due[expiry], at(e, -1, 0, uint64(now+window)))
	}
	return due
}

func (f feed) cost(t *testing.T, program func(*collection[graph.Edge[int]]) *collection[cell]) (cost feedCost) {
	t.Helper()
	run(t, 1, func(w *timely.Worker) error {
		var in *differential.Input[graph.Edge[int]]
		m := meter{t: t, worker: w}
		domains, time := 1, func(epoch uint64, at int) timely.Time { return timely.Time{epoch, uint64(at)} }
		if f.plain {
			domains, time = 0, func(epoch uint64, _ int) timely.Time { return timely.Time{epoch} }
		}
		m.dataflow = w.DataflowWithDomains(domains, func(s *timely.Scope) {
			in = differential.NewInput[graph.Edge[int]](s)
			m.probe = program(in.Collection()).Consolidate().Inspect(func(update[cell]) { cost.rows++ }).Probe()
		})
		arrivals := f.arrivals()
		for now := range f.updates {
			epoch := in.Time().Epoch()
			for _, u := range arrivals[now] {
				in.UpdateAt(u.Record, time(epoch, int(u.Time[1])), u.Diff)
			}
			if (now+1)%f.perEpoch == 0 {
				in.AdvanceTo(time(epoch+1, max(0, now+1-f.lateness)))
			}
			if (now+1)%(f.perEpoch*f.together) != 0 {
				continue
			}
			if err := w.Await(m.probe, time(epoch, now)); err != nil {
				return err
			}
			if (now+1)%100 == 0 {
				cost.held = max(cost.held, m.total().Records)
			}
		}
		cost.work = m.total().Work
		return nil
	})
	return cost
}

const forever = 1 << 30

func TestTenTimesTheUpdatesInOrderCostAboutTenTimesAsMuchWithAnyLateness(t *testing.T) {
	for name, program := range windowedPrograms {
		for _, f := range []feed{
			{vertices: 50, updates: 1000, lateness: forever, perEpoch: 2, together: 1},
			{vertices: 50, updates: 1000, lateness: forever, perEpoch: 100, together: 1},
			{vertices: 50, updates: 1000, lateness: forever, perEpoch: 1, together: 100},
			{vertices: 50, updates: 1000, lateness: 300, perEpoch: 100, together: 1},
			{vertices: 50, updates: 1000, lateness: 0, perEpoch: 100, together: 1},
			{vertices: 2000, updates: 2000, lateness: forever, perEpoch: 100, together: 1},
		} {
			few := f.cost(t, program)
			f.updates *= 10
			many := f.cost(t, program)
			// Merging a history that is all kept adds a logarithm. Reading it all would make this about 100.
			if many.work > 16*few.work || f.lateness < forever && many.held > 2*few.held {
				t.Errorf("%s, %+v: that costs %+v, and a tenth of it %+v", name, f, many, few)
			}
		}
	}
}

func TestARowCostsAboutAsMuchWithLateUpdates(t *testing.T) {
	for name, program := range windowedPrograms {
		for _, f := range []feed{
			{vertices: 50, updates: 5000, lateness: 5000, perEpoch: 5, together: 1},
			{vertices: 50, updates: 2000, lateness: 1000, perEpoch: 1, together: 500},
			{vertices: 2000, updates: 3000, lateness: 1000, perEpoch: 100, together: 1},
		} {
			inOrder := f.cost(t, program)
			for _, f.lateBy = range []int{20, f.lateness} {
				late := f.cost(t, program)
				if late.work*inOrder.rows > 2*inOrder.work*late.rows {
					t.Errorf("%s, %+v: that costs %+v, and in order %+v", name, f, late, inOrder)
				}
			}
		}
	}
}
