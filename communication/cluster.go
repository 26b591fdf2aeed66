package communication

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"time"

	"github.com/gyre-dataflow/gyre/internal/hosts"
)

// The defaults of a [Cluster].
const (
	DefaultConnectTimeout = 30 * time.Second
	DefaultPeerTimeout    = 5 * time.Second
)

// Cluster is the transport for several processes, with one TCP connection for each pair. They may start
// in any order. All must run the same program on the same number of workers, or they refuse to connect.
// The workers of process 0 come first.
type Cluster struct {
	// Hosts has the host:port of each process. A process listens on its own if the host is an IP address
	// or localhost, and otherwise on that port of every interface.
	Hosts []string
	// Process is this one's position in Hosts.
	Process int
	// Settings are those, by name, on which all processes must agree.
	Settings map[string]string

	// ShareCores makes the number of workers an upper bound. Every process then runs as many as the one with
	// the fewest cores has, where processes that may use the same cores of a machine divide them.
	ShareCores bool

	// TLS, such as [LoadCredentials] returns, serves for both ends of a connection. Hosts
	// beyond loopback need either that or Insecure.
	TLS *tls.Config
	// Secret authenticates a cluster on loopback that has no TLS. It must be random, at least 16 bytes long, and the
	// same in every process. Empty means the user's own, from a private file that is made on first use.
	Secret string
	// Insecure lets anyone join a cluster that has no TLS, and allows it hosts beyond loopback.
	Insecure bool
	// Compress has what this process sends compressed with s2.
	Compress bool

	// ConnectTimeout is how long to wait for the other processes, and PeerTimeout how long one may then
	// be silent. One that is only busy never is. Zero means the default.
	ConnectTimeout, PeerTimeout time.Duration
}

// PeerError says that a run failed because of another process.
type PeerError struct {
	Process int
	Address string
	Err     error
}

func (e *PeerError) Error() string {
	return fmt.Sprintf("process %d (%s): %v", e.Process, e.Address, e.Err)
}

// Unwrap returns the cause.
func (e *PeerError) Unwrap() error { return e.Err }

// Connect waits until this process has a connection to every other.
func (c Cluster) Connect(ctx context.Context, workers int, fail func(error)) ([]Endpoint, func() error, error) {
	if err := c.Check(); err != nil {
		return nil, nil, err
	}
	most := hosts.MostWorkers / len(c.Hosts)
	if c.ShareCores && most > 0 {
		workers = min(workers, most)
	}
	if workers > most {
		return nil, nil, fmt.Errorf("cannot run %d workers in each of %d processes; a cluster can have %d in all", workers, len(c.Hosts), hosts.MostWorkers)
	}
	if len(c.Hosts) == 1 {
		return Local{}.Connect(ctx, workers, fail)
	}
	c.ConnectTimeout, c.PeerTimeout = cmp.Or(c.ConnectTimeout, DefaultConnectTimeout), cmp.Or(c.PeerTimeout, DefaultPeerTimeout)
	secret, err := c.secret()
	if err != nil {
		return nil, nil, err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", listenAddress(c.Hosts[c.Process]))
	if err != nil {
		return nil, nil, fmt.Errorf("process %d cannot listen: %w", c.Process, err)
	}
	n := newNode(ctx, c, workers, fail)
	if err := n.form(listener, secret); err != nil {
		n.stop(err)
		return nil, nil, n.finish()
	}
	return n.endpoints(), n.finish, nil
}

// Check reports what Connect would refuse without trying.
func (c Cluster) Check() error {
	const leastPeerTimeout = 10 * time.Millisecond
	switch {
	case c.Process < 0 || c.Process >= len(c.Hosts):
		return fmt.Errorf("there is no process %d in a cluster of %d", c.Process, len(c.Hosts))
	case c.ConnectTimeout < 0 || c.PeerTimeout != 0 && c.PeerTimeout < leastPeerTimeout:
		return errors.New("the connect timeout must be positive, and the peer timeout at least 10ms")
	case c.Secret != "" && len(c.Secret) < leastSecret:
		return fmt.Errorf("the cluster's secret must have at least %d bytes", leastSecret)
	}
	for _, address := range c.Hosts {
		host, _, err := net.SplitHostPort(address)
		if err != nil {
			return err
		}
		if c.TLS == nil && !c.Insecure && !hosts.IsLoopback(host) {
			return fmt.Errorf("%s is beyond loopback, so the cluster needs credentials (--tls), or else --insecure", address)
		}
	}
	return nil
}

// listenAddress does not look a name up, because on its own machine it often stands for loopback.
func listenAddress(address string) string {
	host, port, _ := net.SplitHostPort(address)
	if _, err := netip.ParseAddr(host); err != nil && !hosts.IsLoopback(host) {
		return ":" + port
	}
	return address
}
