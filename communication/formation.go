package communication

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"time"
)

// tellingTime is how long a process that cannot join stays to let the others hear why.
const tellingTime = 2 * time.Second

// A formation connects a node to its peers. Each process dials those before it.
type formation struct {
	*node
	ctx      context.Context // ends with the formation, well or not
	secret   *secret         // nil if the cluster has TLS, or is insecure
	greeting []byte
	arrivals chan arrival

	// troubles is why each process has no link, as far as is known, and refusal why the last
	// stranger was turned away.
	troubles []error
	refusal  error
	// Once there is a misfit, the formation has failed. It goes on until all have been told.
	misfit error
	told   []bool
}

// An arrival is the outcome of one attempt at a connection.
type arrival struct {
	dialled int // the process, or accepted
	conn    connection
	hello   hello
	err     error
}

const accepted = -1

// form returns once the node has all its links. The listener stays open until the node ends, so that
// no other job takes its port, but turns everyone away.
func (n *node) form(listener net.Listener, secret *secret) error {
	n.tasks.Go(func() {
		<-n.ctx.Done()
		_ = listener.Close() // Nothing was written to it.
	})
	ctx, cancel := context.WithCancel(n.ctx)
	defer cancel()
	f := &formation{
		node: n, ctx: ctx, secret: secret, arrivals: make(chan arrival),
		troubles: make([]error, len(n.links)), told: make([]bool, len(n.links)),
	}
	greeting, err := n.hello.encode()
	if err != nil {
		return err
	}
	f.greeting = greeting
	n.tasks.Go(func() { f.accept(listener) })
	for process := range n.Process {
		f.dial(process, 0)
	}
	return f.await()
}

func (f *formation) await() error {
	deadline := time.NewTimer(f.ConnectTimeout)
	defer deadline.Stop()
	for f.missing() >= 0 || f.misfit == nil && !f.seal() {
		select {
		case a := <-f.arrivals:
			fitted := f.misfit == nil
			f.meet(a)
			if fitted && f.misfit != nil {
				deadline.Reset(min(tellingTime, f.ConnectTimeout))
			}
		case <-f.broken:
			f.dropBroken()
		case <-deadline.C:
			return cmp.Or(f.misfit, f.timeout())
		case <-f.ctx.Done():
			return cmp.Or(f.misfit, context.Cause(f.ctx))
		}
	}
	return f.misfit
}

// missing returns a process that has neither a link nor been told why not, or -1.
func (f *formation) missing() int {
	for process, l := range f.links {
		if l == nil && process != f.Process && !f.told[process] {
			return process
		}
	}
	return -1
}

func (f *formation) timeout() error {
	process := max(f.missing(), 0)
	err := fmt.Errorf("no connection within %v", f.ConnectTimeout)
	if trouble := f.troubles[process]; trouble != nil {
		err = fmt.Errorf("%w: %w", err, trouble)
	} else if f.refusal != nil {
		err = fmt.Errorf("%w; %w", err, f.refusal)
	}
	return f.blame(process, err)
}

// dropBroken forgets the links that broke before they were used. Their processes may start again.
func (f *formation) dropBroken() {
	for _, l := range f.takeBroken() {
		l.await()
		f.troubles[l.process] = l.loss
		if l.process < f.Process {
			f.dial(l.process, firstRetry)
		}
	}
}

func (f *formation) meet(a arrival) {
	if a.err != nil {
		f.noteFailure(a)
		return
	}
	process := a.hello.Process
	if a.dialled != accepted {
		process = a.dialled
	}
	f.dropBroken()
	err := f.hello.difference(a.hello)
	switch {
	case err == nil && process != a.hello.Process:
		err = fmt.Errorf("process %d answers there; the host lists differ", a.hello.Process)
	case err == nil && a.dialled == accepted && (process <= f.Process || process >= len(f.links) || f.links[process] != nil):
		f.refusal = fmt.Errorf("refused %v, which claims to be process %d too", a.conn.RemoteAddr(), process)
		a.conn.close()
		return
	case err == nil:
		f.adopt(process, a.conn, a.hello.Cores)
		return
	}
	f.reject(process, a.conn.RemoteAddr().String(), err)
	a.conn.close()
}

func (f *formation) noteFailure(a arrival) {
	switch {
	case a.dialled == accepted:
		f.refusal = a.err
	case isAuthenticationFault(a.err):
		f.reject(a.dialled, "", a.err)
	default:
		f.troubles[a.dialled] = a.err
	}
}

// reject fails the formation, because of a process that no further attempt would change.
func (f *formation) reject(process int, address string, why error) {
	if process >= 0 && process < len(f.told) {
		f.told[process], address = true, f.Hosts[process]
	}
	f.misfit = cmp.Or[error](f.misfit, &PeerError{process, address, why})
}
