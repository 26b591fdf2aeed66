package communication

// Beside the usual methods, a cluster's endpoints have a way to the first process that involves no worker and does not count as
// activity. Package timely sends events along it, and states the contract.

func (e *clusterEndpoint) Tell(note []byte) {
	l := e.node.links[0]
	select {
	case l.untaken <- struct{}{}:
	case <-l.finished: // It can no longer answer, but still reads.
	case <-e.node.ctx.Done():
	}
	l.queueNote(note)
}

func (l *link) queueNote(note []byte) {
	l.outbox.change(func() { l.outbox.notes = append(l.outbox.notes, note) })
}

type heardNote struct {
	note  []byte
	taken func()
}

func (e *clusterEndpoint) Listen(hear func([]byte, func())) {
	n := e.node
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, h := range n.unheard {
		hear(h.note, h.taken)
	}
	n.hear, n.unheard = hear, nil
}

// receiveNote takes one from the first process to say that it has taken one.
func (l *link) receiveNote(note []byte) {
	n, taken := l.node, func() { l.queueNote(nil) }
	n.mu.Lock()
	defer n.mu.Unlock()
	switch {
	case l.process == 0 && len(l.untaken) > 0:
		<-l.untaken
	case l.process == 0:
	case n.hear == nil:
		n.unheard = append(n.unheard, heardNote{note, taken})
	default:
		n.hear(note, taken)
	}
}

func (e *clusterEndpoint) Traffic() (sent, received uint64) {
	for l := range e.node.eachLink {
		sent, received = sent+l.sender.written.Load(), received+l.bytesRead.Load()
	}
	return sent, received
}
