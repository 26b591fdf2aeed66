//go:build full

package named_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/graph"
	"github.com/gyre-dataflow/gyre/internal/named"
	"github.com/gyre-dataflow/gyre/timely"
)

func unpacked[D any](routes *named.Answer[named.Route[D]]) *lines {
	return spelt(differential.Map(routes, func(p differential.Pair[vertex, named.Route[D]]) differential.Pair[vertex, graph.Route[vertex, D]] {
		return differential.PairOf(p.Key, graph.Route[vertex, D]{Distance: p.Val.Distance, Path: slices.Collect(p.Val.Path.All())})
	}))
}

func init() {
	maps.Copy(algorithms, map[string]algorithm{
		"sssp": func(g *named.Graph, o oracle) (_, _ *lines) {
			return spelt(g.SSSP()), spelt(graph.SSSP(o.weighted(), o.Sources))
		},
		"scc": func(g *named.Graph, o oracle) (_, _ *lines) {
			return spelt(g.SCC()), spelt(graph.SCC(o.arcs().Concat(o.loops())))
		},
		"cdlp": func(g *named.Graph, o oracle) (_, _ *lines) {
			return spelt(g.LabelPropagation(5)), spelt(graph.LabelPropagation(o.edges(), 5))
		},
		"pagerank": func(g *named.Graph, o oracle) (_, _ *lines) {
			return spelt(g.PageRank(2, 0.85, false)), spelt(graph.PageRank(o.arcs(), o.Vertices, 2, 0.85))
		},
		"personalised": func(g *named.Graph, o oracle) (_, _ *lines) {
			return spelt(named.Top(g.PageRank(2, 0.85, true), 9)), spelt(graph.Top(graph.PersonalisedPageRank(o.arcs(), o.Vertices, o.Sources, 2, 0.85), 9))
		},
		"lcc": func(g *named.Graph, o oracle) (_, _ *lines) {
			return spelt(g.LocalClustering()), spelt(graph.LocalClustering(o.arcs().Concat(o.loops())))
		},
		"triangles": func(g *named.Graph, o oracle) (_, _ *lines) {
			return spelt(g.Triangles()), spelt(graph.Triangles(o.edges()))
		},
		"kcore": func(g *named.Graph, o oracle) (_, _ *lines) { return spelt(g.KCore()), spelt(graph.KCore(o.edges())) },
		"bfs paths": func(g *named.Graph, o oracle) (_, _ *lines) {
			tree := graph.BFSTree(o.arcs(), o.Sources)
			return unpacked(g.BFSPaths(0)), spelt(graph.Routes(tree, differential.Keys(tree)))
		},
		"sssp paths": func(g *named.Graph, o oracle) (_, _ *lines) {
			nearest := named.Nearest(graph.SSSP(o.weighted(), o.Sources), 7)
			return unpacked(g.SSSPPaths(7)), spelt(graph.Routes(graph.SSSPTree(o.weighted(), o.Sources), differential.Keys(nearest)))
		},
	})
}

func TestPathsThatAreTooLongInAllAreRefused(t *testing.T) {
	var s story
	for v := range int64(15_000) {
		s.base = append(s.base, named.Link{Src: vertex{Number: v + 1}, Dst: vertex{Number: v + 2}})
	}
	run := func(nearest int) error {
		return timely.Run(t.Context(), timely.Config{Workers: 1}, func(w *timely.Worker) error {
			_, err := s.tell(w, 0, func(in named.Input) *timely.Probe { return named.New(in).BFSPaths(nearest).Probe() })
			return err
		})
	}
	if err := run(0); err == nil || !strings.Contains(err.Error(), "MiB of text") {
		t.Errorf("all the paths of a long chain gave %v", err)
	}
	if err := run(100); err != nil {
		t.Error(err)
	}
}
