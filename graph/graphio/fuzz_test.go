package graphio

import (
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

// compareWithTrickle requires the same result when the text comes a byte at a time.
func compareWithTrickle(t *testing.T, text string, read func(io.Reader) string) {
	t.Helper()
	whole, trickled := read(strings.NewReader(text)), read(iotest.OneByteReader(strings.NewReader(text)))
	if whole != trickled || strings.ContainsAny(whole, "\r\n") {
		t.Errorf("%q\nread whole:   %s\nbyte by byte: %s", text, whole, trickled)
	}
}

// declaresManyVertices keeps the fuzzer from spending its time on listing them.
func declaresManyVertices(text string, o Options) bool {
	r, err := NewReader(strings.NewReader(text), "g", o)
	for range 10_000 {
		if err == nil {
			_, err = r.Read()
		}
	}
	return err == nil
}

func fuzzGraph(f *testing.F, format Format, samples []example) {
	f.Helper()
	for i, s := range samples {
		f.Add(s.text, uint8(i))
	}
	f.Fuzz(func(t *testing.T, text string, choice uint8) {
		o := Options{Format: format, Weights: choice%2 == 0, Header: Header(choice % 3)}
		if !declaresManyVertices(text, o) {
			compareWithTrickle(t, text, func(in io.Reader) string { return describe(in, "g", o) })
		}
	})
}

func FuzzEdgeList(f *testing.F) { fuzzGraph(f, AutoFormat, slices.Concat(edgeLists, headed)) }
func FuzzDocuments(f *testing.F) {
	fuzzGraph(f, AutoFormat, slices.Concat(graphMLFiles, gmlFiles, pajekFiles, jsonFiles))
}
func FuzzMatrixMarket(f *testing.F) { fuzzGraph(f, MatrixMarket, matrices) }
func FuzzDIMACS(f *testing.F)       { fuzzGraph(f, DIMACS, dimacsFiles) }
func FuzzMETIS(f *testing.F)        { fuzzGraph(f, METIS, metisFiles) }
func FuzzAdjacency(f *testing.F)    { fuzzGraph(f, Adjacency, adjacencyLists) }

// FuzzPacked only looks for crashes, since where a decoder notices damage can depend on the
// sizes of its reads.
func FuzzPacked(f *testing.F) {
	for _, s := range packedFiles {
		f.Add(s.text)
	}
	f.Fuzz(func(_ *testing.T, text string) {
		describe(strings.NewReader(text), "g", Options{Format: EdgeList})
	})
}

func FuzzUpdateReader(f *testing.F) {
	f.Add("time,op,src,dst\n1,+,a,\"b\"\n2\n")
	f.Add("0.5\n1970-01-01 00:00:09 -1 1 2 3\n")
	f.Fuzz(func(t *testing.T, text string) { compareWithTrickle(t, text, readUpdates) })
}

func FuzzVertexReader(f *testing.F) {
	for _, s := range vertexLists {
		f.Add(s.text)
	}
	f.Fuzz(func(t *testing.T, text string) { compareWithTrickle(t, text, readVertices) })
}
