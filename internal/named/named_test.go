//go:build full

package named_test

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/durable"
	"github.com/gyre-dataflow/gyre/graph"
	"github.com/gyre-dataflow/gyre/graph/graphio"
	"github.com/gyre-dataflow/gyre/internal/named"
	"github.com/gyre-dataflow/gyre/internal/testkit/effort"
	"github.com/gyre-dataflow/gyre/timely"
	"github.com/gyre-dataflow/gyre/timely/timelytest"
)

type (
	vertex = graphio.Vertex
	update = differential.Update[named.Link]
	lines  = differential.Collection[string]
)

// nameOf returns a different name for each number. They are of every kind, in no order.
func nameOf(n int) vertex {
	switch n % 8 {
	case 0, 1:
		return vertex{Number: int64(n)}
	case 2:
		return vertex{Number: -int64(n)}
	case 3:
		return vertex{Number: math.MaxInt64 - int64(n)}
	case 4:
		return vertex{IsText: true, Text: fmt.Sprintf("\xffi%08d", n)}
	}
	return vertex{IsText: true, Text: fmt.Sprint(n*7919%1000, " a long enough name ", n)}
}

// A story is a graph whose names keep changing. Its times have two coordinates if it is revised.
type story struct {
	base              []named.Link
	changes           [][]update // for each epoch, those that are made in it
	removals, revised bool
	weighted          bool
}

func randomStory(r *rand.Rand, epochs int, s story) story {
	link := func(first int) named.Link {
		l := named.Link{Mutual: r.IntN(4) == 0, Src: nameOf(first + r.IntN(12)), Dst: nameOf(first + r.IntN(12))}
		if r.IntN(6) == 0 {
			l.Src = nameOf(r.IntN(8))
		}
		if l.Mutual && l.Dst.Compare(l.Src) < 0 {
			l.Src, l.Dst = l.Dst, l.Src
		}
		if s.weighted {
			l.Weight = float64(r.IntN(3))
		}
		return l
	}
	for range 40 {
		s.base = append(s.base, link(0))
	}
	s.base = append(s.base, s.base[:5]...)
	for epoch := range epochs {
		s.changes = append(s.changes, nil)
		for range 8 {
			l, start, diff := link(6*epoch), timely.Time{uint64(epoch + r.IntN(2))}, int64(1)
			if s.removals && r.IntN(3) == 0 {
				l, diff = []named.Link{l, l, s.base[r.IntN(len(s.base))]}[r.IntN(3)], -1
			}
			end := timely.Time{start[0] + 1 + r.Uint64N(3)}
			if s.revised {
				start[1] = uint64(epoch + r.IntN(4))
				end[0], end[1] = start[0]+r.Uint64N(2), start[1]+1+r.Uint64N(3)
			}
			s.changes[epoch] = append(s.changes[epoch], update{Record: l, Time: start, Diff: diff})
			if r.IntN(20) > 0 {
				s.changes[epoch] = append(s.changes[epoch], update{Record: l, Time: end, Diff: -diff})
			}
		}
	}
	if s.removals { // The counts of this vertex's links add up to zero, and yet it is in use.
		lone := nameOf(1<<20 + 5)
		s.changes[0] = append(s.changes[0],
			update{Record: named.Link{Src: lone, Dst: nameOf(0)}, Diff: +1}, update{Record: named.Link{Src: lone, Dst: nameOf(1)}, Diff: -1})
	}
	return s
}

// tell feeds this worker's share of the story's epochs before end. Two inputs share the changes, and if the story is revised neither is ahead of the other.
func (s story) tell(w *timely.Worker, end int, build func(named.Input) *timely.Probe) (*timely.Dataflow, error) {
	var (
		base    *differential.Input[named.Link]
		changes [2]*differential.Input[named.Link]
		probe   *timely.Probe
	)
	d := w.DataflowWithDomains(1, func(scope *timely.Scope) {
		base = differential.NewInput[named.Link](scope)
		sources := differential.Constant(scope, nameOf(1), nameOf(5), nameOf(5))
		in := named.Input{Base: base.Collection(), Sources: sources, Removals: s.removals, Counted: true}
		in.Vertices = sources.Concat(differential.Constant(scope, nameOf(1<<20), nameOf(1<<20+6)))
		if len(s.changes) > 0 {
			changes = [2]*differential.Input[named.Link]{differential.NewInput[named.Link](scope), differential.NewInput[named.Link](scope)}
			in.Changes = changes[0].Collection().Concat(changes[1].Collection())
		}
		probe = build(in)
	})
	for i := w.Index(); i < len(s.base); i += w.Peers() {
		base.Insert(s.base[i])
	}
	base.Close()
	for epoch, updates := range s.changes[:end] {
		for i := w.Index(); i < len(updates); i += w.Peers() {
			u := updates[i]
			in := changes[0]
			if i%2 == 0 && changes[1].Time().LessEqual(u.Time) {
				in = changes[1]
			}
			in.UpdateAt(u.Record, u.Time, u.Diff)
		}
		next := uint64(epoch + 1)
		switch {
		case s.revised && epoch+1 < end:
			changes[0].AdvanceTo(timely.Time{next, next - 1})
			changes[1].AdvanceTo(timely.Time{next - 1, next})
		case s.revised: // A checkpoint waits until all inputs have left an epoch.
			changes[0].AdvanceTo(timely.Time{next, next - 1})
			changes[1].AdvanceTo(timely.Time{next, next})
		default:
			changes[0].AdvanceTo(timely.Time{next})
			changes[1].AdvanceTo(timely.Time{next})
		}
		if epoch%3 > 0 {
			if err := w.Await(probe, timely.Time{next - 2, next - 2}); err != nil {
				return nil, err
			}
		}
	}
	return d, nil
}

