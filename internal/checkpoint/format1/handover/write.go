package handover

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/gyre-dataflow/gyre/internal/checkpoint/format1"
	"github.com/gyre-dataflow/gyre/internal/checkpoint/state"
	"github.com/gyre-dataflow/gyre/internal/checkpoint/store"
	"github.com/gyre-dataflow/gyre/internal/lazyregexp"
	"github.com/gyre-dataflow/gyre/internal/record"
	"github.com/gyre-dataflow/gyre/internal/wire"
)

// This file reads what the command's dataflow saved. That dataflow gave each revision a turn of many epochs, and took its checkpoints between
// them. It had these states, among those of the algorithm:
//
//   - An index of the links, with their counts. It summed the untimed rows of GRAPH and the changes, and the algorithm saw its distinct records.
//   - An index of the vertices, which counted both ends of each link that was present, and of a self loop for each declaration.
//   - An index of the answer, whose updates had been delayed to the last epoch of their turn, and waited there.
//   - A snapshot of the loader and the output, and a journal of the batches.
//
// No unprinted result can be anywhere but among those waiting updates:
//
//  1. The command took a checkpoint only when it had printed and delivered all turns before the open one.
//  2. It fed no update at an epoch beyond the one in hand, and only the delay moved one to a later epoch.
//  3. A checkpoint waited until all earlier epochs were complete, and failed if any message of a later one was unread.

const (
	epochsPerTurn  = 1 << 24
	valuesPerBlock = 1 << 12
)

// snapshot is what the command kept beside its dataflow. Its three tallies follow from the graph and the answer.
type snapshot[V any] struct {
	Rest      Entry
	Revision  uint64
	Expiries  []pair[uint64, []Link]
	Size      []pair[uint8, int64]
	Unmatched []pair[Link, int64]
	Summary   []pair[pair[Vertex, V], int64]
	Receipt   []byte
}

type pair[K, V any] struct {
	Key K
	Val V
}

// Write describes a folder that the command wrote, and returns the blobs that it has added to a pack. There are none if the job had logged
// nothing, and so had printed nothing. It changes no file of the folder, and fails with [store.ErrDifferentJob] if another program wrote that.
func Write(folder *format1.Folder, pack *store.Pack) ([]store.Extent, error) {
	switch folder.Settings["algorithm"] {
	case "bfs":
		return describe(folder, pack, func(hops uint32) Value { return Value{Integer: int64(hops)} })
	case "triangles", "kcore":
		return describe(folder, pack, func(n int64) Value { return Value{Integer: n} })
	case "sssp", "pagerank", "lcc":
		return describe(folder, pack, func(x float64) Value { return Value{Real: x} })
	case "wcc", "scc", "cdlp":
		return describe(folder, pack, func(v Vertex) Value { return Value{Vertex: v} })
	}
	return nil, foreign(folder)
}

func foreign(folder *format1.Folder) error {
	return fmt.Errorf("%s: %w: another program wrote it", folder.Dir(), store.ErrDifferentJob)
}

// oldJob is a folder of the command, whose answer has values of type V.
type oldJob[V any] struct {
	*format1.Folder
	// These are lines of the outline.
	linksLine, verticesLine, waitingLine, snapshotLine int
	// These are flags.
	window, step, lateness uint64

	snapshot snapshot[V]
	header   Header
}

func describe[V any](folder *format1.Folder, pack *store.Pack, valueOf func(V) Value) ([]store.Extent, error) {
	o := &oldJob[V]{Folder: folder}
	if !o.findLines() || !o.parseFlags() {
		return nil, foreign(folder)
	}
	if o.Logged() == 0 {
		return nil, nil
	}
	if err := o.readSnapshot(); err != nil {
		return nil, err
	}
	w, vertices := &blobWriter{pack: pack}, newSum[Vertex](0)
	write(w, linksBlob, valuesPerBlock, func(emit func(Change)) error { return o.links(emit, vertices) })
	write(w, declaredBlob, valuesPerBlock, func(emit func(Vertex)) error { return o.declared(emit, vertices) })
	write(w, expiriesBlob, valuesPerBlock, o.expiries)
	write(w, unprintedBlob, valuesPerBlock, func(emit func(Result)) error { return o.unprinted(emit, valueOf) })
	write(w, entriesBlob, 1, o.entries)
	write(w, headerBlob, 1, func(emit func(Header)) error {
		emit(o.header)
		return nil
	})
	return w.blobs[:], w.err
}

// linksIndex matches the line of the index that reads the second input, which had the changes.
var linksIndex = lazyregexp.New(`^Distinct: index in [12] coordinates after \[\d+ 1\]$`)

// findLines reports whether the outline is the command's. An index has two lines: its trace, and then its waiting updates, with their layout.
func (o *oldJob[V]) findLines() bool {
	lines := o.Outline
	o.linksLine = slices.IndexFunc(lines, linksIndex.MatchString)
	o.verticesLine = slices.Index(lines, "Distinct: "+layoutOf[Vertex]()) - 1
	o.waitingLine, o.snapshotLine = len(lines)-3, len(lines)-1
	return o.linksLine >= 0 && o.linksLine < o.verticesLine && lines[o.linksLine+1] == "Distinct: "+layoutOf[Link]() &&
		lines[o.waitingLine] == "Consolidate: "+layoutOf[pair[Vertex, V]]() &&
		strings.Join(lines[o.waitingLine+1:], "\n") == "Command: journal of "+layoutOf[Entry]()+"\nCommand: "+layoutOf[snapshot[V]]()
}

