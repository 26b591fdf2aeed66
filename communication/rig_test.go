package communication_test

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gyre-dataflow/gyre/communication"
	"github.com/gyre-dataflow/gyre/internal/loopback"
)

type (
	Cluster  = communication.Cluster
	Endpoint = communication.Endpoint
	work     = func(context.Context, Endpoint) error
)

func freeHosts(t *testing.T, n int) []string {
	t.Helper()
	hosts, err := loopback.FreeHosts(t.Context(), n)
	if err != nil {
		t.Fatal(err)
	}
	return hosts
}

// members returns the settings of each process of a new cluster.
func members(t *testing.T, n int, common Cluster) (all []Cluster) {
	t.Helper()
	for common.Hosts = freeHosts(t, n); common.Process < n; common.Process++ {
		all = append(all, common)
	}
	return all
}

// start plays one process, on goroutines. The result waits for its end.
func start(ctx context.Context, c Cluster, workers int, f work) (wait func() error) {
	done := make(chan error, 1)
	go func() {
		ctx, fail := context.WithCancelCause(ctx)
		defer fail(nil)
		endpoints, finish, err := c.Connect(ctx, workers, fail)
		if err != nil {
			done <- err
			return
		}
		var running sync.WaitGroup
		for _, e := range endpoints {
			running.Go(func() {
				defer e.Close()
				if err := f(ctx, e); err != nil {
					fail(err)
				}
			})
		}
		running.Wait()
		done <- cmp.Or(finish(), context.Cause(ctx))
	}()
	return sync.OnceValue(func() error { return <-done })
}

func runAll(t *testing.T, all []Cluster, workers int, f work) (errs []error) {
	t.Helper()
	var waits []func() error
	for _, c := range all {
		waits = append(waits, start(t.Context(), c, workers, f))
	}
	for _, wait := range waits {
		errs = append(errs, wait())
	}
	return errs
}

func requireSuccess(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func requireBlame(t *testing.T, err error, process int, words string) {
	t.Helper()
	if peer, ok := errors.AsType[*communication.PeerError](err); !ok || peer.Process != process || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v; want process %d blamed with %q", err, process, words)
	}
}

func send(e Endpoint, to, index int, urgent bool, data []byte) {
	e.Send(to, communication.Message{Channel: communication.Channel{Dataflow: e.Index(), Index: index}, Payload: &communication.Encoded{Bytes: data, Urgent: urgent}})
}

// greetAll sends every worker a message, and waits for one from each.
func greetAll(ctx context.Context, e Endpoint) error {
	for to := range e.Peers() {
		send(e, to, 0, false, nil)
	}
	for left := e.Peers(); left > 0; {
		messages, err := receive(ctx, e, false)
		if left -= len(messages); err != nil {
			return err
		}
	}
	return nil
}

func waitForEver(ctx context.Context, e Endpoint) (err error) {
	for err == nil {
		_, err = receive(ctx, e, true)
	}
	return err
}

// dial tries until the address answers. It returns nil if the test ends first.
func dial(t *testing.T, address string) net.Conn {
	t.Helper()
	for t.Context().Err() == nil {
		conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", address)
		if err == nil {
			t.Cleanup(func() { _ = conn.Close() })
			return conn
		}
		time.Sleep(time.Millisecond)
	}
	return nil
}

// A relay stands between a process and one that dials it, as a network that can fail.
type relay struct {
	frozen, spoiling atomic.Bool
	connected        chan struct{} // has a value for each time that the dialled process has answered
	cut              context.CancelFunc
}

// interpose puts a relay in the way of the connection from c to process 0. The cluster must be insecure,
// since the proof of a secret does not pass through a relay.
func interpose(t *testing.T, c *Cluster) *relay {
	t.Helper()
	listener := listenApartFrom(t, c.Hosts)
	target := c.Hosts[0]
	c.Hosts = append([]string{}, c.Hosts...)
	c.Hosts[0] = listener.Addr().String()

	ctx, cut := context.WithCancel(t.Context())
	r := &relay{connected: make(chan struct{}, 100), cut: cut}
	var copying sync.WaitGroup
	t.Cleanup(copying.Wait)
	context.AfterFunc(t.Context(), func() { _ = listener.Close() })
	copying.Go(func() {
		for ; ; ctx = t.Context() {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			far := dial(t, target)
			if far == nil {
				_ = near.Close()
				return
			}
			context.AfterFunc(ctx, func() { _ = errors.Join(near.Close(), far.Close()) })
			answered := sync.OnceFunc(func() { r.connected <- struct{}{} })
			copying.Go(func() { r.copy(far, near, func() {}) })
			copying.Go(func() { r.copy(near, far, answered) })
		}
	})
	return r
}

// listenApartFrom avoids hosts that are chosen but not yet in use. A relay at its own target would dial itself for ever.
func listenApartFrom(t *testing.T, hosts []string) net.Listener {
	t.Helper()
	for {
		listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
		requireSuccess(t, err)
		if !slices.Contains(hosts, listener.Addr().String()) {
			return listener
		}
		requireSuccess(t, listener.Close())
	}
}

func (r *relay) copy(to net.Conn, from io.Reader, passed func()) {
	for buffer := make([]byte, 1<<16); ; passed() {
		n, err := from.Read(buffer)
		switch {
		case r.frozen.Load() && err == nil:
			continue
		case r.frozen.Load():
			return
		case err != nil:
			_ = to.(*net.TCPConn).CloseWrite()
			return
		case r.spoiling.Load():
			buffer[n-1]++
		}
		_, _ = to.Write(buffer[:n])
	}
}
