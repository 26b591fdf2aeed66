package main

import (
	"github.com/spf13/cobra"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/graph"
)

// An answer gives each of some vertices one value.
type answer[V any] = differential.Collection[differential.Pair[vertex, V]]

// An algorithm is a subcommand whose answer has values of type V.
type algorithm[V comparable] struct {
	name, summary, example string
	needs
	solve       func(problem) *answer[V]
	appendValue func(format, []byte, V) []byte
	headline    headline[V]
}

// needs is what an algorithm takes besides edges.
type needs struct {
	sources, weights, damping bool
	iterations                uint64 // the default; 0 if there is no such flag
}

func algorithmCommands(c console) []*cobra.Command {
	return []*cobra.Command{
		newCommand(bfs, c), newCommand(sssp, c), newCommand(wcc, c), newCommand(scc, c), newCommand(pagerank, c),
		newCommand(cdlp, c), newCommand(lcc, c), newCommand(triangles, c), newCommand(kcore, c),
	}
}

var bfs = algorithm[uint32]{
	name:    "bfs",
	summary: "Count the hops to each vertex from the nearest source",
	example: `  gyre bfs --source 1 roads.txt
  tail -f closures.txt | gyre bfs --source 1 --updates - --changes roads.txt`,
	needs:       needs{sources: true},
	solve:       func(p problem) *answer[uint32] { return graph.BFS(p.arcs(), p.sources) },
	appendValue: appendInteger[uint32],
	headline:    farthest[uint32]("hop count"),
}

var sssp = algorithm[float64]{
	name:    "sssp",
	summary: "Find the least total weight of a path to each vertex from a source",
	example: `  gyre sssp --source 1 roads.gr
  gyre sssp --source Oban --undirected --columns src,dst,_,weight ferries.csv`,
	needs:       needs{sources: true, weights: true},
	solve:       func(p problem) *answer[float64] { return graph.SSSP(p.weightedArcs(), p.sources) },
	appendValue: appendReal,
	headline:    farthest[float64]("distance"),
}

var wcc = algorithm[vertex]{
	name:    "wcc",
	summary: "Label each vertex with the least member of its weakly connected component",
	example: `  gyre wcc -o components.tsv roads.txt
  gyre wcc --updates closures.txt --changes roads.txt
  gyre wcc --columns src,dst,time --window 7d --step 1d --changes messages.txt`,
	solve:       func(p problem) *answer[vertex] { return graph.WCC(p.withLoneVertices(p.edges())) },
	appendValue: appendName,
	headline:    groups("component", "components"),
}

var scc = algorithm[vertex]{
	name:        "scc",
	summary:     "Label each vertex with the least member of its strongly connected component",
	example:     `  gyre scc votes.txt.gz`,
	solve:       func(p problem) *answer[vertex] { return graph.SCC(p.withLoneVertices(p.arcs())) },
	appendValue: appendName,
	headline:    groups("component", "components"),
}

var pagerank = algorithm[float64]{
	name:        "pagerank",
	summary:     "Rank the vertices by PageRank",
	example:     `  gyre pagerank --iterations 30 links.txt | sort -gr -k2 | head`,
	needs:       needs{iterations: 20, damping: true},
	solve:       func(p problem) *answer[float64] { return graph.PageRank(p.arcs(), p.declared, p.iterations, p.damping) },
	appendValue: appendReal,
	headline:    highestRank,
}

var cdlp = algorithm[vertex]{
	name:    "cdlp",
	summary: "Find communities by label propagation",
	example: `  gyre cdlp --undirected --output-format csv friends.csv`,
	needs:   needs{iterations: 10},
	solve: func(p problem) *answer[vertex] {
		return graph.LabelPropagation(p.withLoneVertices(p.edges()), p.iterations)
	},
	appendValue: appendName,
	headline:    groups("community", "communities"),
}

var lcc = algorithm[float64]{
	name:        "lcc",
	summary:     "Compute the local clustering coefficient of each vertex",
	example:     `  gyre lcc --undirected friends.csv`,
	solve:       func(p problem) *answer[float64] { return graph.LocalClustering(p.withLoneVertices(p.arcs())) },
	appendValue: appendReal,
	headline:    meanClustering,
}

var triangles = algorithm[int64]{
	name:        "triangles",
	summary:     "Count the triangles through each vertex, ignoring direction",
	example:     `  gyre triangles karate.mtx`,
	solve:       func(p problem) *answer[int64] { return graph.Triangles(p.withLoneVertices(p.edges())) },
	appendValue: appendInteger[int64],
	headline:    allTriangles,
}

var kcore = algorithm[int64]{
	name:        "kcore",
	summary:     "Find the core number of each vertex, ignoring direction",
	example:     `  gyre kcore --output-format jsonl power.graph`,
	solve:       func(p problem) *answer[int64] { return graph.KCore(p.withLoneVertices(p.edges())) },
	appendValue: appendInteger[int64],
	headline:    highestCore,
}
