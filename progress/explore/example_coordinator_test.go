package explore_test

import (
	"fmt"
	"log"
	"slices"

	"github.com/gyre-dataflow/gyre/progress"
	"github.com/gyre-dataflow/gyre/progress/explore"
)

// station is a node of a protocol in which workers tell only a coordinator, which sums what it
// hears and tells them all.
type station struct {
	// A worker's own changes reach its view by way of the coordinator, like any others.
	view, outbox  *progress.View[progress.Time, progress.Path]
	audience      []int
	isCoordinator bool
}

func coordinated(c config) (nodes []node, err error) {
	var workers []int
	for index := range c.Workers + 1 {
		s := &station{audience: []int{c.Workers}}
		if s.view, err = c.NewView(); err != nil {
			return nil, err
		}
		if s.outbox, err = c.NewView(); err != nil {
			return nil, err
		}
		if index == c.Workers {
			s.audience, s.isCoordinator = workers, true
		}
		nodes, workers = append(nodes, s), append(workers, index)
	}
	return nodes, nil
}

func (s *station) Record(c progress.Change[progress.Time]) {
	s.outbox.Record(c.Location, c.Time, c.Diff)
}

func (s *station) Publish(send func(int, batch)) {
	if changes := slices.Collect(s.outbox.Unpublished()); len(changes) > 0 {
		s.outbox.Publish()
		for _, to := range s.audience {
			send(to, changes)
		}
	}
}

func (s *station) Receive(_ int, changes batch, _ func(int, batch)) {
	if !s.isCoordinator {
		s.view.Update(changes...)
		s.view.Propagate()
		return
	}
	for _, c := range changes {
		s.Record(c)
	}
}

func (s *station) Frontier(at progress.Location) progress.Antichain[progress.Time] {
	return s.view.Frontier(at)
}

func (s *station) String() string {
	return fmt.Sprint(s.view, slices.Collect(s.outbox.Unpublished()))
}

// ring passes one message for each worker round a loop, a hundred times.
func ring(workers int) config {
	var g progress.Graph[progress.Time, progress.Path]
	body := g.AddLocation(0)
	g.Connect(body, body, progress.Advance(0, 1))
	return config{Graph: &g, Workers: workers, Initial: []pointstamp{{Location: body}}, Operations: 100 * workers}
}

// A coordinator is safe too. With many workers it sends far fewer messages, but news takes two rounds and not one.
func Example_coordinator() {
	states, err := explore.Explore(oneLoop(2, 1), coordinated)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("safe and live in", states, "states")

	fmt.Println("          broadcast      coordinator")
	fmt.Println("workers  messages  lag  messages  lag")
	for _, workers := range []int{2, 8, 32} {
		fmt.Printf("%7d", workers)
		for _, protocol := range []explore.Protocol[progress.Time, progress.Path, batch]{explore.Broadcast[progress.Time, progress.Path], coordinated} {
			cost, err := explore.Measure(ring(workers), protocol, 1)
			if err != nil {
				log.Fatal(err)
			}
			fmt.Printf("%10d %4.1f", cost.Messages, cost.MeanLag)
		}
		fmt.Println()
	}
	// Output:
	// safe and live in 7916 states
	//           broadcast      coordinator
	// workers  messages  lag  messages  lag
	//       2       152  0.7       354  2.0
	//       8      3857  1.0      1359  2.0
	//      32     63984  1.0      5296  2.0
}