// An oracle runs the algorithms of package graph on the names themselves.
type oracle struct {
	named.Input
	present, unmatched *differential.Collection[named.Link]
}

func oracleOf(in named.Input) oracle {
	balance := in.Base.Distinct()
	if in.Changes != nil {
		balance = balance.Concat(in.Changes)
	}
	return oracle{in, balance.Distinct(), balance.Threshold(func(_ named.Link, n int64) int64 { return max(-n, 0) })}
}

func (o oracle) weighted() *differential.Collection[graph.WeightedEdge[vertex]] {
	return differential.FlatMap(o.present, func(l named.Link, emit func(graph.WeightedEdge[vertex])) {
		emit(graph.WeightedEdge[vertex]{Src: l.Src, Dst: l.Dst, Weight: l.Weight})
		if l.Mutual {
			emit(graph.WeightedEdge[vertex]{Src: l.Dst, Dst: l.Src, Weight: l.Weight})
		}
	})
}

func (o oracle) arcs() *differential.Collection[graphio.Edge] {
	return differential.Map(o.weighted(), func(e graph.WeightedEdge[vertex]) graphio.Edge { return graphio.Edge{Src: e.Src, Dst: e.Dst} })
}

func (o oracle) loops() *differential.Collection[graphio.Edge] {
	return differential.Map(o.Vertices, func(v vertex) graphio.Edge { return graphio.Edge{Src: v, Dst: v} })
}

func (o oracle) edges() *differential.Collection[graphio.Edge] {
	return differential.Map(o.present, func(l named.Link) graphio.Edge { return graphio.Edge{Src: l.Src, Dst: l.Dst} }).Concat(o.loops())
}

func spelt[T any](c *differential.Collection[T]) *lines {
	return differential.Map(c, func(record T) string { return fmt.Sprint(record) })
}

// An algorithm returns its answer, and the oracle's.
type algorithm func(*named.Graph, oracle) (got, want *lines)

var algorithms = map[string]algorithm{
	"bfs": func(g *named.Graph, o oracle) (_, _ *lines) {
		return spelt(g.BFS()), spelt(graph.BFS(o.arcs(), o.Sources))
	},
	"wcc": func(g *named.Graph, o oracle) (_, _ *lines) { return spelt(g.WCC()), spelt(graph.WCC(o.edges())) },
}

// A verdict sums the differences between what a graph gives and what the oracle does.
type verdict struct {
	sync.Mutex
	wrong    map[differential.Update[string]]int64
	expected int
}

func (v *verdict) compare(a algorithm) func(named.Input) *timely.Probe {
	return func(in named.Input) *timely.Probe {
		g, o := named.New(in), oracleOf(in)
		got, want := a(g, o)
		got = got.Concat(spelt(g.Size()))
		want = want.Concat(spelt(differential.Map(o.present, func(named.Link) named.Part { return named.EdgePart })),
			spelt(differential.Map(graph.Vertices(o.edges()), func(vertex) named.Part { return named.VertexPart })))
		if g.Unmatched() != nil {
			got, want = got.Concat(spelt(g.Unmatched())), want.Concat(spelt(o.unmatched))
		}
		return got.Inspect(v.adder(+1)).Concat(want.Inspect(v.adder(-1))).Probe()
	}
}

func (v *verdict) adder(sign int64) func(differential.Update[string]) {
	return func(u differential.Update[string]) {
		v.Lock()
		defer v.Unlock()
		if v.wrong == nil {
			v.wrong = map[differential.Update[string]]int64{}
		}
		v.wrong[differential.Update[string]{Record: u.Record, Time: u.Time}] += sign * u.Diff
		v.expected++
	}
}

