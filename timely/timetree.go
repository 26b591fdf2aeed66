package timely

import "github.com/gyre-dataflow/gyre/internal/column"

// timeTree maps times to values. It is a treap in the order of [Time.Compare], whose nodes know
// the meet of their subtrees, so that a search under the partial order can pass them by.
type timeTree[V any] struct {
	root *timeNode[V]
	len  int
}

type timeNode[V any] struct {
	time        Time
	value       V
	meet        Time   // of this time and all in the subtrees
	priority    uint64 // no less than any in the subtrees
	left, right *timeNode[V]
}

// earlySet is a set of times that holds, with any time, all that are before it.
type earlySet func(Time) bool

// find returns the node of t, or nil.
func (tree *timeTree[V]) find(t Time) *timeNode[V] {
	n := tree.root
	for n != nil && n.time != t {
		n = *n.toward(t)
	}
	return n
}

// at returns the value of t, which it adds if need be.
func (tree *timeTree[V]) at(t Time) *V {
	n := tree.find(t)
	if n == nil {
		n = &timeNode[V]{time: t, meet: t}
		for _, c := range t {
			n.priority = column.Mix(n.priority, c)
		}
		before, after := tree.root.split(t)
		tree.root = before.join(n).join(after)
		tree.len++
	}
	return &n.value
}

// pop removes and returns the first node whose time is in the set, or nil.
func (tree *timeTree[V]) pop(set earlySet) *timeNode[V] {
	n := tree.root.first(set)
	if n != nil {
		tree.root = tree.root.without(n)
		tree.len--
	}
	return n
}

// all yields the times in order, with their values.
func (tree *timeTree[V]) all(yield func(Time, V) bool) { tree.root.ascend(yield) }

func (n *timeNode[V]) ascend(yield func(Time, V) bool) (more bool) {
	return n == nil || n.left.ascend(yield) && yield(n.time, n.value) && n.right.ascend(yield)
}

func (n *timeNode[V]) first(set earlySet) *timeNode[V] {
	if n == nil || !set(n.meet) {
		return nil
	}
	if found := n.left.first(set); found != nil {
		return found
	}
	if set(n.time) {
		return n
	}
	return n.right.first(set)
}

// appendLeast extends an antichain of times that sort before the subtree's by its least times.
func (n *timeNode[V]) appendLeast(least Frontier) Frontier {
	if n == nil || least.LessEqual(n.meet) {
		return least
	}
	least = n.left.appendLeast(least)
	if !least.LessEqual(n.time) {
		least = append(least, n.time)
	}
	return n.right.appendLeast(least)
}

// toward returns the link to the subtree in which t belongs.
func (n *timeNode[V]) toward(t Time) **timeNode[V] {
	if t.Compare(n.time) < 0 {
		return &n.left
	}
	return &n.right
}

func (n *timeNode[V]) without(gone *timeNode[V]) *timeNode[V] {
	if n == gone {
		return n.left.join(n.right)
	}
	child := n.toward(gone.time)
	*child = (*child).without(gone)
	return n.summarise()
}

// split parts the times that sort before t from the rest.
func (n *timeNode[V]) split(t Time) (before, after *timeNode[V]) {
	switch {
	case n == nil:
		return nil, nil
	case n.time.Compare(t) < 0:
		n.right, after = n.right.split(t)
		return n.summarise(), after
	default:
		before, n.left = n.left.split(t)
		return before, n.summarise()
	}
}

// join merges n with a tree whose times all sort after its own.
func (n *timeNode[V]) join(after *timeNode[V]) *timeNode[V] {
	switch {
	case n == nil:
		return after
	case after == nil:
		return n
	case n.priority > after.priority:
		n.right = n.right.join(after)
		return n.summarise()
	default:
		after.left = n.join(after.left)
		return after.summarise()
	}
}

// summarise restores n.meet after a change to its subtrees, and returns n.
func (n *timeNode[V]) summarise() *timeNode[V] {
	n.meet = n.time
	if n.left != nil {
		n.meet = n.meet.Meet(n.left.meet)
	}
	if n.right != nil {
		n.meet = n.meet.Meet(n.right.meet)
	}
	return n
}
