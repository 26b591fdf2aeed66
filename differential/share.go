package differential

import (
	"errors"
	"fmt"
	"slices"

	"github.com/gyre-dataflow/gyre/arrange"
	"github.com/gyre-dataflow/gyre/internal/fault"
	"github.com/gyre-dataflow/gyre/timely"
)

// Shared is a handle on an index, through which dataflows built later on the same worker can read
// it. By default the index forgets all history before the last complete time.
type Shared[K, V any] struct {
	source *arrangement
	hold   *arrange.Reader // nil once closed
	// floor is the earliest time at which the index is sure to be right.
	floor  timely.Time
	pinned bool
}

// Share returns a handle on the index by key of a top-level collection. The index stays in memory
// until the handle is closed, even after its dataflow has ended.
func Share[K, V any](c *Collection[Pair[K, V]]) *Shared[K, V] {
	if c.scope.Parent() != nil {
		fault.Raise(fmt.Errorf("cannot share a collection of %v: it must leave first", c.scope))
	}
	if c.scope.Built() {
		fault.Raise(errors.New("a collection can be shared only while its dataflow is being built"))
	}
	s := &Shared[K, V]{source: indexByKey(c, "Share")}
	s.floor = s.source.since
	s.hold = s.source.trace.Hold(func() (timely.Time, bool) { return s.since(), true })
	return s
}

func (s *Shared[K, V]) since() timely.Time {
	if upper, open := meetOf(s.source.trace.Upper()); open && !s.pinned {
		for c := range upper {
			s.floor[c] = max(s.floor[c], max(upper[c], 1)-1)
		}
	}
	return s.floor
}

// KeepFrom makes the index keep its history from t on, and lets it forget what is before. It may be
// called again with a later time. It fails the run if the index may have forgotten t already.
func (s *Shared[K, V]) KeepFrom(t timely.Time) {
	s.require(t)
	s.floor, s.pinned = t, true
}

func (s *Shared[K, V]) require(t timely.Time) {
	if s.hold == nil {
		fault.Raise(errors.New("the shared index is closed"))
	}
	if floor := s.since(); !floor.LessEqual(t) {
		fault.Raise(fmt.Errorf("the shared index has no history before %v, so none at %v; call KeepFrom sooner", floor, t))
	}
}

// Close gives the handle up. Dataflows that have imported the index go on. Further calls do nothing.
func (s *Shared[K, V]) Close() {
	if s.hold != nil {
		s.hold.Close()
		s.hold = nil
	}
}

// Import returns the shared collection in the top level of another dataflow: empty before since,
// and from then on as in its own. Since is usually the last complete time, and must be the same on
// every worker. If the index's own dataflow is dropped, so is this one, and its sources
// are held back while this one is behind.
//
// Nothing is copied. A join with a small collection reads only the keys that it needs.
func (s *Shared[K, V]) Import(scope *timely.Scope, since timely.Time) *Collection[Pair[K, V]] {
	s.require(since)
	op := timely.NewOperator(scope, "Import")
	switch from := s.source.batches.Scope(); {
	case from.Worker() != scope.Worker():
		op.Fail(errors.New("mixed scopes: the index belongs to another worker"))
	case scope.Parent() != nil || from.Coordinates() != scope.Coordinates():
		op.Fail(errors.New("mixed scopes: an index can be imported only into the top level of a dataflow with the same time domains"))
	case from.Dataflow().Dropped():
		op.Fail(timely.ErrDropped)
	}
	scope.Dataflow().Follow(s.source.batches.Scope().Dataflow())
	imported := *s.source
	im := newImporter(op, &imported, since)
	imported.batches, imported.since, imported.upper = im.out.Stream(), since, im.held.Times
	return pairsOf[K, V](&imported)
}

// importer sends a trace's batches in another dataflow, first those that it has and then each new one.
type importer struct {
	operator *timely.Operator
	out      *timely.Outlet[*arrange.RawBatch]
	held     *timely.CapabilitySet
	trace    *arrange.Spine
	since    timely.Time
	queue    []*arrange.RawBatch
	// hold keeps the trace as it is until the dataflow is built, and its own readers take over.
	hold  *arrange.Reader
	upper timely.Frontier // scratch
}

func newImporter(op *timely.Operator, source *arrangement, since timely.Time) *importer {
	out := timely.NewOutlet[*arrange.RawBatch](op)
	im := &importer{
		operator: op, out: out, held: out.NewCapabilitySet(),
		trace: source.trace, since: since, queue: slices.Clone(source.trace.Batches()),
	}
	im.held.Replace(timely.Frontier{since})
	im.hold = source.trace.Hold(func() (timely.Time, bool) { return since, true })
	op.OnEnd(im.hold.Close)
	all := source.importers
	*all = append(*all, im)
	op.OnEnd(func() { *all = slices.DeleteFunc(*all, func(other *importer) bool { return other == im }) })
	op.OnRun(im.run)
	return im
}

// offer follows each write to the trace. The batch may be nil.
func (im *importer) offer(batch *arrange.RawBatch) {
	if batch != nil {
		im.queue = append(im.queue, batch)
	}
	im.operator.Activate()
}

func (im *importer) run() {
	im.hold.Close()
	im.out.Send(timely.Stamp(im.held.Times()), im.queue)
	clear(im.queue)
	im.queue, im.upper = im.queue[:0], im.upper[:0]
	for _, t := range im.trace.Upper() {
		im.upper.Insert(t.Join(im.since))
	}
	im.held.Replace(im.upper)
}
