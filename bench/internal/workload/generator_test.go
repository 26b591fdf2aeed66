//go:build full

package workload

import (
	"math"
	"slices"
	"testing"

	"github.com/gyre-dataflow/gyre/bench/internal/scramble"
)

func TestUniformEdgesStartAsPublished(t *testing.T) {
	got := uniformEdges(scramble.New(Seed), load(1_000_000, 2).then(1, 1))
	want := []edge{{Src: 822465, Dst: 428519}, {Src: 890590, Dst: 780235}, {Src: 968761, Dst: 530048}}
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestRMATFillsItsQuadrantsUnevenly(t *testing.T) {
	s := rmat(12, 1)
	var shares [4]float64
	for _, e := range rmatEdges(scramble.New(Seed), s) {
		shares[e.Src>>11<<1|e.Dst>>11] += 1 / float64(s.Edges)
	}
	for i, want := range []float64{0.57, 0.19, 0.19, 0.05} {
		if math.Abs(shares[i]-want) > 0.01 {
			t.Errorf("quadrant %d has %.3f of the edges, want %v", i, shares[i], want)
		}
	}
}
