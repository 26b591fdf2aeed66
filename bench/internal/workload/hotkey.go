package workload

import (
	"slices"

	"github.com/gyre-dataflow/gyre/bench/internal/scramble"
	"github.com/gyre-dataflow/gyre/differential"
)

func init() {
	register(Workload{
		Name: "hot-key", Latency: true,
		About: "each key's least value and count, joined, with half of 10M records under one key, untimed; then 1,000 rounds of 100 swaps",
		Size:  func(scale float64) Size { return bfsLoad(scale).withoutTheLoad().then(scaled(1_000, scale), 100) },
		input: hotEdges, gyre: onGraph(hotKeyDataflow, func(summary uint64) uint64 { return summary }), plain: recompute(hotKeyPlain),
	})
}

func hotEdges(random *scramble.Source, s Size) []edge {
	edges := uniformEdges(random, s)
	for i := range edges {
		edges[i].Src *= random.Below(2)
	}
	return edges
}

func summary(key, least uint32, count int64) uint64 {
	return scramble.Mix(pack(key, least)) + uint64(count)
}

func hotKeyDataflow(edges *collection[edge], _ Size) *collection[uint64] {
	return differential.Join(differential.Min(bySource(edges)), differential.Count(differential.Map(edges, source)), summary)
}

func hotKeyPlain(vertices int, edges []edge, sums *Checksums) {
	g := newAdjacency(vertices, edges)
	for key := range uint32(vertices) {
		if values := g.successors(key); len(values) > 0 {
			sums.add(summary(key, slices.Min(values), int64(len(values))), 0, +1)
		}
	}
}
