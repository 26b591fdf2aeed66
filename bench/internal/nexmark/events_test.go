package nexmark_test

import (
	"testing"

	"github.com/gyre-dataflow/gyre/bench/internal/nexmark"
	"github.com/gyre-dataflow/gyre/bench/internal/scramble"
)

func TestEventsAreAsDisorderedAsAsked(t *testing.T) {
	for _, disorder := range []int{0, 30, 500} {
		var greatest, worst int64
		for _, e := range nexmark.Generate(scramble.New(1), 20_000, disorder) {
			greatest = max(greatest, e.Time)
			worst = max(worst, greatest-e.Time)
		}
		if worst > int64(disorder) || worst < int64(disorder)*9/10 {
			t.Errorf("asked for %d ms, and an event is %d ms behind", disorder, worst)
		}
	}
}
