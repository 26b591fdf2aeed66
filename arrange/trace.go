package arrange

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/gyre-dataflow/gyre/internal/checkpoint/state"
	"github.com/gyre-dataflow/gyre/internal/record"
	"github.com/gyre-dataflow/gyre/progress"
)

// Trace is the history of a collection of keys and values, as a logarithmic number of batches. Each update is merged a logarithmic
// number of times. It is not safe for concurrent use. A sum of differences that overflows is a panic.
type Trace[K, V any] struct {
	codec   *codec[K, V]
	batcher *Batcher
	stored  *Spine
	since   progress.Time

	unpacked []Update[K, V] // added, and not yet given to the batcher
	columns  Updates        // scratch
	finder   Finder
}

// NewTrace returns an empty trace whose times have some coordinates: one for the epoch, and one for each loop. It fails if K or V cannot be stored.
func NewTrace[K, V any](coordinates int) (*Trace[K, V], error) {
	if coordinates < 1 || coordinates > progress.MaxCoordinates {
		return nil, fmt.Errorf("arrange: a time has from 1 to %d coordinates, not %d", progress.MaxCoordinates, coordinates)
	}
	codec, err := newCodec[K, V](coordinates)
	if err != nil {
		return nil, fmt.Errorf("arrange: %w", err)
	}
	t := &Trace[K, V]{codec: codec, batcher: NewBatcher(codec.schema), stored: NewSpine(codec.schema)}
	t.stored.Hold(func() (progress.Time, bool) { return t.since, true })
	return t, nil
}

// Keep makes the trace a part of an operator's state, so that a durable run saves it, with any updates that are not yet sealed. The operator is a
// *timely.Operator that is being built, and its input must be routed by timely.ByKey of the trace's keys. Each batch is written only once, and the
// trace is loaded after the dataflow has been built, with the keys that its worker then has.
func (t *Trace[K, V]) Keep(op state.Owner) {
	schemas := record.DescribeAll(reflect.TypeFor[K](), reflect.TypeFor[V]())
	keeper := NewKeeper(op, t.stored)
	op.Node().KeepHistory(&state.State{Kind: state.Trace, Layout: TraceLayout(t.codec.schema), Schemas: schemas, Save: keeper.Save, Load: keeper.Load})
	KeepPending(op, "unsealed", nil, nil, func() []*Page {
		t.pack()
		return t.batcher.Pages()
	}, t.batcher.Restore)
}

// Add holds an update until a [Trace.Seal] completes its time. Whatever the key and value refer to must not change before the next one.
// It panics if that time is complete already, or has too many coordinates.
func (t *Trace[K, V]) Add(u Update[K, V]) {
	const updatesPerPage = 2048
	t.checkCoordinates(u.Time)
	if !t.stored.Upper().LessEqual(u.Time) {
		panic(fmt.Sprintf("arrange: an update at %v, but the trace is sealed to %v", u.Time, t.stored.Upper()))
	}
	t.unpacked = append(t.unpacked, u)
	if len(t.unpacked) == updatesPerPage {
		t.pack()
	}
}

func (t *Trace[K, V]) checkCoordinates(time progress.Time) {
	if n := t.codec.schema.Coordinates; slices.ContainsFunc(time[n:], func(c uint64) bool { return c != 0 }) {
		panic(fmt.Sprintf("arrange: %v has more coordinates than the trace's %d", time, n))
	}
}

func (t *Trace[K, V]) pack() {
	if len(t.unpacked) > 0 {
		t.codec.encode(&t.columns, t.unpacked)
		t.batcher.Add(t.columns.Pack())
		t.unpacked = slices.Delete(t.unpacked, 0, len(t.unpacked))
	}
}

// Seal completes the times that are not at or after an element of upper, and makes their updates part of the trace. It returns them,
// or nil if there are none or all cancel. It panics if upper is behind that of an earlier call.
func (t *Trace[K, V]) Seal(upper progress.Antichain[progress.Time]) *Batch[K, V] {
	for _, time := range upper {
		t.checkCoordinates(time)
		if !t.stored.Upper().LessEqual(time) {
			panic(fmt.Sprintf("arrange: cannot seal to %v after %v", upper, t.stored.Upper()))
		}
	}
	t.pack()
	batch := t.batcher.Seal(upper)
	t.stored.Insert(batch, upper)
	if batch == nil {
		return nil
	}
	return &Batch[K, V]{batch, t.codec}
}

// CompactTo promises that the trace will be read only as of since and later times, besides any earlier promise. Merges may then replace
// each time by its join with since, so that more updates cancel. What has accumulated at those later times stays the same.
func (t *Trace[K, V]) CompactTo(since progress.Time) {
	t.checkCoordinates(since)
	t.since = t.since.Join(since)
}

// Tidy does a bounded amount of the merging that an idle trace deserves, and reports whether there was any.
func (t *Trace[K, V]) Tidy() bool { return t.stored.MergeIdle() }

// Batches returns all the sealed updates, oldest batch first.
func (t *Trace[K, V]) Batches() (batches []*Batch[K, V]) {
	for _, b := range t.stored.Batches() {
		batches = append(batches, &Batch[K, V]{b, t.codec})
	}
	return batches
}

// Lookup returns a key's sealed updates, batch by batch. Those of different batches may cancel. It costs about one cache miss for each batch, and the decoding.
func (t *Trace[K, V]) Lookup(key K) []Update[K, V] {
	t.codec.key.Encode(&t.columns.Keys, []Update[K, V]{{Key: key}})
	t.finder.Find(t.stored.Batches(), &t.columns.Keys)
	defer t.finder.Reset()
	t.columns.Reset(t.codec.schema)
	for page, hits := range t.finder.All() {
		page.UnpackHit(&t.columns, hits[0])
	}
	return t.codec.decode(&t.columns)
}
