// Package arrange is the storage of an arrangement, by itself: updates that are consolidated into immutable batches, found by key,
// and compacted as time passes. It is for studying and measuring that storage, and for the state of operators of your own. It knows nothing of workers,
// and checkpoints do not save it.
//
//	trace, err := arrange.NewTrace[string, int](1)
//	trace.Add(arrange.Update[string, int]{Key: "tea", Val: 3, Diff: 1})
//	trace.Seal(progress.Antichain[progress.Time]{{1}}) // Epoch 0 is complete.
//	updates := trace.Lookup("tea")
//
// The operators of package differential keep the same traces, and read them in columns; here each update is decoded.
// Keys and values may be of any type that a collection may hold.
//
// Batches, traces and compaction are ideas of differential dataflow; see McSherry and others, "Shared Arrangements", VLDB 2020.
package arrange
