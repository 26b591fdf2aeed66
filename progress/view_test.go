package progress_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gyre-dataflow/gyre/progress"
)

type batch = []progress.Change[Time]

// cluster simulates workers that pass pointstamps along a graph and to each
// other. A pointstamp changes hands at once, but the news of it lags.
type cluster struct {
	r     *rand.Rand
	graph *nested
	views []*progress.View[Time, Path]
	held  [][]pointstamp[Time] // by worker
	links [][][]batch          // by sender, then receiver; oldest first
}

func newCluster(r *rand.Rand, workers int) (*cluster, error) {
	c := &cluster{r: r, graph: randomNested(r)}
	first := c.graph.randomPointstamp(r)
	for range workers {
		view, err := progress.NewView(&c.graph.graph, workers, batch{{Location: first.at, Time: first.time, Diff: 1}})
		if err != nil {
			return nil, err
		}
		c.views, c.held = append(c.views, view), append(c.held, []pointstamp[Time]{first})
		c.links = append(c.links, make([][]batch, workers))
	}
	return c, nil
}

// work spends one of w's pointstamps on messages to random workers.
func (c *cluster) work(w, messages int) {
	if len(c.held[w]) == 0 {
		return
	}
	i := c.r.IntN(len(c.held[w]))
	spent := c.held[w][i]
	c.held[w] = slices.Delete(c.held[w], i, i+1)
	for edges := c.graph.links[spent.at]; messages > 0 && len(edges) > 0; messages-- {
		edge, to := edges[c.r.IntN(len(edges))], c.r.IntN(len(c.views))
		arrival, _ := edge.summary.Apply(spent.time)
		c.views[w].Record(edge.to, arrival, +1)
		c.held[to] = append(c.held[to], pointstamp[Time]{edge.to, arrival})
	}
	c.views[w].Record(spent.at, spent.time, -1)
}

func (c *cluster) publish(from int) {
	published := slices.Clone(c.views[from].Publish())
	for to := range c.views {
		if to != from && len(published) > 0 {
			c.links[from][to] = append(c.links[from][to], published)
		}
	}
}

func (c *cluster) deliver(from, to int) {
	if link := &c.links[from][to]; len(*link) > 0 {
		c.views[to].Update((*link)[0]...)
		*link = (*link)[1:]
	}
}

// checkSafe requires that w calls no time complete that may yet appear.
func (c *cluster) checkSafe(w int) error {
	truth := map[pointstamp[Time]]int64{}
	for _, p := range slices.Concat(c.held...) {
		truth[p]++
	}
	c.views[w].Propagate()
	for at, want := range c.graph.frontiers(truth) {
		if got := c.views[w].Frontier(Location(at)); !got.Covers(want) {
			return fmt.Errorf("worker %d has %v at location %d, ahead of the true %v", w, got, at, want)
		}
	}
	return nil
}

func (c *cluster) busy() bool {
	return len(slices.Concat(c.held...)) > 0 || len(slices.Concat(slices.Concat(c.links...)...)) > 0
}

func TestViewsAreNeverAheadAndEndEmpty(t *testing.T) {
	for seed := range uint64(60) {
		r := rand.New(rand.NewPCG(seed, 0))
		workers := 1 + r.IntN(4)
		c, err := newCluster(r, workers)
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		for step := 0; c.busy(); step++ {
			w, growing := r.IntN(workers), step < 100
			switch action := r.IntN(4); {
			case action == 0 && growing:
				c.work(w, 1+r.IntN(2))
			case action == 0:
				c.work(w, 0)
			case action == 1:
				c.publish(w)
			default:
				c.deliver(r.IntN(workers), w)
			}
			if err := c.checkSafe(w); err != nil {
				t.Fatalf("seed %d, step %d: %v", seed, step, err)
			}
		}
		for from := range workers {
			c.publish(from)
			for to := range workers {
				c.deliver(from, to)
			}
		}
		for w, view := range c.views {
			view.Propagate()
			for at := range c.graph.depths {
				if got := view.Frontier(Location(at)); len(got) > 0 || !view.Done() {
					t.Fatalf("seed %d: worker %d ends with %v at location %d, Done = %t", seed, w, got, at, view.Done())
				}
			}
		}
	}
}
