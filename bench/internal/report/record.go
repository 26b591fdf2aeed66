// Package report turns the records of a benchmark run into tables and charts. It uses nothing else, so
// all can be rebuilt from the run's JSON file.
package report

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/gyre-dataflow/gyre/bench/internal/stats"
	"github.com/gyre-dataflow/gyre/bench/internal/workload"
)

// Record is every measurement of one job, and one line of the JSON file.
type Record struct {
	workload.Job
	// These are the workload's.
	About    string `json:"about"`
	Against  string `json:"against,omitempty"`
	Recovers bool   `json:"recovers,omitempty"`
	Extra    bool   `json:"extra,omitempty"`
	Sweep    string `json:"sweep,omitempty"`
	Plumbing bool   `json:"plumbing,omitempty"`

	// Seconds and Latencies have an element for each repeat. The elements at one
	// index in a workload's records were measured together, and form a pair.
	Seconds []float64 `json:"seconds"`
	// Baselines has the seconds of what the workload is measured against, if anything.
	Baselines []float64 `json:"baseline_seconds,omitempty"`
	// Latencies gives the time of a round at each of the [percentiles], if the workload asks for it.
	Latencies []map[string]float64 `json:"latency_seconds,omitempty"`
	// PeakRSS is the largest over the repeats, or 0 if unknown. It includes the input and any untimed
	// load, and adds up the processes on this machine.
	PeakRSS int64 `json:"peak_rss_bytes"`
	workload.Checksums
	PinnedCPUs  []int       `json:"pinned_cpus,omitempty"`
	Environment Environment `json:"environment"`
}

// Environment is what someone needs, besides the job, to repeat a run.
type Environment struct {
	// Command is the flags that chose what to measure.
	Command    string            `json:"command"`
	Scale      float64           `json:"scale"`
	Graph      string            `json:"graph,omitempty"`
	Commit     string            `json:"commit"`
	Platform   string            `json:"platform"`
	CPU        string            `json:"cpu"`
	CPUCount   int               `json:"cpu_count"`
	Versions   map[string]string `json:"versions"`
	GOGC       string            `json:"gogc"`
	GOMEMLIMIT string            `json:"gomemlimit"`
}

// Measurement is an outcome, and what the system saw of its processes.
type Measurement struct {
	workload.Outcome
	CPUs []int // those that it was pinned to; nil if it was not
}

var percentiles = []float64{1, 10, 25, 50, 75, 90, 95, 99, 99.9}

func percentileKey(p float64) string { return fmt.Sprint("p", p) }

// Add appends a repeat, with the distribution of its rounds if latency is set.
func (r *Record) Add(m Measurement, latency bool) {
	r.Seconds = append(r.Seconds, m.Seconds)
	if m.Baseline > 0 {
		r.Baselines = append(r.Baselines, m.Baseline)
	}
	r.PeakRSS = max(r.PeakRSS, m.PeakRSS)
	r.Checksums, r.PinnedCPUs = m.Checksums, m.CPUs
	if latency && len(m.Rounds) > 0 {
		distribution := map[string]float64{}
		for _, p := range percentiles {
			distribution[percentileKey(p)] = stats.Percentile(m.Rounds, p).Seconds()
		}
		r.Latencies = append(r.Latencies, distribution)
	}
}

// latency returns one percentile of each repeat.
func (r *Record) latency(p float64) (seconds []float64) {
	if r == nil {
		return nil
	}
	for _, distribution := range r.Latencies {
		seconds = append(seconds, distribution[percentileKey(p)])
	}
	return seconds
}

func (r *Record) check() error {
	switch {
	case len(r.Seconds) == 0 || slices.Min(r.Seconds) <= 0:
		return errors.New("it needs a positive time for each repeat")
	case r.Workload == "" || r.Workers < 1:
		return errors.New("it needs a workload and a number of workers")
	}
	_, err := workload.ParseEngine(string(r.Engine))
	return err
}

// Run is the records of one run.
type Run []*Record

// Write writes one JSON object a line.
func (run Run) Write(w io.Writer) error {
	encoder := json.NewEncoder(w)
	for _, r := range run {
		if err := encoder.Encode(r); err != nil {
			return fmt.Errorf("writing records: %w", err)
		}
	}
	return nil
}

// Read reads what [Run.Write] wrote.
func Read(r io.Reader) (run Run, err error) {
	for decoder := json.NewDecoder(r); ; {
		record := new(Record)
		err := decoder.Decode(record)
		if errors.Is(err, io.EOF) {
			break
		}
		if err := cmp.Or(err, record.check()); err != nil {
			return nil, fmt.Errorf("record %d: %w", len(run)+1, err)
		}
		run = append(run, record)
	}
	if len(run) == 0 {
		return nil, errors.New("there are no records")
	}
	return run, nil
}
