package eventtime

import (
	"iter"

	"github.com/gyre-dataflow/gyre/internal/diff"
)

// history is a key's events in order, with room for partial sums of type A. The zero value is empty. An event is
// present while its count is positive, so a removal may arrive before its addition.
//
// It is a treap whose priorities are hashes. So its shape, and with it the rounding of its sums, depends only on its contents.
type history[T, A any] struct{ root *node[T, A] }

// events is a history without sums.
type events[T any] = history[T, struct{}]

type node[T, A any] struct {
	// sum covers the present events of the subtree, as far as is known. It is found only when asked for.
	sum   partial[A]
	known knowledge
	// Invariant: nodes is the number of nodes in the subtree.
	nodes       uint32
	left, right *node[T, A]
	priority    uint64
	count       int64 // never 0
	Event[T]
}

type knowledge uint8

const (
	nothing knowledge = iota
	theCount
	theSum
)

// present counts the events of a tree. Unlike their sum, that can always be found.
func (n *node[T, A]) present() int64 {
	if n == nil {
		return 0
	}
	if n.known == nothing {
		n.sum.count, n.known = diff.Add(diff.Add(n.left.present(), max(n.count, 0)), n.right.present()), theCount
	}
	return n.sum.count
}

// presentFrom counts those at or after t.
func (n *node[T, A]) presentFrom(t int64) (count int64) {
	for n != nil {
		if n.At < t {
			n = n.right
		} else {
			count, n = count+max(n.count, 0)+n.right.present(), n.left
		}
	}
	return count
}

// startOfLast returns the time of the first of the last wanted events, or Beginning if there are fewer.
func (n *node[T, A]) startOfLast(wanted int64) int64 {
	for n != nil {
		later := n.right.present()
		if later >= wanted {
			n = n.right
			continue
		}
		wanted -= later + max(n.count, 0)
		if wanted <= 0 {
			return n.At
		}
		n = n.left
	}
	return Beginning
}

// update adds to an event's count, and returns how many copies were present before, and are now.
func (h *history[T, A]) update(o *order[T], c *change[T]) (was, is int64) {
	h.root, was = h.root.update(o, c)
	return max(was, 0), max(was+c.diff, 0)
}

func (n *node[T, A]) update(o *order[T], c *change[T]) (root *node[T, A], was int64) {
	if n == nil {
		return &node[T, A]{Event: c.Event, nodes: 1, count: c.diff, priority: o.hash(&c.Event)}, 0
	}
	n.known, root = nothing, n
	switch side := o.compare(&c.Event, &n.Event); {
	case side < 0:
		others := n.nodes - n.left.size()
		n.left, was = n.left.update(o, c)
		n.nodes = others + n.left.size()
		if n.left != nil && n.left.priority > n.priority {
			root = n.left
			n.left, root.right = root.right, n
			root.nodes, n.nodes = n.nodes, others+n.left.size()
		}
	case side > 0:
		others := n.nodes - n.right.size()
		n.right, was = n.right.update(o, c)
		n.nodes = others + n.right.size()
		if n.right != nil && n.right.priority > n.priority {
			root = n.right
			n.right, root.left = root.left, n
			root.nodes, n.nodes = n.nodes, others+n.right.size()
		}
	default:
		was, n.count = n.count, diff.Add(n.count, c.diff)
		if n.count == 0 {
			root = n.left.append(n.right)
		}
	}
	return root, was
}

// append returns the tree of n's events and then m's.
func (n *node[T, A]) append(m *node[T, A]) *node[T, A] {
	switch {
	case n == nil:
		return m
	case m == nil:
		return n
	case n.priority > m.priority:
		n.nodes += m.nodes
		n.right, n.known = n.right.append(m), nothing
		return n
	}
	m.nodes += n.nodes
	m.left, m.known = n.append(m.left), nothing
	return m
}

// count returns an event's count, which may be negative.
func (h *history[T, A]) count(o *order[T], e *Event[T]) int64 {
	for n := h.root; n != nil; {
		switch side := o.compare(e, &n.Event); {
		case side < 0:
			n = n.left
		case side > 0:
			n = n.right
		default:
			return n.count
		}
	}
	return 0
}

// between yields, in order, each event that is present at or after from and before to, with its count.
// The history must not change meanwhile, but an event stays valid for ever.
func (h *history[T, A]) between(from, to int64) iter.Seq2[*Event[T], int64] {
	return func(yield func(*Event[T], int64) bool) { h.root.ascend(from, to, yield) }
}

func (n *node[T, A]) ascend(from, to int64, yield func(*Event[T], int64) bool) (more bool) {
	for ; n != nil; n = n.right {
		if n.At < from {
			continue
		}
		if !n.left.ascend(from, to, yield) || n.At >= to || n.count > 0 && !yield(&n.Event, n.count) {
			return false
		}
	}
	return true
}

// firstFrom returns the first event that is present at or after t, or nil.
func (h *history[T, A]) firstFrom(t int64) *Event[T] {
	for e := range h.between(t, End) {
		return e
	}
	return nil
}

// lastBefore returns the last event that is present before t, or nil.
func (h *history[T, A]) lastBefore(t int64) *Event[T] { return h.root.lastBefore(t) }

func (n *node[T, A]) lastBefore(t int64) *Event[T] {
	for ; n != nil; n = n.left {
		if n.At >= t {
			continue
		}
		if e := n.right.lastBefore(t); e != nil {
			return e
		}
		if n.count > 0 {
			return &n.Event
		}
	}
	return nil
}

// earliest returns the least time of any event, present or not. There must be one.
func (h *history[T, A]) earliest() int64 {
	n := h.root
	for n.left != nil {
		n = n.left
	}
	return n.At
}

// forget drops the events before t.
func (h *history[T, A]) forget(t int64) {
	if !h.empty() && h.earliest() < t {
		h.root = h.root.forget(t)
	}
}

func (n *node[T, A]) forget(t int64) *node[T, A] {
	for n != nil && n.At < t {
		n = n.right
	}
	if n != nil {
		others := n.nodes - n.left.size()
		n.left, n.known = n.left.forget(t), nothing
		n.nodes = others + n.left.size()
	}
	return n
}

func (h *history[T, A]) empty() bool { return h.root == nil }

func (h history[T, A]) size() int { return int(h.root.size()) }

func (n *node[T, A]) size() uint32 {
	if n == nil {
		return 0
	}
	return n.nodes
}

// expire forgets the events that are more than keep before the next horizon, and asks for a turn when there will be more.
func expire[K, V, R, T, A any](v *visit[K, V, R], h *history[T, A], keep int64) {
	h.forget(before(v.nextHorizon(), keep))
	if !h.empty() {
		v.wakeAtHorizon(after(h.earliest()+1, keep))
	}
}
