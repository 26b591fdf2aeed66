package explore_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/gyre-dataflow/gyre/progress"
	"github.com/gyre-dataflow/gyre/progress/explore"
)

// wrapped is the real protocol, with each node inside a faulty one.
func wrapped(wrap func(node) node) explore.Protocol[progress.Time, progress.Path, batch] {
	return func(c config) ([]node, error) {
		nodes, err := explore.Broadcast(c)
		for i := range nodes {
			nodes[i] = wrap(nodes[i])
		}
		return nodes, err
	}
}

// selfish takes the other workers' capabilities out of each view.
func selfish(c config) ([]node, error) {
	return wrapped(func(n node) node {
		for _, p := range c.Initial {
			n.Receive(0, batch{{Location: p.Location, Time: p.Time, Diff: int64(1 - c.Workers)}}, nil)
		}
		return n
	})(c)
}

// rewriter sends other batches in place of each.
type rewriter struct {
	node
	rewrite func(batch) []batch
}

func rewriting(rewrite func(batch) []batch) explore.Protocol[progress.Time, progress.Path, batch] {
	return wrapped(func(n node) node { return rewriter{n, rewrite} })
}

func (r rewriter) Publish(send func(int, batch)) {
	r.node.Publish(func(to int, b batch) {
		for _, rewritten := range r.rewrite(b) {
			send(to, rewritten)
		}
	})
}

// swapper, one of two workers, keeps a batch back, and sends it after the next.
type swapper struct {
	node
	to   int
	kept batch
}

func (s *swapper) Publish(send func(int, batch)) {
	earlier := s.kept
	s.kept = nil
	s.node.Publish(func(to int, b batch) {
		if s.to = to; earlier == nil {
			s.kept = b
		} else {
			send(to, b)
		}
	})
	if earlier != nil {
		send(s.to, earlier)
	}
}

func (s *swapper) String() string { return fmt.Sprint(s.node, s.kept) }

// hasty publishes its drops at once, and its gains the next time.
type hasty struct {
	node
	gains batch
}

func (h *hasty) Record(c progress.Change[progress.Time]) {
	if c.Diff > 0 {
		h.gains = append(h.gains, c)
	} else {
		h.node.Record(c)
	}
}

func (h *hasty) Publish(send func(int, batch)) {
	h.node.Publish(send)
	for _, c := range h.gains {
		h.node.Record(c)
	}
	h.gains = nil
}

func (h *hasty) String() string { return fmt.Sprint(h.node, h.gains) }

func TestTheExplorerCatchesPlantedFaults(t *testing.T) {
	for name, c := range map[string]struct {
		protocol explore.Protocol[progress.Time, progress.Path, batch]
		steps    int
		unsafe   bool
	}{
		"a view that starts with only its own capabilities": {selfish, 2, true},
		"reordered batches":                {wrapped(func(n node) node { return &swapper{node: n} }), 7, true},
		"a batch applied in pieces":        {rewriting(func(b batch) []batch { return slices.Collect(slices.Chunk(b, 1)) }), 6, true},
		"a duplicated batch":               {rewriting(func(b batch) []batch { return []batch{b, b} }), 4, true},
		"a drop published before its gain": {wrapped(func(n node) node { return &hasty{node: n} }), 6, true},
		"a lost batch":                     {rewriting(func(batch) []batch { return nil }), 4, false},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := explore.Explore(oneLoop(2, 2), c.protocol)
			requireCounterexample(t, err, c.steps, c.unsafe)
		})
	}
}

func requireCounterexample(t *testing.T, err error, steps int, unsafe bool) {
	t.Helper()
	found, ok := errors.AsType[*explore.Counterexample](err)
	if !ok || len(found.Steps) != steps || found.Unsafe != unsafe {
		t.Fatalf("want %d steps and Unsafe = %t, got %v", steps, unsafe, err)
	}
	t.Log(err)
}

// idle is a summary that changes nothing, and may claim to advance time.
type idle struct{ claims bool }

func (idle) Apply(t progress.Time) (progress.Time, bool) { return t, true }
func (s idle) Advances() bool                            { return s.claims }

