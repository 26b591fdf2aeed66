// Package arrange is the storage of an arrangement: updates that are consolidated into immutable batches, found by key, and
// compacted as time passes. Every index of package differential is kept in it.
//
// A [Trace] is that storage with Go types, for the state of operators of your own, and for study:
//
//	trace, err := arrange.NewTrace[string, int](1)
//	trace.Add(arrange.Update[string, int]{Key: "tea", Val: 3, Diff: 1})
//	trace.Seal(progress.Antichain[progress.Time]{{1}}) // Epoch 0 is complete.
//	updates := trace.Lookup("tea")
//
// Keys and values may be of any type that a collection may hold.
//
// # Beneath the types
//
// [Trace], [Batch] and [Update] are what the package offers to programs. Its other names are the engine's, and may change in any
// release. They know nothing of workers or Go types: an update is a key, a value, a time and a difference, all in columns of words and bytes.
//
// [Updates] is scratch space, and a [Page] its compact, immutable form. A [Batcher] collects pages until their times are complete, and
// then sorts and consolidates them into a [RawBatch]. A [Spine] is a few batches, which it merges geometrically and compacts as far as
// its [Reader]s allow. A [Cursor] lists the keys of any batches, and a [Finder] looks keys up in them. Where a long
// history cannot be compacted, [Reader.BatchesFrom] and [Finder.Narrow] leave out what does not matter at the times in hand.
//
// Pages and batches may be shared between goroutines, but only that of a batch's trace may narrow or size it. Nothing else here is safe for concurrent use. A sum of differences that
// overflows is a panic.
//
// Batches, traces and compaction are ideas of differential dataflow; see McSherry and others, "Shared Arrangements", VLDB 2020.
package arrange
