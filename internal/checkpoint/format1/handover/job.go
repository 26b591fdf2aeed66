// Package handover turns a folder that the command wrote in format 1 into a description of its job, which depends on no dataflow.
//
// The command no longer has the dataflow whose states such a folder holds, so they cannot be migrated one by one. But three of its indexes, its
// snapshot and its log say all that there is to know: what the graph was, what had yet to be printed, and what was read next. [Write] is the
// hook by which a store saves that, and [Load] reads it back.
//
// The types of this file are stored, field by field. Those that the first format stored too must keep their layouts.
package handover

import (
	"iter"

	"github.com/gyre-dataflow/gyre/internal/checkpoint/store"
)

// Job describes a job at its last checkpoint, and what it logged after that. Its iterators read the folder, a block at a time, and end at their
// first error. They can be used, any number of times, until the run takes a checkpoint.
type Job struct {
	Header
	folder store.Folder
	blobs  []store.Extent
}

// Header is the part of a description that is small.
type Header struct {
	// Checkpointed says that the job took a checkpoint. If not, the folder never had GRAPH, which must be read again. There are then only
	// Reached and the entries, of which the first has no changes, and the position after GRAPH.
	Checkpointed bool
	// Revision is the open one: the first reported time at or after all times so far.
	Revision uint64
	// Horizon is the earliest time that this revision or a later one can change. Unless the job revises its answers, as it does with
	// --changes and a --lateness of more than 0, that is the revision.
	Horizon uint64
	// Printed says that some revision had ended, so that the output has its heading.
	Printed bool
	// Receipt is the output's, after the revisions that had ended. It is that of a disk.Appender for a file, and empty for a stream or
	// a last answer in a file. For a topic it is the number of rows delivered, as a varint, and then the receipt of the sink.
	Receipt []byte
	// Position is that after the batch which the checkpoint had in hand. With MidBatch, the first entry is what was left of that batch.
	Position Position
	MidBatch bool
	// Reached is the position after all the entries.
	Reached Position
}

// Vertex is an integer, or else some text. It converts to the type of package graphio.
type Vertex struct {
	IsText bool
	Number int64
	Text   string
}

// Link is an edge. Its weight is 0 unless the algorithm takes weights.
type Link struct {
	// Mutual says that the link can be followed both ways. Src is then the lesser end.
	Mutual   bool
	Src, Dst Vertex
	Weight   float64
}

// Change adds to the count of a link at a time. A link is present while its count is more than 0.
type Change struct {
	Time uint64
	Diff int64
	Link Link
}

// Result says that a vertex gains or loses a value at a time. Where answers are revised, Diff can also be 2 or -2.
type Result struct {
	Time   uint64
	Diff   int64
	Vertex Vertex
	Value  Value
}

// Value has one field that counts: Integer for bfs, triangles and kcore; Real for sssp, pagerank and lcc; and Vertex for wcc, scc and cdlp.
type Value struct {
	Integer int64
	Real    float64
	Vertex  Vertex
}

// Entry is a batch of the input: updates that were not too late, and among them the timed rows of GRAPH that fell due.
type Entry struct {
	// Changes have the times that were read, before --step and --window. One whose Diff is 0 only says that its time has been read.
	Changes []Change
	After   Position
}

// Position is how far the input has been read.
type Position struct {
	// Loaded says that GRAPH has been read.
	Loaded bool
	// These are the XXH3 hashes of two files, or 0 for no file.
	GraphSum, VerticesSum uint64
	// Mutual says that links have no direction, and Timed that GRAPH has a time column.
	Mutual, Timed bool
	// Unseen has the sources that no row has named, in order.
	Unseen []Vertex
	// Of the rows of GRAPH that wait for their times, some have been released. The folder does not have the others. They go in order
	// of time, and then of the link's source, destination and weight.
	Scheduled, Released int64
	// Rows counts the updates that have been read, with those that were too late. Sum is their hash: for each in turn, the XXH3 of
	// its text, seeded with the hash so far exclusive-or the bits of its weight. A topic instead has the Offsets of its partitions.
	Rows    int64
	Sum     uint64
	Offsets [][]byte
	// Greatest is the latest time read.
	Greatest         uint64
	Late, Unreadable Aside
	// Closed says that the input ended here, and that the open revision was then printed where it cannot be taken back. What
	// follows may start another revision with the same number.
	Closed bool
}

// Aside is how much a file of rows that were set aside has.
type Aside struct {
	Rows int64
	// Receipt is that of a disk.Appender, if the rows ever went to a file.
	Receipt []byte
}

// A description is these blobs, in this order.
const (
	headerBlob = iota
	linksBlob
	declaredBlob
	expiriesBlob
	unprintedBlob
	entriesBlob
	blobCount
)

// Links yields the graph at the checkpoint, with all the changes so far of the open revision. Times run from the horizon to the revision, and all
// earlier history is summed at the horizon. The changes of a link are adjacent, and in order of time, and none is 0. Repeats among the untimed
// rows of GRAPH count as one. A count is negative if removals have yet to be matched.
func (j *Job) Links() iter.Seq2[Change, error] { return read[Change](j, linksBlob) }

// Declared yields, once each, the vertices that exist whether or not they have links. The sources are among them.
func (j *Job) Declared() iter.Seq2[Vertex, error] { return read[Vertex](j, declaredBlob) }

// Expiries yields the removals that --window has yet to make, in order of time. All are after the revision, and each Diff is -1.
func (j *Job) Expiries() iter.Seq2[Change, error] { return read[Change](j, expiriesBlob) }

// Unprinted yields the open revision's changes to the answer, so far. At each time from the horizon on, they and what had been printed
// by the checkpoint sum to the answer for [Job.Links]. Without --changes nothing had been printed, so they are that whole answer.
func (j *Job) Unprinted() iter.Seq2[Result, error] { return read[Result](j, unprintedBlob) }

// Entries yields what follows the checkpoint, in order. The output may already have some of their results, beyond the receipt.
func (j *Job) Entries() iter.Seq2[Entry, error] { return read[Entry](j, entriesBlob) }
