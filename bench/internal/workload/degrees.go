package workload

import "github.com/gyre-dataflow/gyre/differential"

func init() {
	register(Workload{
		Name: "degrees", Peer: "degrees", AnyGraph: true,
		About: "the distribution of out-degrees, 10M vertices and 50M edges; then 10 rounds of 100,000 swaps, each at its own time",
		Size: func(scale float64) Size {
			return load(scaled(10_000_000, scale), scaled(50_000_000, scale)).then(10, scaled(100_000, scale)).withAnEpochPerSwap()
		},
		input: uniformEdges, plain: recompute(degreesPlain),
		gyre: onGraph(degreesDataflow, func(p pair[int64, int64]) uint64 { return pack(uint32(p.Key), uint32(p.Val)) }),
	})
}

func degreesDataflow(edges *collection[edge], _ Size) *collection[pair[int64, int64]] {
	return differential.Count(differential.Values(differential.Count(differential.Map(edges, source))))
}

func source(e edge) uint32 { return e.Src }

func outDegrees(vertices int, edges []edge) []uint32 {
	degrees := make([]uint32, vertices)
	for _, e := range edges {
		degrees[e.Src]++
	}
	return degrees
}

func degreesPlain(vertices int, edges []edge, sums *Checksums) {
	distribution := map[uint32]uint32{}
	for _, degree := range outDegrees(vertices, edges) {
		distribution[degree]++
	}
	delete(distribution, 0)
	for degree, count := range distribution {
		sums.add(pack(degree, count), 0, +1)
	}
}
