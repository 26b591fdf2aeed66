package workload

import (
	"fmt"
	"math"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/graph"
)

func init() {
	register(bfs("bfs-load", "BFS on 1M vertices and 10M random edges, from nothing", bfsLoad))
	register(bfs("bfs-stream", "that graph, untimed; then 100,000 swaps, each at its own time, awaited every 1,000", bfsStream))
	register(bfs("bfs-batch", "that graph, untimed; then 10 rounds of 100,000 swaps", func(scale float64) Size {
		return bfsLoad(scale).withoutTheLoad().then(10, scaled(100_000, scale))
	}))

	latency := bfs("bfs-latency", "that graph, untimed; then 10,000 swaps, each awaited", func(scale float64) Size {
		return bfsLoad(scale).withoutTheLoad().then(scaled(10_000, scale), 1)
	})
	latency.Latency = true
	register(latency)

	tcp := bfs("bfs-load-tcp", "`bfs-load` on two processes", bfsLoad)
	tcp.LeastWorkers, tcp.TCP = 2, true
	register(tcp)

	registerSweeps()
}

// bfs is breadth-first search from vertex 0. Its output is each vertex that is reached, with its hops.
func bfs(name, about string, size func(float64) Size) Workload {
	return Workload{
		Name: name, About: about, Size: size, Peer: "bfs", AnyGraph: true,
		input: uniformEdges, gyre: onGraph(bfsDataflow, packPair), plain: recompute(bfsPlain),
	}
}

func bfsLoad(scale float64) Size { return load(scaled(1_000_000, scale), scaled(10_000_000, scale)) }

func bfsStream(scale float64) Size {
	return bfsLoad(scale).withoutTheLoad().then(scaled(100, scale), 1_000).withAnEpochPerSwap()
}

// The names of the sweeps.
const (
	InputSweep = "input size"
	BatchSweep = "batch size"
	RateSweep  = "offered rate"
)

func registerSweeps() {
	for _, factor := range []float64{0.1, 0.3, 1, 3, 10} {
		w := bfs(fmt.Sprint("bfs-size-", factor), fmt.Sprintf("`bfs-load` on %v times the input", factor), func(scale float64) Size {
			return bfsLoad(scale * factor)
		})
		w.Sweep, w.AnyGraph = InputSweep, false
		register(w)
	}
	for swaps := 1; swaps <= 100_000; swaps *= 10 {
		w := bfs(fmt.Sprint("bfs-batch-", swaps), fmt.Sprintf("`bfs-batch` in rounds of %d swaps", swaps), func(scale float64) Size {
			return bfsLoad(scale).withoutTheLoad().then(scaled(max(3, min(5_000, 100_000/swaps)), scale), swaps)
		})
		w.Sweep = BatchSweep
		register(w)
	}
	for rate := 1_000; rate <= 100_000; rate *= 10 {
		w := bfs(fmt.Sprint("open-loop-", rate), fmt.Sprintf("`bfs-latency` with %d swaps due each second, for 3 s", rate), func(scale float64) Size {
			s := bfsLoad(scale).withoutTheLoad().then(scaled(3*rate, scale), 1)
			s.Rate = rate
			return s
		})
		w.Sweep, w.Latency, w.Peer = RateSweep, true, ""
		register(w)
	}
}

func bfsDataflow(edges *collection[edge], _ Size) *collection[pair[uint32, uint32]] {
	return graph.BFS(edges, differential.Constant[uint32](edges.Scope(), 0))
}

func bfsPlain(vertices int, edges []edge, sums *Checksums) {
	for vertex, hops := range hopsFrom(0, newAdjacency(vertices, edges)) {
		if hops != unreached {
			sums.add(pack(uint32(vertex), hops), 0, +1)
		}
	}
}

const unreached = math.MaxUint32

// hopsFrom returns each vertex's distance from root, or unreached.
func hopsFrom(root uint32, graph adjacency) []uint32 {
	hops := make([]uint32, graph.vertices())
	for v := range hops {
		hops[v] = unreached
	}
	hops[root] = 0
	queue := append(make([]uint32, 0, len(hops)), root)
	for head := 0; head < len(queue); head++ {
		src := queue[head]
		next := hops[src] + 1
		for _, dst := range graph.successors(src) {
			if hops[dst] == unreached {
				hops[dst] = next
				queue = append(queue, dst)
			}
		}
	}
	return hops
}
