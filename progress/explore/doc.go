// Package explore tries every interleaving of a progress protocol on a small dataflow.
//
//	states, err := explore.Explore(explore.Config[progress.Time, progress.Path]{
//		Graph: &g, Workers: 2, Operations: 2, Initial: []progress.Pointstamp[progress.Time]{{Location: input}},
//	}, explore.Broadcast)
//
// Workers hold pointstamps. In each step one of them sends a message along an edge to any worker,
// takes a capability for a later time, drops a pointstamp, or publishes; or the oldest message of the
// protocol on some link arrives. [Explore] visits every state that these steps can reach, nearest
// first, and checks two things against the true pointstamps:
//
//   - safety: no worker's frontier is ever ahead of them;
//   - liveness: from any state the protocol can make every frontier exactly theirs, and so empty at the end;
//     and it is never at rest before it has.
//
// The protocol is Gyre's own, [Broadcast], which runs the code of package progress, or any other that
// implements [Node]. [Measure] compares their costs. Times are of any type that passes [CheckLaws].
package explore
