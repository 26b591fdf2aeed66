package communication

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

// A node is one process's part of a cluster, for one run.
type node struct {
	Cluster
	hello hello
	local *group

	// ctx ends with the run. Its cause is errFinished if all went well.
	ctx   context.Context
	stop  context.CancelCauseFunc
	fail  func(error) // tells the run
	tasks sync.WaitGroup

	// congested is the number of links with too much to send.
	congested atomic.Int32
	// broken rings when a link breaks before the cluster has formed.
	broken chan struct{}

	// mu guards the rest, and the links' accounts. Only the formation changes links, so it reads them
	// freely, as does everyone after it.
	mu     sync.Mutex
	links  []*link // by process; nil for this one
	cores  []cores // by process
	formed bool
	closed []bool // by local worker
	// Notes are kept until something hears them.
	hear    func([]byte, func())
	unheard []heardNote
}

var errFinished = errors.New("the run has finished")

func newNode(ctx context.Context, c Cluster, workers int, fail func(error)) *node {
	n := &node{
		Cluster: c, hello: newHello(c, workers), fail: fail, broken: make(chan struct{}, 1),
		links: make([]*link, len(c.Hosts)), closed: make([]bool, workers),
		cores: make([]cores, len(c.Hosts)), local: newGroup(workers),
	}
	n.cores[c.Process] = n.hello.Cores
	n.local.partial = true
	n.ctx, n.stop = context.WithCancelCause(ctx)
	n.tasks.Go(n.watch)
	return n
}

func (n *node) workers() int { return len(n.local.members) }

func (n *node) endpoints() (all []Endpoint) {
	for _, member := range n.local.members {
		all = append(all, &clusterEndpoint{local: member, node: n, first: n.Process * n.workers()})
	}
	return all
}

func (n *node) blame(process int, err error) error { return &PeerError{process, n.Hosts[process], err} }

func (n *node) adopt(process int, conn connection, theirs cores) {
	l := newLink(n, process, conn)
	n.mu.Lock()
	defer n.mu.Unlock()
	n.links[process], n.cores[process] = l, theirs
	l.start()
}

// lose reports that a link has broken. That is fatal, unless the formation can replace it.
func (n *node) lose(l *link, why error) {
	defer l.conn.close()
	n.mu.Lock()
	defer n.mu.Unlock()
	if l.loss != nil {
		return
	}
	l.loss = why
	if n.formed || l.received > 0 {
		n.abort(n.blame(l.process, why))
	}
	ring(n.broken)
}

func (n *node) abort(err error) {
	if n.ctx.Err() == nil {
		n.fail(err)
		n.stop(err)
	}
}

func (n *node) takeBroken() (broken []*link) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for process, l := range n.links {
		if l != nil && l.loss != nil {
			n.links[process], broken = nil, append(broken, l)
		}
	}
	return broken
}

// seal ends the formation, unless a link has just broken.
func (n *node) seal() bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	for l := range n.eachLink {
		if l.loss != nil {
			return false
		}
	}
	n.formed = true
	n.fitToCores()
	return true
}

// fitToCores settles how many workers there are, and whether they have a core each. Every process comes to
// the same number from the same hellos, so one that was sealed earlier has sent nothing to a worker that goes.
func (n *node) fitToCores() {
	if n.ShareCores {
		n.local.members = n.local.members[:commonShare(n.cores)]
	}
	threads := n.workers() + 1 // The connections need a core too.
	n.local.crowded = threads > runtime.GOMAXPROCS(0) || threads*n.hello.Cores.sharers(n.cores) > runtime.NumCPU()
}

func (n *node) eachLink(yield func(*link) bool) {
	for _, l := range n.links {
		if l != nil && !yield(l) {
			return
		}
	}
}

// ticksPerTimeout is how many heartbeats in a row a peer must miss. Counting them, and not reading a
// clock, keeps a process that was itself suspended or starved from blaming the others.
const ticksPerTimeout = 10

// watch sends heartbeats, and looks for silent peers and for a stall.
func (n *node) watch() {
	ticker := time.NewTicker(n.PeerTimeout / ticksPerTimeout)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			for _, l := range n.tick() {
				n.lose(l, fmt.Errorf("process %d heard nothing from it for %v", n.Process, n.PeerTimeout))
			}
		case <-n.ctx.Done():
			return
		}
	}
}

func (n *node) tick() (silent []*link) {
	n.mu.Lock()
	defer n.mu.Unlock()
	own := n.restingLedger()
	heartbeat := own.encode()
	for l := range n.eachLink {
		l.outbox.beat(heartbeat)
		l.missed++
		if l.heard.Swap(false) || l.ledger.final {
			l.missed = 0
		} else if l.missed >= ticksPerTimeout {
			silent = append(silent, l)
		}
	}
	if n.formed && n.stalled(own) {
		n.local.stall()
	}
	return silent
}

// finish says goodbye after all that is queued, unless the run has failed, and waits for the peers to do so.
func (n *node) finish() error {
	n.mu.Lock()
	if n.ctx.Err() == nil {
		goodbye := n.ledger().encode()
		for l := range n.eachLink {
			l.outbox.end(goodbye)
		}
	}
	n.mu.Unlock()
	for l := range n.eachLink {
		l.await()
	}
	n.stop(errFinished)
	n.tasks.Wait()
	if err := context.Cause(n.ctx); !errors.Is(err, errFinished) {
		return err
	}
	return nil
}
