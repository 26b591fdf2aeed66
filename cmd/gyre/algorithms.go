package main

import (
	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/graph/graphio"
	"github.com/gyre-dataflow/gyre/internal/named"
)

type vertex = graphio.Vertex

// An algorithm is a subcommand.
type algorithm struct {
	name, summary, example string
	needs
	answer func(*options) answer
}

// needs is what an algorithm takes besides edges.
type needs struct {
	// sources and top are the help of --source and --top. An algorithm that searches must have a source, and can show its paths.
	sources, top               string
	searches, weights, damping bool
	iterations                 uint64 // the default; 0 if there is no such flag
}

const (
	startFrom   = "start from vertex `V`; repeat for several"
	topNearest  = "print only the `N` nearest vertices"
	topGreatest = "print only the `N` vertices with the greatest values"
	topGroups   = "print only the members of the `N` largest groups"
)

func algorithms() []algorithm {
	return []algorithm{{
		name:    "bfs",
		summary: "Count the hops to each vertex from the nearest source",
		example: `  gyre bfs --source 1 roads.txt
  tail -f closures.txt | gyre bfs --source 1 --updates - --changes roads.txt`,
		needs:  needs{sources: startFrom, top: topNearest, searches: true},
		answer: search((*named.Graph).BFS, (*named.Graph).BFSPaths, appendInteger[uint32], "hop count"),
	}, {
		name:    "sssp",
		summary: "Find the least total weight of a path to each vertex from a source",
		example: `  gyre sssp --source 1 roads.gr
  gyre sssp --source Oban --undirected --weight minutes --paths ferries.csv`,
		needs:  needs{sources: startFrom, top: topNearest, searches: true, weights: true},
		answer: search((*named.Graph).SSSP, (*named.Graph).SSSPPaths, appendReal, "distance"),
	}, {
		name:    "wcc",
		summary: "Label each vertex with the least member of its weakly connected component",
		example: `  gyre wcc -o components.tsv roads.txt
  gyre wcc --updates closures.txt --changes roads.txt
  gyre wcc --columns src,dst,time --window 7d --step 1d --changes messages.txt`,
		needs:  needs{top: topGroups},
		answer: valued(plain((*named.Graph).WCC), named.LargestGroups, appendName, groups("component", "components")),
	}, {
		name:    "scc",
		summary: "Label each vertex with the least member of its strongly connected component",
		example: `  gyre scc votes.txt.gz`,
		needs:   needs{top: topGroups},
		answer:  valued(plain((*named.Graph).SCC), named.LargestGroups, appendName, groups("component", "components")),
	}, {
		name:    "pagerank",
		summary: "Rank the vertices by PageRank",
		example: `  gyre pagerank --top 10 links.txt
  gyre pagerank --source home --iterations 30 links.txt`,
		needs: needs{sources: "personalise the ranks: restart only at vertex `V`; repeat for several", top: topGreatest, iterations: 20, damping: true},
		answer: valued(func(o *options, g *named.Graph) *named.Answer[float64] {
			return g.PageRank(o.iterations, o.damping, len(o.sources) > 0)
		}, named.Top[float64], appendReal, highestRank),
	}, {
		name:    "cdlp",
		summary: "Find communities by label propagation",
		example: `  gyre cdlp --undirected --output-format csv friends.csv`,
		needs:   needs{top: topGroups, iterations: 10},
		answer: valued(func(o *options, g *named.Graph) *named.Answer[vertex] { return g.LabelPropagation(o.iterations) },
			named.LargestGroups, appendName, groups("community", "communities")),
	}, {
		name:    "lcc",
		summary: "Compute the local clustering coefficient of each vertex",
		example: `  gyre lcc --undirected friends.csv`,
		needs:   needs{top: topGreatest},
		answer:  valued(plain((*named.Graph).LocalClustering), named.Top[float64], appendReal, meanClustering),
	}, {
		name:    "triangles",
		summary: "Count the triangles through each vertex, ignoring direction",
		example: `  gyre triangles karate.mtx`,
		needs:   needs{top: topGreatest},
		answer:  valued(plain((*named.Graph).Triangles), named.Top[int64], appendInteger[int64], allTriangles),
	}, {
		name:    "kcore",
		summary: "Find the core number of each vertex, ignoring direction",
		example: `  gyre kcore --output-format jsonl power.graph`,
		needs:   needs{top: topGreatest},
		answer:  valued(plain((*named.Graph).KCore), named.Top[int64], appendInteger[int64], highestCore),
	}}
}

// A solver gives each of some vertices a value.
type solver[V any] func(*options, *named.Graph) *named.Answer[V]

// plain returns the solver of an algorithm that has no flags.
func plain[V any](solve func(*named.Graph) *named.Answer[V]) solver[V] {
	return func(_ *options, g *named.Graph) *named.Answer[V] { return solve(g) }
}

// valued returns the answer of an algorithm whose rows have one value. Top keeps those that --top asks for.
func valued[V comparable](solve solver[V], top func(*named.Answer[V], int) *named.Answer[V], appendValue func(format, []byte, V) []byte, s summary[V]) func(*options) answer {
	return func(*options) answer {
		return newAnswer(oneColumn(appendValue), s, func(o *options, g *named.Graph) (*named.Answer[V], func() *named.Answer[V]) {
			all := solve(o, g)
			whole := func() *named.Answer[V] { return all }
			switch {
			case o.top > 0:
				return top(all, o.top), whole
			case o.changes:
				return all, whole
			}
			return all, nil
		})
	}
}

// search returns the answer of an algorithm that finds distances, and with --paths also their paths.
func search[D uint32 | float64](
	solve func(*named.Graph) *named.Answer[D], paths func(*named.Graph, int) *named.Answer[named.Route[D]], appendDistance func(format, []byte, D) []byte, measure string,
) func(*options) answer {
	return func(o *options) answer {
		if !o.paths {
			return valued(plain(solve), named.Nearest[D], appendDistance, farthest[D](measure))(o)
		}
		return newAnswer(routeColumns(appendDistance), farthest[D](measure), func(o *options, g *named.Graph) (*named.Answer[named.Route[D]], func() *named.Answer[D]) {
			routes := paths(g, o.top)
			return routes, func() *named.Answer[D] {
				if o.top > 0 {
					return solve(g)
				}
				return differential.Map(routes, func(r row[named.Route[D]]) row[D] { return row[D]{Key: r.Key, Val: r.Val.Distance} })
			}
		})
	}
}
