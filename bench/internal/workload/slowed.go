package workload

import (
	"context"
	"time"

	"github.com/gyre-dataflow/gyre/communication"
)

func init() {
	w := bfs("slowed-worker", "`bfs-stream` with the last worker at half speed", bfsStream)
	atFullSpeed := w.gyre
	w.Peer, w.LeastWorkers = "", 2
	w.gyre = func(t *trial) (Checksums, error) {
		t.config.Transport = slowedTransport{t.config.Transport}
		return atFullSpeed(t)
	}
	register(w)
}

type slowedTransport struct{ communication.Transport }

func (t slowedTransport) Connect(ctx context.Context, workers int, fail func(error)) ([]communication.Endpoint, func() error, error) {
	endpoints, finish, err := t.Transport.Connect(ctx, workers, fail)
	for i, e := range endpoints {
		if e.Index() == e.Peers()-1 {
			endpoints[i] = &slowedEndpoint{Endpoint: e}
		}
	}
	return endpoints, finish, err
}

// slowedEndpoint follows each step that did some work with a spin of the same length.
type slowedEndpoint struct {
	communication.Endpoint
	busySince time.Time // zero while the worker is idle
}

func (e *slowedEndpoint) Receive() []communication.Message {
	if !e.busySince.IsZero() {
		for until := time.Now().Add(time.Since(e.busySince)); time.Now().Before(until); {
			continue
		}
	}
	e.busySince = time.Now()
	return e.Endpoint.Receive()
}

func (e *slowedEndpoint) Poll() bool {
	e.busySince = time.Time{}
	return e.Endpoint.Poll()
}

func (e *slowedEndpoint) Wait(ctx context.Context, wakeable bool) error {
	e.busySince = time.Time{}
	return e.Endpoint.Wait(ctx, wakeable)
}