func layoutOf[T any]() string { return record.Layout(reflect.TypeFor[T]()) }

// parseFlags reports whether the settings are the command's. Lateness has no bearing on the states unless answers were revised.
func (o *oldJob[V]) parseFlags() bool {
	valid := true
	number := func(flag string) uint64 {
		n, err := strconv.ParseUint(o.Settings[flag], 10, 64)
		valid = valid && err == nil
		return n
	}
	o.window, o.step = number("--window"), number("--step")
	if o.Settings["--changes"] == "true" && o.Settings["--lateness"] != "" {
		o.lateness = number("--lateness")
	}
	return valid && o.step > 0
}

// readSnapshot fills in the header, but for what the entries reach.
func (o *oldJob[V]) readSnapshot() error {
	s := &o.snapshot
	err := o.ReadLine(o.snapshotLine)(func(block []byte) error {
		r := wire.NewReader(block)
		state.ReadOne[struct{}](r) // A list of values starts with its date, and this one has none.
		*s = state.ReadOne[snapshot[V]](r)
		return r.Finish()
	})
	o.header = Header{
		Checkpointed: o.Start.Epoch > 0, Revision: s.Revision, Horizon: o.horizon(s.Revision), Printed: o.Start.Epoch >= epochsPerTurn,
		Receipt: s.Receipt, Position: s.Rest.After, MidBatch: len(s.Rest.Changes) > 0, Reached: s.Rest.After,
	}
	return err
}

// horizon returns the first reported time at or after the earliest that an update of a revision can have.
func (o *oldJob[V]) horizon(revision uint64) uint64 {
	earliest := revision - min(revision, o.step-1+o.lateness)
	wait := (o.step - earliest%o.step) % o.step
	return earliest + min(wait, math.MaxUint64-earliest)
}

// links also subtracts from a sum of vertices the ends of the links that are present.
func (o *oldJob[V]) links(emit func(Change), vertices *sum[Vertex]) error {
	links := newSum[Link](o.header.Horizon)
	if err := links.addSaved(o.ReadLine(o.linksLine), true); err != nil {
		return err
	}
	expiring := map[Link]int64{}
	for _, due := range o.snapshot.Expiries {
		for _, l := range due.Val {
			expiring[l]++
		}
	}
	var ends []Vertex
	for history := range links.byRecord() {
		l, count := history[0].record, total(history)
		// Under a window the index had every repeat of an untimed row. Those are the copies that will never expire, and are at the horizon.
		if o.window > 0 && count > expiring[l] {
			history[0].diff -= count - expiring[l] - 1
		}
		for _, u := range history {
			emit(Change{u.time, u.diff, l})
		}
		if count > 0 {
			ends = append(ends, l.Src, l.Dst)
		}
		if len(ends) == valuesPerBlock {
			vertices.subtract(ends)
			ends = ends[:0]
		}
	}
	vertices.subtract(ends)
	return nil
}

// declared is given the negated degrees. What the index of vertices has beyond the degrees are the declarations.
func (o *oldJob[V]) declared(emit func(Vertex), vertices *sum[Vertex]) error {
	if err := vertices.addSaved(o.ReadLine(o.verticesLine), false); err != nil {
		return err
	}
	for history := range vertices.byRecord() {
		if count := total(history); count < 0 || count%2 != 0 {
			return fmt.Errorf("%s: %w: its index of vertices does not agree with its links", o.Dir(), store.ErrDamaged)
		}
		emit(history[0].record)
	}
	return nil
}

func (o *oldJob[V]) expiries(emit func(Change)) error {
	for _, due := range o.snapshot.Expiries {
		for _, l := range due.Val {
			emit(Change{due.Key, -1, l})
		}
	}
	return nil
}

func (o *oldJob[V]) unprinted(emit func(Result), valueOf func(V) Value) error {
	results := newSum[pair[Vertex, V]](o.header.Horizon)
	if err := results.addSaved(o.ReadLine(o.waitingLine), true); err != nil {
		return err
	}
	for history := range results.byRecord() {
		for _, u := range history {
			emit(Result{u.time, u.diff, u.record.Key, valueOf(u.record.Val)})
		}
	}
	return nil
}

// entries also notes in the header the position that they reach.
func (o *oldJob[V]) entries(emit func(Entry)) error {
	if o.header.MidBatch {
		emit(o.snapshot.Rest)
	}
	logged, err := o.Entries()
	for _, e := range logged {
		r := wire.NewReader(e.Data)
		batches := state.Read[Entry](r)
		if err := r.Finish(); err != nil {
			return fmt.Errorf("%s: %w: the log of epoch %d: %w", o.Dir(), store.ErrDamaged, e.Epoch, err)
		}
		for _, batch := range batches {
			emit(batch)
			o.header.Reached = batch.After
		}
	}
	return err
}