func idleLoop(feedback idle) explore.Config[progress.Time, idle] {
	var g progress.Graph[progress.Time, idle]
	body := g.AddLocation(0)
	g.Connect(body, body, feedback)
	return explore.Config[progress.Time, idle]{Graph: &g, Workers: 2, Initial: []pointstamp{{Location: body}}, Operations: 1}
}

func TestTheExplorerCatchesAFeedbackEdgeThatDoesNotAdvance(t *testing.T) {
	if _, err := explore.Explore(idleLoop(idle{}), explore.Broadcast); !errors.As(err, new(*progress.CycleError)) {
		t.Errorf("an honest edge: got %v", err)
	}
	_, err := explore.Explore(idleLoop(idle{claims: true}), explore.Broadcast)
	requireCounterexample(t, err, 6, false)
}

// bouncer, one of two workers, returns every empty batch. If it is forgetful, then after its first gain it sends no others.
type bouncer struct {
	node
	forgetful, gained, served bool
}

func (b *bouncer) Record(c progress.Change[progress.Time]) {
	b.gained = b.gained || c.Diff > 0
	b.node.Record(c)
}

func (b *bouncer) Publish(send func(int, batch)) {
	b.node.Publish(func(to int, changes batch) {
		if !b.forgetful || !b.gained {
			send(to, changes)
		}
		if b.gained && !b.served {
			b.served = true
			send(to, nil)
		}
	})
}

func (b *bouncer) Receive(from int, changes batch, send func(int, batch)) {
	if b.node.Receive(from, changes, send); changes == nil {
		send(from, nil)
	}
}

func (b *bouncer) String() string { return fmt.Sprint(b.node, b.gained, b.served) }

func TestAProtocolMayRunForEverButMustCatchUp(t *testing.T) {
	if _, err := explore.Explore(oneLoop(2, 1), wrapped(func(n node) node { return &bouncer{node: n} })); err != nil {
		t.Error(err)
	}
	_, err := explore.Explore(oneLoop(2, 1), wrapped(func(n node) node { return &bouncer{node: n, forgetful: true} }))
	if !strings.Contains(fmt.Sprint(err), "No publications and deliveries can now") {
		t.Errorf("exploring: got %v", err)
	}
	_, err = explore.Measure(oneLoop(2, 0), rewriting(func(batch) []batch { return nil }), 0)
	if !strings.Contains(fmt.Sprint(err), "has not finished") {
		t.Errorf("measuring: got %v", err)
	}
}

// secretive is right, but does not print what it keeps back.
type secretive struct {
	node
	kept batch
}

func (s *secretive) Record(c progress.Change[progress.Time]) { s.kept = append(s.kept, c) }

func (s *secretive) Publish(send func(int, batch)) {
	for ; len(s.kept) > 0; s.kept = s.kept[1:] {
		s.node.Record(s.kept[0])
	}
	s.node.Publish(send)
}

// counter has no end of states.
type counter struct {
	node
	calls int
}

func (c *counter) Publish(send func(int, batch)) { c.calls++; c.node.Publish(send) }
func (c *counter) String() string                { return fmt.Sprint(c.node, c.calls) }

func TestANodeThatBreaksItsContractIsNamed(t *testing.T) {
	for want, protocol := range map[string]explore.Protocol[progress.Time, progress.Path, batch]{
		"its String omits some state": wrapped(func(n node) node { return &secretive{node: n} }),
		"worker 0 still has new ones": wrapped(func(n node) node { return &counter{node: n} }),
		"there is no protocol":        nil,
		"0 nodes for 1 workers":       func(config) ([]node, error) { return nil, nil },
	} {
		if _, err := explore.Explore(oneLoop(1, 0), protocol); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// Every batch is sent twice.
func ExampleCounterexample() {
	_, err := explore.Explore(oneLoop(2, 2), rewriting(func(b batch) []batch { return []batch{b, b} }))
	fmt.Println(err)
	// Output:
	// explore: a fault after 4 steps, found among 2488 states:
	//  1. worker 0 drops (0) at input
	//  2. worker 0 publishes
	//  3. worker 1 receives [-1 for (0) at input] from worker 0
	//  4. worker 1 receives [-1 for (0) at input] from worker 0
	// Worker 1 has the frontier [] at input, but worker 1 holds (0) at input, which can arrive there at [(0)].
}
