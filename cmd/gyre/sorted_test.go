package main

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/gyre-dataflow/gyre/internal/testkit/effort"
)

func TestRowsComeBackInOrderOfVertex(t *testing.T) {
	effort.NeedsFull(t, "its input is large")
	random := rand.New(rand.NewPCG(1, 0))
	var rows sortedRows
	var vertices []vertex
	for i := range 2*runRows + 5 {
		v := vertex{Number: int64(random.Uint64()) >> random.IntN(64)}
		if i%3 == 0 {
			v = vertex{IsText: true, Text: "v" + strconv.FormatInt(v.Number, 3)}
		}
		vertices = append(vertices, v)
		rows.add(appendVertexKey(nil, v), v.Append(nil))
	}
	slices.SortFunc(vertices, vertex.Compare)
	for _, end := range []vertex{{}, {IsText: true, Text: "w"}} {
		must(t, rows.takeBefore(appendVertexKey(nil, end), func(row []byte) error {
			if string(row) != vertices[0].String() || vertices[0].Compare(end) >= 0 {
				t.Fatalf("got %s before %v, want %v", row, end, vertices[0])
			}
			vertices = vertices[1:]
			return nil
		}))
	}
	if len(vertices) > 0 {
		t.Errorf("%d rows were lost", len(vertices))
	}
}
