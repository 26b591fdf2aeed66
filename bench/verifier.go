package main

import (
	"fmt"

	"github.com/gyre-dataflow/gyre/bench/internal/workload"
)

// A verifier checks that all runs of one workload did the same work, whatever
// their engine, worker count or repeat. The zero value is ready to use.
type verifier struct {
	answer, history agreement
}

// expect holds every run to checksums that are known.
func (v *verifier) expect(sums workload.Checksums) {
	const source = "quick.json"
	v.answer, v.history = agreement{source, sums.Answer}, agreement{source, sums.History}
}

// admit returns an error if o contradicts its job or an earlier outcome.
func (v *verifier) admit(j workload.Job, o workload.Outcome) error {
	if err := v.answer.admit(j, o.Answer); err != nil {
		return fmt.Errorf("final answers differ: %w", err)
	}
	if !j.Engine.Incremental() {
		return nil
	}
	if err := v.history.admit(j, o.History); err != nil {
		return fmt.Errorf("output histories differ: %w", err)
	}
	if len(o.Rounds) != j.Size.Rounds && o.Baseline == 0 {
		return fmt.Errorf("timed %d rounds, want %d", len(o.Rounds), j.Size.Rounds)
	}
	return nil
}

// An agreement holds every digest to the first that it saw.
type agreement struct {
	source string
	want   workload.Digest
}

func (a *agreement) admit(j workload.Job, got workload.Digest) error {
	if a.source == "" {
		a.source, a.want = j.String(), got
	}
	if got != a.want {
		return fmt.Errorf("checksum is %v, but %s gave %v", got, a.source, a.want)
	}
	return nil
}
