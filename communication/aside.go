package communication

// Aside is what the endpoints of a [Cluster] have beside the usual methods: a way to the first process that involves no
// worker, and does not count as activity. It belongs to the whole process, and is safe for concurrent use.
type Aside interface {
	// Tell gives a note away to the first process. It waits while many are queued. Notes arrive in order, unless the run fails.
	Tell(note []byte)
	// Listen has hear called for every note, also those that have come already. It must not block.
	Listen(hear func(note []byte))
	// Traffic returns how many bytes this process has sent to others, and received from them.
	Traffic() (sent, received uint64)
}

func (e *clusterEndpoint) Tell(note []byte) {
	o := e.node.links[0].outbox
	select {
	case o.notes <- note:
		ring(o.ready)
	case <-e.node.ctx.Done():
	}
}

func (e *clusterEndpoint) Listen(hear func([]byte)) {
	n := e.node
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, note := range n.unheard {
		hear(note)
	}
	n.hear, n.unheard = hear, nil
}

func (n *node) receiveNote(note []byte) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.hear == nil {
		n.unheard = append(n.unheard, note)
	} else {
		n.hear(note)
	}
}

func (e *clusterEndpoint) Traffic() (sent, received uint64) {
	for l := range e.node.eachLink {
		sent, received = sent+l.sender.written.Load(), received+l.bytesRead.Load()
	}
	return sent, received
}
