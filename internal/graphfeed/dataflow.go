package graphfeed

import (
	"context"
	"slices"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/eventtime"
	"github.com/gyre-dataflow/gyre/graph/graphio"
	"github.com/gyre-dataflow/gyre/internal/checkpoint/format1/handover"
	"github.com/gyre-dataflow/gyre/internal/named"
	"github.com/gyre-dataflow/gyre/internal/rel"
	"github.com/gyre-dataflow/gyre/timely"
)

// lastEpoch is where changes wait if only the last answer is wanted. A job that gets there computes each epoch from then on, which is slower and as right.
const lastEpoch = 1 << 30

// Graph is a worker's share of what a feed gives. In a durable run its shape depends on nothing that a later run may change.
type Graph struct {
	// Input is in the scope in which the answer is to be computed.
	named.Input
	// Asides is at the top level.
	Asides *differential.Collection[Aside]

	feed      *Feed
	sequence  *eventtime.Sequence[change]
	unprinted *differential.Collection[handover.Result]
}

// In adds the feed to a dataflow, on every worker.
func (f *Feed) In(s *timely.Scope) *Graph {
	g := &Graph{feed: f}
	refusals := g.addSequence(s)
	blocks := f.addBlocks(s)
	g.Base = part(blocks, func(b *block) []named.Link { return b.base })
	g.Sources = differential.Constant(s, f.Sources...)
	g.Vertices = part(blocks, func(b *block) []graphio.Vertex { return b.vertices }).Concat(g.Sources)
	g.Removals = f.canRemove()
	g.unprinted = part(blocks, func(b *block) []handover.Result { return b.unprinted })
	g.Asides = part(blocks, func(b *block) []Aside { return b.asides }).Concat(
		differential.Map(refusals.Events(), func(e eventtime.Event[change]) Aside { return e.Record.aside }))
	counted := part(blocks, func(b *block) []countedLink { return b.counted })
	blocks.Inspect(func(_ timely.Time, b *block) { f.spare <- b }) // Those above have copied what they keep.
	if f.Changes {
		g.enterTimeline(counted)
	} else if f.Updates != "" || f.State != "" || f.Window > 0 {
		g.deferChanges(counted)
	}
	return g
}

func (g *Graph) addSequence(s *timely.Scope) (refusals *eventtime.Refusals[change]) {
	f, saved := g.feed, s.Worker().Recovery().Saved > 0
	f.heritage.find(f.State, saved)
	kept := new(bequest)
	if s.Worker().Index() == 0 {
		kept = &f.heritage.kept
	}
	keeper := timely.NewOperator(s, "Heritage")
	timely.Keep(keeper, kept)
	keeper.OnRun(func() {})

	var c *cursor
	g.sequence, refusals = eventtime.NewSequence(s, eventtime.Feed[change]{
		Open: func(ctx context.Context, position []byte, wake func()) (_ eventtime.Cursor[change], err error) {
			c, err = f.open(ctx, position, wake, saved)
			return c, err
		},
		Time: func(c *change) int64 { return c.time }, Step: f.Step, Lateness: f.Lateness,
		TooLate: func(head *change, greatest int64) (change, error) { return c.tooLate(head, greatest) },
		Reached: f.heritage.reached,
	})
	return refusals
}

// addBlocks gives each worker of the first process a share of epoch 0.
func (f *Feed) addBlocks(s *timely.Scope) *timely.Stream[*block] {
	if !f.first {
		return timely.Produce[*block](s, nil)
	}
	return timely.Produce(s, func(ctx context.Context, out *timely.Producer[*block]) error {
		for {
			select {
			case b, open := <-f.blocks:
				if !open {
					return nil
				}
				if err := out.Send(b); err != nil {
					return err
				}
			case <-ctx.Done():
				return context.Cause(ctx)
			}
		}
	})
}

// part returns the collection of one part of each block.
func part[T any](blocks *timely.Stream[*block], of func(*block) []T) *differential.Collection[T] {
	return differential.FromStream(timely.Fuse(blocks, "Rows", func(_ timely.Stamp, blocks []*block, emit func([]T)) {
		for _, b := range blocks {
			for rows := range slices.Chunk(of(b), rel.ChunkRows) {
				emit(rows)
			}
		}
	}))
}

func (g *Graph) effects() *differential.Collection[named.Link] {
	window := g.feed.Window
	return eventtime.Effects(g.sequence, func(c *change) eventtime.Effect[named.Link] {
		if c.expiry != 0 {
			return eventtime.Effect[named.Link]{Record: c.link, Diff: c.diff, At: c.expiry}
		}
		return eventtime.Effect[named.Link]{Record: c.link, Diff: c.diff, At: c.time, Length: window}
	})
}

func linksOf(counted *differential.Collection[countedLink]) *differential.Collection[named.Link] {
	return differential.Explode(counted, func(c countedLink, emit func(named.Link, int64)) { emit(c.Link, c.diff) })
}

func (g *Graph) enterTimeline(counted *differential.Collection[countedLink]) {
	inner := g.sequence.Scope()
	g.Base, g.Vertices, g.Sources = g.Base.Enter(inner), g.Vertices.Enter(inner), g.Sources.Enter(inner)
	g.Changes = g.effects().Concat(linksOf(counted.EnterAt(inner, func(c countedLink) uint64 { return g.sequence.Counter(c.time) })))
}

// deferChanges adds the changes up until the input ends. A durable run computes the answer for GRAPH first, so that its checkpoints have that.
func (g *Graph) deferChanges(counted *differential.Collection[countedLink]) {
	var changes *differential.Collection[named.Link]
	if g.feed.Window > 0 {
		changes = g.effects().Leave()
	} else {
		changes = differential.Explode(g.sequence.Events(), func(c change, emit func(named.Link, int64)) { emit(c.link, c.diff) })
	}
	early := linksOf(counted)
	if g.feed.State == "" {
		g.Base, g.Vertices, g.Sources, early = deferred(g.Base), deferred(g.Vertices), deferred(g.Sources), deferred(early)
	}
	g.Changes = deferred(changes).Consolidate().Concat(early)
}

func deferred[T any](c *differential.Collection[T]) *differential.Collection[T] {
	return c.Delay(func(t timely.Time, _ T) timely.Time { return t.Join(timely.Time{lastEpoch}) })
}

// Last returns, at the top level, what a collection of the graph's scope has at the last time.
func Last[T any](g *Graph, c *differential.Collection[T]) *differential.Collection[T] {
	if g.feed.Changes {
		return c.Leave()
	}
	return c
}

// Revisions returns the changes of an answer. The feed must have been asked for changes.
func Revisions[V any](g *Graph, answer *differential.Collection[differential.Pair[graphio.Vertex, V]]) *differential.Collection[eventtime.Revised[differential.Pair[graphio.Vertex, V]]] {
	if g.feed.State != "" {
		answer = inheritRows(g, answer)
	}
	return eventtime.Revisions(g.sequence, answer)
}
