package workload

import (
	"cmp"
	"slices"

	"github.com/gyre-dataflow/gyre/bench/internal/scramble"
	"github.com/gyre-dataflow/gyre/differential"
)

func init() {
	register(Workload{
		Name: "triangles", Peer: "triangles", AnyGraph: true,
		About: "every triangle of an R-MAT graph of scale 16, by a worst-case optimal delta join; then 10 rounds of 1,000 swaps",
		Size:  func(scale float64) Size { return rmat(16, scale).then(10, scaled(1_000, scale)) },
		input: rmatEdges, gyre: onGraph(trianglesDataflow, packTriangle), plain: recompute(trianglesPlain),
	})
}

type triangle = [3]uint32

func packTriangle(t triangle) uint64 { return scramble.Mix(pack(t[0], t[1])) + uint64(t[2]) }
func upward(e edge) edge             { return edge{Src: min(e.Src, e.Dst), Dst: max(e.Src, e.Dst)} }
func isSelfLoop(e edge) bool         { return e.Src == e.Dst }

// trianglesDataflow finds each a < b < c with the edges ab, ac and bc, which are its inputs 0, 1 and 2. So the load
// starts from bc, which has the fewest candidates where low vertices have high degrees.
func trianglesDataflow(edges *collection[edge], _ Size) *collection[triangle] {
	type (
		side  = pair[uint32, uint32]
		found = pair[side, uint32]
	)
	forward := bySource(differential.Map(edges, upward).Filter(func(e edge) bool { return !isSelfLoop(e) }).Distinct())
	reverse := differential.Swap(forward)
	first, second := func(s side) uint32 { return s.Key }, func(s side) uint32 { return s.Val }
	withC := differential.Extend(differential.DeltaOf(forward, 0), differential.NewExtender(forward, 1, first), differential.NewExtender(forward, 2, second))
	withA := differential.Extend(differential.DeltaOf(forward, 2), differential.NewExtender(reverse, 0, first), differential.NewExtender(reverse, 1, second))
	withB := differential.Extend(differential.DeltaOf(forward, 1), differential.NewExtender(forward, 0, first), differential.NewExtender(reverse, 2, second))
	return differential.Map(withC.Collection(), func(f found) triangle { return triangle{f.Key.Key, f.Key.Val, f.Val} }).Concat(
		differential.Map(withA.Collection(), func(f found) triangle { return triangle{f.Val, f.Key.Key, f.Key.Val} }),
		differential.Map(withB.Collection(), func(f found) triangle { return triangle{f.Key.Key, f.Val, f.Key.Val} }))
}

func trianglesPlain(vertices int, edges []edge, sums *Checksums) {
	sides := slices.DeleteFunc(slices.Clone(edges), isSelfLoop)
	for i, e := range sides {
		sides[i] = upward(e)
	}
	slices.SortFunc(sides, func(a, b edge) int { return cmp.Compare(packEdge(a), packEdge(b)) })
	g, markedBy := newAdjacency(vertices, slices.Compact(sides)), slices.Repeat([]uint32{unreached}, vertices)
	for a := range uint32(vertices) {
		for _, c := range g.successors(a) {
			markedBy[c] = a
		}
		for _, b := range g.successors(a) {
			for _, c := range g.successors(b) {
				if markedBy[c] == a {
					sums.add(packTriangle(triangle{a, b, c}), 0, +1)
				}
			}
		}
	}
}
