// Package communication carries messages between workers. Most programs leave it to package cluster; one that places its own processes says:
//
//	config := timely.Config{Transport: communication.Cluster{Hosts: []string{"127.0.0.1:2101", "127.0.0.1:2102"}, Process: 0}}
//
// A worker talks to the others through its [Endpoint], which a [Transport] makes. [Local]
// connects the workers of one process, and a [Cluster] those of several, over TCP. An
// endpoint blocks only in Wait, so that a simulator can stand behind it as well.
package communication

import (
	"context"
	"errors"
)

// Transport connects the workers of a run.
type Transport interface {
	// Connect returns an endpoint for each of this process's workers, which may be fewer than were asked for.
	// The run's failure is the end of ctx, and the transport reports its own to fail, which must end ctx.
	//
	// The caller must call finish once all endpoints are closed. It returns when every process
	// has done so, or with the cause of a failure.
	Connect(ctx context.Context, workers int, fail func(error)) (endpoints []Endpoint, finish func() error, err error)
}

// Channel names one of the streams that share an endpoint. Workers agree on
// the names because each builds the same dataflows in the same order.
type Channel struct {
	Dataflow, Index int
}

// Payload is the content of a message. Sending it gives it away: the sender
// must not touch it again.
type Payload interface {
	// Len returns the number of items that it holds.
	Len() int
}

// Encoded is the only payload that passes between processes. Unlike others it is copied when it is
// sent, and stays with the sender.
type Encoded struct {
	Bytes []byte
	// Urgent says that the message needs no credit, and may overtake those that do.
	Urgent bool
}

// Len returns the number of bytes.
func (e *Encoded) Len() int { return len(e.Bytes) }

// Message is a payload with its address.
type Message struct {
	Channel Channel
	Payload Payload
}

// ErrStalled is returned by [Endpoint.Wait] when every worker waits for
// another, so that no message can ever arrive.
var ErrStalled = errors.New("every worker is waiting")

// Endpoint is one worker's connection to all workers. Messages from one sender
// to one receiver arrive once and in order, except that urgent ones may overtake
// the others. Only Wake is safe for concurrent use.
type Endpoint interface {
	// Index returns this worker's number, from zero.
	Index() int
	// Peers returns the number of workers, this one included.
	Peers() int
	// IsLocal reports whether a worker is in this process. Any other takes only an [*Encoded].
	IsLocal(worker int) bool
	// Congested reports whether much is waiting to leave this process. The worker should then
	// produce no more, but must go on receiving. It is woken when that ends.
	Congested() bool
	// Send queues a message for a worker. It never blocks, since bounded
	// queues round a loop would deadlock.
	Send(to int, m Message)
	// Receive returns the messages that have arrived, without blocking. The
	// slice, and the bytes of any [*Encoded], are borrowed until the next call.
	Receive() []Message
	// Poll waits very briefly, without giving up the processor, and reports
	// whether a message or a call of Wake has arrived.
	Poll() bool
	// Wait blocks until a message or a call of Wake has arrived since the last
	// Receive, and may return early. It fails with the cause of ctx's end. It
	// fails with ErrStalled if all workers wait at once and none is wakeable,
	// which means that something other than a worker may call its Wake.
	Wait(ctx context.Context, wakeable bool) error
	// Wake ends the current Wait, or else the next.
	Wake()
	// Close says that this worker will neither send nor receive again.
	Close()
}
