package workload

import (
	"errors"
	"fmt"
	"io"

	"github.com/gyre-dataflow/gyre/bench/internal/scramble"
	"github.com/gyre-dataflow/gyre/graph/graphio"
)

// ownGraph is a user's graph. Its vertices are numbered as they first appear, and its edges shuffled.
type ownGraph struct {
	vertices int
	edges    []edge
}

// readGraph reads a file in any format of package graphio. An edge without direction becomes two.
func readGraph(in io.Reader, file string) (*ownGraph, error) {
	reader, err := graphio.NewReader(in, file, graphio.Options{})
	if err != nil {
		return nil, err
	}
	numbers := map[graphio.Vertex]uint32{}
	number := func(v graphio.Vertex) uint32 {
		if _, known := numbers[v]; !known {
			numbers[v] = uint32(len(numbers))
		}
		return numbers[v]
	}
	var edges []edge
	row, err := reader.Read()
	for ; err == nil; row, err = reader.Read() {
		if row.IsVertex {
			continue
		}
		e := edge{Src: number(row.Edge.Src), Dst: number(row.Edge.Dst)}
		if edges = append(edges, e); reader.Symmetric() {
			edges = append(edges, edge{Src: e.Dst, Dst: e.Src})
		}
	}
	if !errors.Is(err, io.EOF) {
		return nil, err
	}
	if len(edges) == 0 || len(edges) >= maxCount/2 {
		return nil, fmt.Errorf("%s has %d edges, and a benchmark needs from 1 to %d", file, len(edges), maxCount/2-1)
	}
	scramble.Shuffle(scramble.New(Seed), edges, len(edges))
	return &ownGraph{len(numbers), edges}, nil
}

// inputOf keeps up to a tenth of the edges out of the load. Swaps add those, and then the ones that they have removed.
func (g *ownGraph) inputOf(s Size) input {
	s.Vertices, s.Edges = g.vertices, len(g.edges)
	if s.Deletions {
		s.Rounds = min(s.Rounds, s.Edges/s.SwapsPerRound)
	} else {
		s.Edges -= min(s.Swaps(), s.Edges/10)
	}
	edges := make([]edge, s.inputEdges())
	for i := range edges {
		edges[i] = g.edges[i%len(g.edges)]
	}
	return input{s, edges}
}
