package explore

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/gyre-dataflow/gyre/progress"
)

// Protocol returns the nodes of an exchange protocol in their first state: one for each worker, in
// order, and then any others, such as a coordinator. It is called many times.
type Protocol[T progress.Timestamp[T], S progress.Summary[T], M any] func(Config[T, S]) ([]Node[T, M], error)

// Node is one participant in a protocol whose messages are of type M. Each link delivers its
// messages once and in order, after any delay.
//
// A node must be deterministic, and share nothing with the others. A message must not be changed
// once it is sent, and two that differ must print differently with %v.
type Node[T progress.Timestamp[T], M any] interface {
	// Record notes a change that this worker has made.
	Record(progress.Change[T])
	// Publish may be called at any moment. If there is nothing to say, it should send and change nothing, or
	// the states will have no end.
	Publish(send func(to int, message M))
	// Receive handles a message.
	Receive(from int, message M, send func(to int, message M))
	// Frontier returns the least times that this worker thinks may still appear at a location.
	Frontier(progress.Location) progress.Antichain[T]
	// String prints all that the node's future depends on. States that print alike are explored once.
	String() string
}

func (p Protocol[T, S, M]) start(c Config[T, S]) ([]Node[T, M], error) {
	if p == nil {
		return nil, errors.New("explore: there is no protocol")
	}
	nodes, err := p(c)
	if err == nil && len(nodes) < c.Workers {
		err = fmt.Errorf("explore: the protocol has %d nodes for %d workers", len(nodes), c.Workers)
	}
	return nodes, err
}

// requireNode panics if a protocol sends to a node that it does not have.
func requireNode(to, nodes int) {
	if to < 0 || to >= nodes {
		panic(fmt.Sprintf("explore: a message was sent to node %d of %d", to, nodes))
	}
}

// Batch is the message of [Broadcast]: a worker's net changes since its last batch.
type Batch[T progress.Timestamp[T]] = []progress.Change[T]

// Broadcast is the engine's protocol: each worker has a [progress.View], and sends its batches to all the others.
func Broadcast[T progress.Timestamp[T], S progress.Summary[T]](c Config[T, S]) ([]Node[T, Batch[T]], error) {
	var nodes []Node[T, Batch[T]]
	for index := range c.Workers {
		view, err := c.NewView()
		if err != nil {
			return nil, err
		}
		nodes = append(nodes, &peer[T, S]{view, index, c.Workers})
	}
	return nodes, nil
}

type peer[T progress.Timestamp[T], S progress.Summary[T]] struct {
	*progress.View[T, S]
	index, workers int
}

func (p *peer[T, S]) Record(c progress.Change[T]) { p.View.Record(c.Location, c.Time, c.Diff) }

func (p *peer[T, S]) Publish(send func(int, Batch[T])) {
	batch := slices.Clone(p.View.Publish())
	// A batch is applied whole, so the order within it would only multiply the states.
	slices.SortStableFunc(batch, func(a, b progress.Change[T]) int { return cmp.Compare(a.Location, b.Location) })
	for to := range p.workers {
		if to != p.index && len(batch) > 0 {
			send(to, batch)
		}
	}
	p.Propagate()
}

func (p *peer[T, S]) Receive(_ int, batch Batch[T], _ func(int, Batch[T])) {
	p.Update(batch...)
	p.Propagate()
}
