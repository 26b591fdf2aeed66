package workload

import (
	"slices"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/iterate"
)

func init() {
	register(Workload{
		Name: "pagerank", Peer: "pagerank", AnyGraph: true,
		About: "20 iterations of integer ranks, 20,000 vertices and 200,000 edges; then 10 rounds of 10 swaps",
		Size:  func(scale float64) Size { return load(scaled(20_000, scale), scaled(200_000, scale)).then(10, 10) },
		input: uniformEdges, gyre: onGraph(pageRankDataflow, func(v uint32) uint64 { return uint64(v) }), plain: recompute(pageRankPlain),
	})
}

const pageRankIterations, initialRank, baseRank = 20, 6_000_000, 1_000_000

// share is what a vertex sends along each of its edges.
func share(rank, degree int64) int64 { return 5 * rank / (6 * degree) }

// pageRankDataflow holds each vertex as many times as its rank.
func pageRankDataflow(edges *collection[edge], size Size) *collection[uint32] {
	vertices, w := differential.NewInput[uint32](edges.Scope()), edges.Scope().Worker()
	for v := w.Index(); v < size.Vertices; v += w.Peers() {
		vertices.Insert(uint32(v))
	}
	vertices.Close()
	// A vertex's two counts share an index, so one reduction divides them.
	type measure = pair[uint32, bool]
	const degree, rank = false, true
	ranked := func(n int64) *collection[measure] {
		return differential.Explode(vertices.Collection(), func(v uint32, emit func(measure, int64)) { emit(measure{Key: v, Val: rank}, n) })
	}
	loop := edges.Scope().Nest("PageRank")
	received := iterate.NewVariable[measure](loop)
	received.StopAfter(pageRankIterations)
	measures := differential.Arrange(received.Collection().Concat(
		differential.Map(edges, func(e edge) measure { return measure{Key: e.Src, Val: degree} }).Concat(ranked(initialRank)).Enter(loop),
		ranked(baseRank-initialRank).EnterAt(loop, func(measure) uint64 { return 1 })))
	shares := differential.Reduce(measures, func(_ uint32, counts []differential.Counted[bool], emit func(struct{}, int64)) {
		if len(counts) == 2 {
			emit(struct{}{}, share(counts[1].Count, counts[0].Count))
		}
	})
	received.Set(differential.Join(shares, bySource(edges).Enter(loop), func(_ uint32, _ struct{}, dst uint32) measure {
		return measure{Key: dst, Val: rank}
	}))
	isRank := func(m measure) bool { return m.Val }
	return differential.Keys(measures.Filter(isRank)).Leave()
}

func pageRankPlain(vertices int, edges []edge, sums *Checksums) {
	g, ranks := newAdjacency(vertices, edges), slices.Repeat([]int64{initialRank}, vertices)
	for range pageRankIterations {
		next := slices.Repeat([]int64{baseRank}, vertices)
		for v, rank := range ranks {
			successors := g.successors(uint32(v))
			sent := share(rank, int64(max(1, len(successors))))
			for _, dst := range successors {
				next[dst] += sent
			}
		}
		ranks = next
	}
	for v, rank := range ranks {
		sums.add(uint64(v), 0, rank)
	}
}
