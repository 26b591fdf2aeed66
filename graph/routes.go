package graph

import (
	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/iterate"
)

// Arrival is how a shortest path ends. Of the shortest paths to a vertex, it is one with the fewest
// hops, and of those the one whose last hop is from the least vertex. So no path has a cycle, even of zero weight.
type Arrival[N, D any] struct {
	Distance D
	Hops     uint32
	// From is the vertex before the last. For a source it is the source itself.
	From N
}

// BFSTree is like [BFS], but also tells from where each vertex is reached. See [Routes] for whole paths.
func BFSTree[N any](
	edges *differential.Collection[Edge[N]], sources *differential.Collection[N],
) *differential.Collection[differential.Pair[N, Arrival[N, uint32]]] {
	return propagate(Successors(edges), roots[uint32](sources, "BFSTree"), func(src N, a Arrival[N, uint32], dst N) differential.Pair[N, Arrival[N, uint32]] {
		return differential.PairOf(dst, Arrival[N, uint32]{a.Distance + 1, a.Hops + 1, src})
	})
}

// SSSPTree is like [SSSP], but also tells from where each vertex is reached. See [Routes] for whole paths.
func SSSPTree[N any](
	edges *differential.Collection[WeightedEdge[N]], sources *differential.Collection[N],
) *differential.Collection[differential.Pair[N, Arrival[N, float64]]] {
	return propagate(hops(edges), roots[float64](sources, "SSSPTree"), func(src N, a Arrival[N, float64], h hop[N]) differential.Pair[N, Arrival[N, float64]] {
		return differential.PairOf(h.Dst, Arrival[N, float64]{a.Distance + h.Weight, a.Hops + 1, src})
	})
}

// roots has each source arrive at itself, in a new loop.
func roots[D, N any](sources *differential.Collection[N], loop string) *differential.Collection[differential.Pair[N, Arrival[N, D]]] {
	seeds := differential.Map(sources.Positive(), func(v N) differential.Pair[N, Arrival[N, D]] { return differential.PairOf(v, Arrival[N, D]{From: v}) })
	return seeds.Enter(sources.Scope().Nest(loop))
}

// Route is a shortest path.
type Route[N, D any] struct {
	Distance D
	// Path has the vertices from a source to the target, both included.
	Path []N
}

// Routes pairs each target that is in a tree from [BFSTree] or [SSSPTree] with the path to it.
//
// It walks back from each target, a hop in each iteration, so its time and memory follow the total length of the
// paths that are asked for. For all the vertices of a chain that is the square of its length, where the tree is linear.
func Routes[N, D any](
	tree *differential.Collection[differential.Pair[N, Arrival[N, D]]], targets *differential.Collection[N],
) *differential.Collection[differential.Pair[N, Route[N, D]]] {
	type (
		walker = differential.Pair[N, N] // the vertex that it has come to, and its target
		visit  struct {
			Hops     uint32
			Distance D
			At, From N
		}
	)
	loop := tree.Scope().Nest("Routes")
	moved := iterate.NewVariable[walker](loop)
	walkers := moved.Collection().Concat(differential.Map(targets.Distinct(), func(v N) walker { return walker{Key: v, Val: v} }).Enter(loop))
	visits := differential.Join(walkers, tree.Enter(loop), func(at, target N, a Arrival[N, D]) differential.Pair[N, visit] {
		return differential.PairOf(target, visit{a.Hops, a.Distance, at, a.From})
	})
	moved.Set(differential.FlatMap(visits, func(v differential.Pair[N, visit], emit func(walker)) {
		if v.Val.Hops > 0 {
			emit(walker{Key: v.Val.From, Val: v.Key})
		}
	}))
	return differential.Reduce(visits.Leave(), func(_ N, visits []differential.Counted[visit], emit func(Route[N, D], int64)) {
		path := make([]N, len(visits))
		for i, v := range visits {
			path[i] = v.Val.At
		}
		emit(Route[N, D]{visits[len(visits)-1].Val.Distance, path}, 1)
	})
}
