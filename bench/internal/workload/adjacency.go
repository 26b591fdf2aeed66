package workload

// An adjacency is a directed graph in compressed sparse rows.
type adjacency struct {
	// Invariant: v's successors are targets[offsets[v]:offsets[v+1]].
	offsets []uint32
	targets []uint32
}

// newAdjacency indexes edges by source, with a counting sort.
func newAdjacency(vertices int, edges []edge) adjacency {
	offsets := make([]uint32, vertices+1)
	for _, e := range edges {
		offsets[e.Src]++
	}
	for v := range vertices {
		offsets[v+1] += offsets[v]
	}
	// Each offset is now the end of its row. Filling the row moves it to the start.
	targets := make([]uint32, len(edges))
	for _, e := range edges {
		offsets[e.Src]--
		targets[offsets[e.Src]] = e.Dst
	}
	return adjacency{offsets, targets}
}

func (a adjacency) vertices() int { return len(a.offsets) - 1 }

func (a adjacency) successors(v uint32) []uint32 {
	return a.targets[a.offsets[v]:a.offsets[v+1]]
}
