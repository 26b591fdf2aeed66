// Package spine stores updates so that they can be found by key. Its data
// structures know nothing of workers, or of the Go types of what they hold: an
// update is a key, a value, a time and a difference, all encoded as columns of
// words and bytes.
//
// [Updates] is scratch space, and a [Page] its compact, immutable form. A
// [Batcher] collects pages until their times are complete, and then sorts and
// consolidates them into a [Batch]. A [Trace] is a few batches, which it merges
// geometrically and compacts as far as its [Reader]s allow. A [Cursor] lists
// the keys of any batches, and a [Finder] looks keys up in them.
//
// Pages and batches may be shared between goroutines. Nothing else here is safe
// for concurrent use. A sum of differences that overflows is a panic.
//
// Batches, traces and compaction are ideas of differential dataflow; see McSherry
// and others, "Shared Arrangements", VLDB 2020.
package spine

import (
	"github.com/gyre-dataflow/gyre/internal/column"
	"github.com/gyre-dataflow/gyre/progress"
)

type (
	// Shape is the form of a key or a value: some words, and perhaps bytes.
	Shape = column.Shape
	// Row is one key or value.
	Row = column.Row
	// Records is a column of keys or of values.
	Records = column.Records
	// Vector is a column of words.
	Vector = column.Vector

	frontier = progress.Antichain[progress.Time]
)
