package workload

import (
	"fmt"
	"math"
)

// Size describes a graph, which is loaded at epoch 0, and the rounds of swaps that follow. Swap k
// removes edge k of the input, and adds edge Edges+k. Each round is awaited before the next is fed.
type Size struct {
	Vertices      int `json:"vertices,omitempty"`
	Edges         int `json:"edges,omitempty"`
	Rounds        int `json:"rounds,omitempty"`
	SwapsPerRound int `json:"swaps_per_round,omitempty"`
	// SwapsPerEpoch divides SwapsPerRound, so every round ends an epoch.
	SwapsPerEpoch int `json:"swaps_per_epoch,omitempty"`
	// Deletions says that a swap adds nothing.
	Deletions bool `json:"deletions,omitempty"`
	// TimeLoad says that the clock covers the load, and not only the rounds.
	TimeLoad bool `json:"time_load,omitempty"`
	// Rate, if not zero, is how many rounds are due each second. None then waits for the last.
	Rate int `json:"rounds_per_second,omitempty"`
	// Events, if not zero, is the length of a stream that stands in place of a graph. One may be up to Disorder milliseconds behind another.
	Events   int `json:"events,omitempty"`
	Disorder int `json:"disorder_milliseconds,omitempty"`
}

// load is a graph that is timed from nothing.
func load(vertices, edges int) Size { return Size{Vertices: vertices, Edges: edges, TimeLoad: true} }

// then adds rounds of one epoch each.
func (s Size) then(rounds, swaps int) Size {
	s.Rounds, s.SwapsPerRound, s.SwapsPerEpoch = rounds, swaps, swaps
	return s
}

func (s Size) withAnEpochPerSwap() Size { s.SwapsPerEpoch = 1; return s }
func (s Size) withoutTheLoad() Size     { s.TimeLoad = false; return s }
func (s Size) withOnlyDeletions() Size  { s.Deletions = true; return s }

// Swaps returns the number in all rounds.
func (s Size) Swaps() int { return s.Rounds * s.SwapsPerRound }

// inputEdges returns how many edges the load and the swaps need.
func (s Size) inputEdges() int {
	if s.Deletions {
		return s.Edges
	}
	return s.Edges + s.Swaps()
}

// epochOf returns the epoch of a swap. Swaps are numbered from 0.
func (s Size) epochOf(swap int) uint64 { return uint64(1 + swap/s.SwapsPerEpoch) }

// graphAfter returns the part of the input that is the graph after some swaps.
func (s Size) graphAfter(swaps int, input []edge) []edge {
	if s.Deletions {
		return input[swaps:]
	}
	return input[swaps:][:s.Edges]
}

// maxCount bounds the counts in a size, so that they fit in 32 bits.
const maxCount = math.MaxInt32

// check fails if the size is beyond the engines' vertex numbers.
func (s Size) check() error {
	if max(s.Vertices, s.Edges, s.Rounds, s.SwapsPerRound, s.Events) >= maxCount {
		return fmt.Errorf("counts must stay below %d; lower -scale", maxCount)
	}
	return nil
}

// scaled returns n times scale, clamped to [1, maxCount].
func scaled(n int, scale float64) int {
	return int(min(max(math.Round(float64(n)*scale), 1), maxCount))
}
