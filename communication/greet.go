package communication

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"time"
)

// This file makes the arrivals of a formation, each on a goroutine of its own.

const (
	// greetingTimeout is how long a connection that has come in may take to introduce itself.
	greetingTimeout = 10 * time.Second

	firstRetry, slowestRetry = 2 * time.Millisecond, 250 * time.Millisecond
)

// dial tries until a process answers, or either end refuses the other's credentials.
func (f *formation) dial(process int, pause time.Duration) {
	f.tasks.Go(func() {
		for ; sleep(f.ctx, pause); pause = min(2*pause+firstRetry, slowestRetry) {
			conn, err := new(net.Dialer).DialContext(f.ctx, "tcp", f.Hosts[process])
			a := arrival{dialled: process, err: err}
			if err == nil {
				a = f.greet(process, conn)
			}
			f.report(a)
			if a.err == nil || isAuthenticationFault(a.err) {
				return
			}
		}
	})
}

func (f *formation) accept(listener net.Listener) {
	for f.node.ctx.Err() == nil {
		conn, err := listener.Accept()
		if err != nil { // Perhaps for want of descriptors.
			sleep(f.node.ctx, slowestRetry)
			continue
		}
		f.tasks.Go(func() {
			a := f.greet(accepted, conn)
			if a.err != nil {
				a.err = fmt.Errorf("refused %v: %w", conn.RemoteAddr(), a.err)
			}
			f.report(a)
		})
	}
}

// greet authenticates a connection and exchanges hellos. It closes the connection if that fails.
func (f *formation) greet(dialled int, conn net.Conn) arrival {
	a := arrival{dialled: dialled, conn: connection{conn, conn}, err: f.ctx.Err()}
	if a.err == nil {
		keep := context.AfterFunc(f.ctx, a.conn.close)
		defer keep()
		if dialled == accepted {
			a.hello, a.err = f.answer(&a.conn)
		} else {
			a.hello, a.err = f.call(&a.conn)
		}
	}
	if a.err != nil {
		a.conn.close()
	}
	return a
}

// secure puts a connection under TLS, whose handshake comes with its first use, or has both ends prove the secret.
func (f *formation) secure(c *connection, dialling bool) error {
	switch {
	case f.secret != nil:
		return f.secret.authenticate(c.Conn, dialling)
	case f.TLS != nil && dialling:
		c.Conn = tls.Client(c.Conn, f.TLS)
	case f.TLS != nil:
		c.Conn = tls.Server(c.Conn, f.TLS)
	}
	return nil
}

// call has no deadline of its own. A process that is slow to answer would find two connections from this one.
func (f *formation) call(c *connection) (h hello, err error) {
	err = f.secure(c, true)
	if err == nil {
		_, writeErr := c.Write(f.greeting)
		h, err = readHello(c) // It may say why the write failed.
		err = cmp.Or(err, writeErr)
	}
	if err != nil && !isAuthenticationFault(err) {
		err = fmt.Errorf("%w; perhaps only one end has --tls or --insecure", err)
	}
	return h, err
}

// answer sends its hello only to a member.
func (f *formation) answer(c *connection) (hello, error) {
	timeout := time.AfterFunc(greetingTimeout, c.close)
	defer timeout.Stop()
	if err := f.secure(c, false); err != nil {
		return hello{}, err
	}
	h, err := readHello(c)
	if err == nil {
		_, err = c.Write(f.greeting)
	}
	return h, err
}

func (f *formation) report(a arrival) {
	select {
	case f.arrivals <- a:
	case <-f.ctx.Done():
		if a.err == nil {
			a.conn.close()
		}
	}
}

// isAuthenticationFault reports whether either end refused the other's certificate or secret.
func isAuthenticationFault(err error) bool {
	_, ours := errors.AsType[*tls.CertificateVerificationError](err)
	op, ok := errors.AsType[*net.OpError](err)
	return ours || ok && op.Op == "remote error" || errors.Is(err, errWrongSecret)
}

// sleep reports false if ctx ends first.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// connection is a socket, perhaps under TLS.
type connection struct {
	net.Conn
	socket net.Conn
}

// close does not wait to say so in TLS. The protocol has its own last words.
func (c connection) close() { _ = c.socket.Close() }
