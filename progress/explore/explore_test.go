package explore_test

import (
	"errors"
	"flag"
	"strings"
	"testing"

	"github.com/gyre-dataflow/gyre/internal/testkit/effort"
	"github.com/gyre-dataflow/gyre/progress"
	"github.com/gyre-dataflow/gyre/progress/explore"
)

type (
	pointstamp = progress.Pointstamp[progress.Time]
	config     = explore.Config[progress.Time, progress.Path]
	batch      = explore.Batch[progress.Time]
	node       = explore.Node[progress.Time, batch]
)

var deeper = flag.Int("deeper", 0, "operations to add to the bounds of the exhaustive tests")

// oneLoop is an input, whose epoch may advance, a loop and an output.
func oneLoop(workers, operations int) config {
	var g progress.Graph[progress.Time, progress.Path]
	input, body, output := g.AddLocation(0), g.AddLocation(1), g.AddLocation(0)
	g.Connect(input, body, progress.Path{})
	g.Connect(body, body, progress.Advance(1, 1))
	g.Connect(body, output, progress.Truncate(1))
	return config{
		Graph: &g, Names: []string{"input", "body", "output"}, Workers: workers, Operations: operations,
		Initial: []pointstamp{{Location: input}},
		Later: func(p pointstamp) []progress.Time {
			if p.Location != input {
				return nil
			}
			return []progress.Time{{p.Time.Epoch() + 1}}
		},
	}
}

// nestedLoops starts in the inner loop, so that one message goes round that, and three round the outer.
func nestedLoops(workers, operations int) config {
	var g progress.Graph[progress.Time, progress.Path]
	head, inner, tail, output := g.AddLocation(1), g.AddLocation(2), g.AddLocation(1), g.AddLocation(0)
	g.Connect(head, inner, progress.Path{})
	g.Connect(inner, inner, progress.Advance(2, 1))
	g.Connect(inner, tail, progress.Truncate(2))
	g.Connect(tail, head, progress.Advance(1, 1))
	g.Connect(tail, output, progress.Truncate(1))
	return config{
		Graph: &g, Names: []string{"head", "inner", "tail", "output"}, Workers: workers, Operations: operations,
		Initial: []pointstamp{{Location: inner}},
	}
}

func TestBroadcastIsSafeAndLive(t *testing.T) {
	for name, c := range map[string]config{"two workers, nested loops": nestedLoops(2, 2), "three workers, one loop": oneLoop(3, 1)} {
		t.Run(name, func(t *testing.T) {
			c.Operations, c.MaxStates = c.Operations+*deeper, 50_000_000
			states, err := explore.Explore(c, explore.Broadcast)
			if err != nil {
				t.Fatal(err)
			}
			t.Logf("%d operations: %d states", c.Operations, states)
		})
	}
}

// A few operations go only a short way, so these start at each location in turn, and between them cross every edge.
func TestBroadcastIsSafeAndLiveFromAnyStart(t *testing.T) {
	effort.NeedsFull(t, "it visits many states")
	for _, c := range []config{nestedLoops(2, 2), oneLoop(3, 1)} {
		for at := range progress.Location(c.Graph.Len()) {
			c.Initial = []pointstamp{{Location: at}}
			if _, err := explore.Explore(c, explore.Broadcast); err != nil {
				t.Errorf("%d workers, from %s: %v", c.Workers, c.Names[at], err)
			}
		}
	}
}

// Each of n workers holds its capability, has dropped it, or has published that and any of the others have heard.
func TestEveryStateIsVisitedOnce(t *testing.T) {
	for workers, want := range map[int]int{1: 3, 2: 4 * 4, 3: 6 * 6 * 6, 4: 10 * 10 * 10 * 10} {
		if got, err := explore.Explore(oneLoop(workers, 0), explore.Broadcast); got != want || err != nil {
			t.Errorf("%d workers: got %d states and %v, want %d", workers, got, err, want)
		}
	}
}

func TestTheSearchStopsAtItsLimit(t *testing.T) {
	c := oneLoop(3, 5)
	c.MaxStates = 1000
	if states, err := explore.Explore(c, explore.Broadcast); !errors.Is(err, explore.ErrTooManyStates) || states > 1100 {
		t.Errorf("got %d states and %v", states, err)
	}
}

func TestABadConfigurationIsAnError(t *testing.T) {
	for want, spoil := range map[string]func(*config){
		"no graph":                func(c *config) { c.Graph = nil },
		"0 workers":               func(c *config) { c.Workers = 0 },
		"-1 operations":           func(c *config) { c.Operations = -1 },
		"1 names for 3 locations": func(c *config) { c.Names = c.Names[:1] },
		"no capability":           func(c *config) { c.Initial = nil },
		"location 3":              func(c *config) { c.Initial[0].Location = 3 },
		"does not advance time":   func(c *config) { c.Graph.Connect(2, 0, progress.Path{}) },
	} {
		c := oneLoop(2, 1)
		spoil(&c)
		_, exploring := explore.Explore(c, explore.Broadcast)
		_, measuring := explore.Measure(c, explore.Broadcast, 0)
		for _, err := range []error{exploring, measuring} {
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %q", err, want)
			}
		}
	}
}

// Two workers drop a capability each in round 1, and hear of each other in round 2.
func TestTheCostOfTheSmallestRun(t *testing.T) {
	got, err := explore.Measure(oneLoop(2, 0), explore.Broadcast, 0)
	if want := (explore.Cost{Messages: 2, MeanLag: 2.0 / 6, MaxLag: 1}); got != want || err != nil {
		t.Errorf("got %+v and %v, want %+v", got, err, want)
	}
}
