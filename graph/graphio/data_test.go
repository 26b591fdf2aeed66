package graphio

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
)

func TestRealFiles(t *testing.T) {
	folder := os.Getenv("GYRE_TESTDATA")
	if folder == "" {
		t.Skip("GYRE_TESTDATA does not name a folder of real graphs")
	}
	type counts struct {
		edges, vertices int
		symmetric       bool
	}
	for _, c := range []struct {
		file    string
		options Options
		want    counts
	}{
		{"graphs/wiki-Vote.txt", weighted, counts{103689, 7115, false}},
		{"graphs/ca-GrQc.txt", weighted, counts{28980, 5242, false}},
		{"graphs/facebook_combined.txt", weighted, counts{88234, 4039, false}},
		{"graphs/CollegeMsg.txt", withColumns(t, "src,dst,time"), counts{59835, 1899, false}},
		{"graphs/rome99.gr", weighted, counts{8870, 3353, false}},
		{"formats/karate.mtx", weighted, counts{78, 34, true}},
		{"formats/west0067.mtx", Options{}, counts{294, 67, false}},
		{"formats/Ragusa16.mtx", weighted, counts{81, 24, false}},
		{"formats/minimo.gr", weighted, counts{7, 6, false}},
		{"formats/foodweb-baydry.konect", weighted, counts{2137, 128, false}},
		{"formats/out.subelj_euroroad_euroroad", weighted, counts{1417, 1174, true}},
		{"formats/got-edges.csv", weighted, counts{352, 107, false}},
		{"formats/quaker-edges.csv", weighted, counts{162, 96, false}},
		{"formats/hartford_drug.edgelist", weighted, counts{337, 212, false}},
		{"formats/power.graph", weighted, counts{13188, 4941, true}},
		{"formats/lesmis.graph", weighted, counts{508, 77, true}},
		{"graphalytics/example/example-directed.e", weighted, counts{17, 10, false}},
		{"graphalytics/example/example-directed-input", Options{Format: Adjacency}, counts{17, 10, false}},
	} {
		t.Run(c.file, func(t *testing.T) {
			data, err := os.ReadFile(filepath.Join(folder, c.file))
			if err != nil {
				t.Fatal(err)
			}
			r, rows, err := readRows(bytes.NewReader(data), c.file, c.options)
			if err != nil {
				t.Fatal(err)
			}
			edges, vertices := 0, map[Vertex]bool{}
			for _, row := range rows {
				if vertices[row.Edge.Src] = true; !row.IsVertex {
					vertices[row.Edge.Dst] = true
					edges++
				}
			}
			if got := (counts{edges, len(vertices), r.Symmetric()}); got != c.want {
				t.Errorf("got %+v, want %+v", got, c.want)
			}
		})
	}
}
