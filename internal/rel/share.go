package rel

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/gyre-dataflow/gyre/arrange"
	"github.com/gyre-dataflow/gyre/internal/checkpoint/state"
	"github.com/gyre-dataflow/gyre/internal/fault"
	"github.com/gyre-dataflow/gyre/timely"
)

// Shared is a handle on an index, through which dataflows built later on the same worker can read it. By default the
// index forgets all history before the last complete time.
type Shared struct {
	source *Arrangement
	by     Keying
	of     Type
	hold   *arrange.Reader // nil once closed
	// since is the earliest time at which the index is sure to be right.
	since  timely.Time
	pinned bool
	// Limit, unless nil, returns an epoch beyond which the index may not be compacted.
	Limit func() uint64
}

// Share returns a handle on an index of a top-level collection.
func (c *Collection) Share(by Keying, name string) *Shared {
	if c.scope.Parent() != nil {
		fault.Raise(fmt.Errorf("cannot share a collection of %v: it must leave first", c.scope))
	}
	if c.scope.Built() {
		fault.Raise(errors.New("a collection can be shared only while its dataflow is being built"))
	}
	source := c.indexes[by]
	if source == nil {
		source = c.Index(by, name)
	}
	s := &Shared{source: source, by: by, of: c.of, since: source.since}
	s.hold = source.writer.trace.Hold(func() (timely.Time, bool) { return s.advance(), true })
	return s
}

// Node returns the operator that writes the index.
func (s *Shared) Node() *state.Node { return s.source.writer.state.Node }

// advance brings since up to date, and returns it.
func (s *Shared) advance() timely.Time {
	complete, open := lastComplete(s.source.writer.trace.Upper())
	if !open || s.pinned {
		return s.since
	}
	if n := s.Node(); n.Durable() {
		complete = complete.Join(timely.Time{max(n.Saved, 1) - 1}) // What was loaded has been compacted that far.
	}
	if s.Limit != nil {
		complete[0] = min(complete[0], s.Limit())
	}
	s.since = s.since.Join(complete)
	return s.since
}

// KeepFrom makes the index keep its history from t on, and lets it forget what is before.
func (s *Shared) KeepFrom(t timely.Time) {
	s.require(t)
	s.since, s.pinned = t, true
	s.source.Scope().Dataflow().Hooks().Schedule()
}

func (s *Shared) require(t timely.Time) {
	if s.hold == nil {
		fault.Raise(errors.New("the shared index is closed"))
	}
	if since := s.advance(); !since.LessEqual(t) {
		fault.Raise(fmt.Errorf("the shared index has no history before %v, so none at %v; call KeepFrom sooner", since, t))
	}
}

// Close gives the handle up. Further calls do nothing.
func (s *Shared) Close() {
	if s.hold != nil {
		s.hold.Close()
		s.hold = nil
		s.source.Scope().Dataflow().Hooks().Schedule()
	}
}

// Import returns the shared collection in the top level of another dataflow: empty before since, and from then on as in its own.
// That dataflow follows the index's.
func (s *Shared) Import(scope *timely.Scope, since timely.Time) *Collection {
	im := s.newImporter(scope, since)
	scope.Dataflow().Follow(s.source.Scope().Dataflow())
	im.wait(since, math.MaxUint64)
	return im.collection(s)
}

// ImportOnDemand is like [Shared.Import], but the importing dataflow hears of the index's progress only when it is asked to. So it costs
// nothing in epochs that cannot change it. A demand at one epoch for another asks for all before that other. The demands must
// be the same on every worker, start at or before since, and cover every epoch in which the index changes.
func (s *Shared) ImportOnDemand(demands *timely.Stream[uint64], since timely.Time) *Collection {
	im := s.newImporter(demands.Scope(), since)
	im.demands = timely.NewInlet(im.operator, demands)
	return im.collection(s)
}

// importer sends a trace's batches in another dataflow, first those that it has and then each new one.
type importer struct {
	operator *timely.Operator
	source   *traceWriter
	since    timely.Time
	queue    []*arrange.RawBatch
	demands  *timely.Inlet[uint64] // nil if it always follows
	out      *timely.Outlet[*arrange.RawBatch]
	// held is empty unless the importer is waiting for the trace's upper frontier to reach the epoch until.
	held  *timely.CapabilitySet
	until uint64
	// upper is the least times of the batches that it has yet to send.
	upper timely.Frontier
	// hold keeps the trace as it is until the dataflow is built, and its own readers take over.
	hold *arrange.Reader
}

func (s *Shared) newImporter(scope *timely.Scope, since timely.Time) *importer {
	s.require(since)
	op := timely.NewOperator(scope, "Import")
	switch from := s.source.Scope(); {
	case from.Worker() != scope.Worker():
		op.Fail(errors.New("mixed scopes: the index belongs to another worker"))
	case scope.Parent() != nil || from.Coordinates() != scope.Coordinates():
		op.Fail(errors.New("mixed scopes: an index can be imported only into the top level of a dataflow with the same time domains"))
	case from.Dataflow().Dropped():
		op.Fail(timely.ErrDropped)
	}
	op.Node().Role = state.Repeatable
	out, w := timely.NewOutlet[*arrange.RawBatch](op), s.source.writer
	im := &importer{operator: op, source: w, since: since, queue: slices.Clone(w.trace.Batches()), out: out, held: out.NewCapabilitySet(), upper: timely.Frontier{since}}
	im.hold = w.trace.Hold(func() (timely.Time, bool) { return since, true })
	w.importers = append(w.importers, im)
	op.OnEnd(func() {
		im.hold.Close()
		im.stopWaiting()
		w.importers = slices.DeleteFunc(w.importers, func(other *importer) bool { return other == im })
	})
	op.OnRun(im.run)
	return im
}

func (im *importer) collection(s *Shared) *Collection {
	imported := *s.source
	imported.batches, imported.since, imported.imported, imported.unasked = im.out.Stream(), im.since, true, false
	imported.upper = func() timely.Frontier { return im.upper }
	return imported.Collection(s.by, s.of)
}

// wait holds a capability, from a time, until the trace has all the epochs before one.
func (im *importer) wait(from timely.Time, until uint64) {
	if len(im.held.Times()) == 0 {
		im.held.Replace(timely.Frontier{from.Join(im.since)})
		im.source.waiting = append(im.source.waiting, im)
	}
	im.until = max(im.until, until)
}

func (im *importer) stopWaiting() {
	im.source.waiting = slices.DeleteFunc(im.source.waiting, func(other *importer) bool { return other == im })
}

func (im *importer) run() {
	im.hold.Close()
	if im.demands != nil {
		for stamp, demands := range im.demands.Messages() {
			im.wait(stamp.Time(), slices.Max(demands))
		}
	}
	// The history goes in one message, so it waits until the trace has it all.
	if len(im.held.Times()) == 0 || im.source.trace.Upper().LessEqual(im.since) {
		return
	}
	im.out.Send(timely.Stamp(im.held.Times()), im.queue)
	clear(im.queue)
	im.queue, im.upper = im.queue[:0], im.upper[:0]
	for _, t := range im.source.trace.Upper() {
		im.upper.Insert(t.Join(im.since))
	}
	switch {
	case im.demands == nil:
		im.held.Replace(im.upper)
	case len(im.upper) == 0 || im.upper[0].Epoch() >= im.until:
		im.held.Replace(nil)
		im.stopWaiting()
	default: // The demand may have been for a later epoch than the trace has reached.
		im.held.Replace(timely.Frontier{im.upper[0].Join(im.held.Times()[0])})
	}
}
