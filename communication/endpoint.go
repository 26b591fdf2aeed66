package communication

import "fmt"

// clusterEndpoint is a local endpoint that also reaches other processes.
type clusterEndpoint struct {
	*local
	node  *node
	first int      // the index of this process's first worker
	lent  []*lease // by the last Receive
}

// A delivery is a message from a link, with the credit that it holds until a worker takes it.
type delivery struct {
	Encoded
	outbox *outbox
	cost   int
	lease  *lease
}

func (e *clusterEndpoint) Index() int      { return e.first + e.index }
func (e *clusterEndpoint) Peers() int      { return len(e.node.links) * e.node.workers() }
func (e *clusterEndpoint) Congested() bool { return e.node.congested.Load() > 0 }

func (e *clusterEndpoint) IsLocal(worker int) bool {
	return worker >= e.first && worker < e.first+e.node.workers()
}

func (e *clusterEndpoint) Send(to int, m Message) {
	if e.IsLocal(to) {
		e.local.Send(to-e.first, m)
		return
	}
	const largest = maxBlock - 2*blockSize // It may join a block that is nearly full.
	encoded, workers := m.Payload.(*Encoded), e.node.workers()
	if encoded.Len() > largest {
		e.node.abort(fmt.Errorf("a message of %d bytes is too large to pass between processes", encoded.Len()))
		return
	}
	e.spinner.expecting = true
	e.node.links[to/workers].send(to%workers, m.Channel, encoded)
}

// Receive returns credit whether or not an operator reads the messages, so no loop can deadlock on it.
func (e *clusterEndpoint) Receive() []Message {
	for _, l := range e.lent {
		l.release()
	}
	clear(e.lent)
	e.lent = e.lent[:0]
	messages := e.local.Receive()
	for i := range messages {
		if d, ok := messages[i].Payload.(*delivery); ok {
			messages[i].Payload, e.lent = &d.Encoded, append(e.lent, d.lease)
			d.outbox.owe(d.cost)
		}
	}
	return messages
}

func (e *clusterEndpoint) Close() {
	e.node.mu.Lock()
	e.node.closed[e.index] = true
	e.node.mu.Unlock()
	e.Receive()
	e.local.Close()
}
