// Package progress decides which times may still appear at each point of a
// dataflow. It holds pure state machines, with no goroutine, clock or socket,
// and is generic over the type of time.
//
// # Pointstamps and frontiers
//
// A dataflow is a [Graph] of locations. Each edge has a [Summary], the least
// change that it makes to a time. A pointstamp is a location and a time at
// which work is outstanding: a message not yet read, or a capability to send
// one. The frontier of a location is the [Antichain] of the least times that
// any pointstamp can have on arrival there. A time that is not at or after an
// element of the frontier is complete: it will never appear there again.
//
// A [Tracker] keeps every frontier current as pointstamps come and go:
//
//	var g progress.Graph[progress.Time, progress.Path]
//	input, output := g.AddLocation(0), g.AddLocation(0)
//	g.Connect(input, output, progress.Path{})
//	tracker, err := progress.NewTracker(&g)
//	tracker.Update(progress.Change[progress.Time]{Location: input, Time: progress.Time{3}, Diff: +1})
//	tracker.Propagate()
//	frontier := tracker.Frontier(output) // [(3)]
//
// # Several workers
//
// Each worker has a [View]: a tracker of all workers' pointstamps, as far as
// it has heard of them. A view may lag, but it never calls a time complete too
// early, provided that:
//
//   - it starts with every worker's initial capabilities;
//   - a gain is recorded no later than the drop that pays for it;
//   - each published batch reaches every other view once, whole, and in its
//     sender's order.
//
// Counts may go negative, since a message's receipt can be reported before its
// send. Only positive counts shape a frontier.
//
// # Studying it
//
// [Tracker.Explain] says why a time is not complete. Package scenario plays the protocol
// from scripts, and package explore tries all its interleavings. proofs/ has a model of it in Coq.
//
// # The engine's times
//
// The rest of Gyre uses one time type, [Time], whose summary is [Path].
//
// The protocol is that of Naiad (Murray and others, SOSP 2013). Propagating
// frontiers edge by edge is the method of the Rust library timely dataflow.
package progress

// Timestamp is a partially ordered time.
type Timestamp[T comparable] interface {
	comparable
	// LessEqual is the partial order.
	LessEqual(T) bool
	// Compare is a total order that extends it: a.LessEqual(b) implies
	// a.Compare(b) <= 0. It returns 0 only for equal times.
	Compare(T) int
}

// Summary is the least change that an edge makes to a time. Its zero value
// changes nothing.
type Summary[T comparable] interface {
	comparable
	// Apply returns the time at the end of the edge, or false if the time
	// cannot cross it. It preserves order, and any time before one that can cross can too. Unless the edge leaves a scope, the
	// result is at or after the argument.
	Apply(T) (T, bool)
	// Advances reports whether the result always follows the argument, by Compare.
	Advances() bool
}
