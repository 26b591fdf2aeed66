package named

import (
	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/internal/column"
	"github.com/gyre-dataflow/gyre/internal/rel"
)

// presence returns one copy of each link that is present and, if there can be removals, a copy of a link for each removal that no addition matches.
//
// The base is usually most of the graph, so it is only indexed, and the reductions see just the changes. Where those add up to
// more than zero a link is present, whatever the base has. Where they add up to less it is absent, and the base matches one removal.
func presence(base, changes *differential.Collection[link], removals bool) (present, unmatched *differential.Collection[link]) {
	index := differential.Arrange(differential.Map(base, func(l link) differential.Pair[link, struct{}] { return differential.PairOf(l, struct{}{}) }))
	inBase := func(links *differential.Collection[link]) *differential.Collection[link] {
		return differential.Keys(differential.Semijoin(index, links)).Distinct()
	}
	added := changes.Distinct()
	present = oneOfEach(differential.Keys(index)).Concat(added, inBase(added).Negate())
	if removals {
		removed := changes.Threshold(func(_ link, n int64) int64 { return max(-n, 0) })
		matched := inBase(removed).Negate()
		present, unmatched = present.Concat(matched), removed.Concat(matched)
	}
	return (*differential.Collection[link])((*rel.Collection)(present).Unsigned()), unmatched
}

// distinctLinks has each link that is present, once.
func (g *Graph) distinctLinks() *differential.Collection[link] {
	if g.fixed {
		return differential.Once[Graph](g.links, func(links *differential.Collection[link]) *differential.Collection[link] {
			return oneOfEach(links.Consolidate())
		})
	}
	return g.links
}

// oneOfEach is Distinct for additions that all have one time, and have just left an index. Each update is then a different record, so it stores nothing.
func oneOfEach(links *differential.Collection[link]) *differential.Collection[link] {
	return (*differential.Collection[link])((*rel.Collection)(links).Derive("OneOfEach", rel.TypeOf[link](), func(in *rel.Chunk, send func(rel.Chunk)) {
		send(rel.Chunk{Data: in.Data, Times: in.Times, Diffs: column.Repeated(1, in.Len())})
	}).Unsigned())
}