func (v *verdict) require(t *testing.T, seed uint64) {
	t.Helper()
	maps.DeleteFunc(v.wrong, func(_ differential.Update[string], n int64) bool { return n == 0 })
	if len(v.wrong) > 0 || v.expected == 0 {
		t.Fatalf("seed %d: among %d updates, these are in excess of the oracle's: %v", seed, v.expected, v.wrong)
	}
}

func TestEveryAnswerIsThatOfTheNamesThemselvesAtEveryTime(t *testing.T) {
	for _, name := range slices.Sorted(maps.Keys(algorithms)) {
		t.Run(name, func(t *testing.T) {
			for seed := range effort.Pick[uint64](5, 10) {
				r := rand.New(rand.NewPCG(seed, 0))
				s := randomStory(r, min(int(seed%5), 1)*30, story{removals: seed%5 > 2, revised: seed%5%2 == 0, weighted: name[:3] == "sss"})
				config := timelytest.Config{Peers: 1 + int(seed%3), Processes: 1 + int(seed%3/2), Seed: seed, MaxSteps: 1 << 30}
				var v verdict
				err := timelytest.Run(t.Context(), config, func(w *timely.Worker) error {
					_, err := s.tell(w, len(s.changes), v.compare(algorithms[name]))
					return err
				})
				if err != nil {
					t.Fatalf("seed %d: %v", seed, err)
				}
				v.require(t, seed)
			}
		})
	}
}

func TestADurableRunGoesOnWithOtherWorkers(t *testing.T) {
	for seed := range effort.Pick[uint64](2, 12) {
		r := rand.New(rand.NewPCG(seed, 1))
		s, dir := randomStory(r, 80, story{removals: true, revised: seed%2 == 0}), t.TempDir()
		var v verdict
		for run, end := range []int{5, 25, 27, 50, len(s.changes)} {
			config := timely.Config{Workers: 1 + (run+int(seed))%3, Store: durable.Options{Every: durable.OnRequest}.In(dir)}
			err := timely.Run(t.Context(), config, func(w *timely.Worker) error {
				if (run > 0) != (w.Recovery().Saved > 0) {
					return fmt.Errorf("run %d starts from %+v", run, w.Recovery())
				}
				d, err := s.tell(w, end, v.compare(algorithms["wcc"]))
				switch {
				case err != nil || end == len(s.changes):
					return err
				case w.Index() > 0:
					return w.StepUntil(d.Dropped)
				}
				return w.Suspend()
			})
			if err != nil {
				t.Fatalf("seed %d, run %d: %v", seed, run, err)
			}
		}
		v.require(t, seed)
	}
}

func TestMemoryFollowsTheLiveNames(t *testing.T) {
	stored := func(epochs int, revised bool) (bytes int) {
		s := randomStory(rand.New(rand.NewPCG(1, 2)), epochs, story{removals: true, revised: revised})
		for epoch, updates := range s.changes { // What is never undone would stay for ever.
			sums := map[named.Link]int64{}
			for _, u := range updates {
				sums[u.Record] += u.Diff
			}
			s.changes[epoch] = slices.DeleteFunc(updates, func(u update) bool { return sums[u.Record] != 0 })
		}
		// Nor may one update of the far future keep other names.
		far := named.Link{Src: nameOf(1<<21 + 5), Dst: nameOf(1<<21 + 6)}
		s.changes[0] = append(s.changes[0], update{Record: far, Time: timely.Time{1 << 60, 1 << 60}, Diff: 1})
		err := timely.Run(t.Context(), timely.Config{Workers: 1}, func(w *timely.Worker) error {
			d, err := s.tell(w, epochs, func(in named.Input) *timely.Probe { return named.New(in).WCC().Probe() })
			if err == nil {
				for _, u := range d.Usage() {
					bytes += u.Bytes
				}
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
		return bytes
	}
	for _, revised := range []bool{false, true} {
		if short, long := stored(60, revised), stored(600, revised); long > 2*short {
			t.Errorf("revised %v: a story ten times as long ends with %d bytes, against %d", revised, long, short)
		}
	}
}

func TestOnlyIterationsThatMayNeverSettleAreRefused(t *testing.T) {
	if err := errors.Join(named.CheckPageRank(1<<30, 0.999), named.CheckPageRank(100_000, 1)); err != nil {
		t.Error(err)
	}
	if named.CheckPageRank(100_001, 0.9991) == nil {
		t.Error("100,001 iterations that hardly damp were accepted")
	}
}
