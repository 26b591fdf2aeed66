package report

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/gyre-dataflow/gyre/bench/internal/workload"
)

func measured(name string, e workload.Engine, workers int, mebibytes int64, seconds ...float64) *Record {
	job := workload.Job{Workload: name, Engine: e, Workers: workers, Size: workload.Size{TimeLoad: true}}
	return &Record{Job: job, Seconds: seconds, PeakRSS: mebibytes << 20, Environment: Environment{Scale: 1}}
}

// In this run the median of bfs-load's paired ratios on one worker, 2, is not the ratio of its medians, 3.
func smallRun() Run {
	run := Run{
		measured("bfs-load", workload.Gyre, 1, 100, 1, 2, 4), measured("bfs-load", workload.Rust, 1, 400, 2, 8, 6),
		measured("bfs-load", workload.Gyre, 2, 200, 1, 1, 1), measured("bfs-load", workload.Rust, 2, 100, 8, 8, 8),
		measured("bfs-load", workload.Plain, 1, 50, 0.5, 0.5, 0.5),
		measured("barrier", workload.Gyre, 1, 10, 2), measured("barrier", workload.Rust, 1, 10, 1),
		measured("extra", workload.Gyre, 1, 10, 1), measured("extra", workload.Rust, 1, 1, 1000),
	}
	run[5].Plumbing, run[7].Extra = true, true
	return run
}

func TestRatiosArePairedAndTheHeadlineLeavesOutTheExtras(t *testing.T) {
	got := regexp.MustCompile(` +`).ReplaceAllString(smallRun().Summary(), " ")
	for _, want := range []string{
		"bfs-load 1 2.00 s 6.00 s 2.00 [1.50, 4.00] 100 MiB 400 MiB 0.50 s",
		"over Rust is 2.00, and without the barrier and the exchanges 4.00.",
	} {
		if !strings.Contains(got, want) {
			t.Errorf("%q is missing from:\n%s", want, got)
		}
	}
}

func TestATargetIsJudgedByItsWorstFigure(t *testing.T) {
	want := `| measure | target | measured | met |
|---|---|---|---|
| speed-up, geometric mean of 3 | at least 1.5 | 2.00 | yes |
| speed-up, slowest workload | at least 0.9 | 0.50 | no |
| peak memory over Rust's, geometric mean of 3 | at most 1 | 0.79 | yes |
| peak memory over Rust's, worst workload | at most 1.5 | 2.00 | no |
| 'bfs-load' on 1 worker, over plain | at most 3.5 | 4.00 | no |
| 'bfs-load', 2 workers against 1 | at least 1.6 | 2.00 | yes |`
	if got := strings.ReplaceAll(smallRun().targetTable().Markdown(), "`", "'"); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestOtherInputsHaveNoTargets(t *testing.T) {
	for _, e := range []Environment{{Scale: 2}, {Scale: 1, Graph: "roads.gr"}} {
		run := smallRun()
		if run[0].Environment = e; len(run.targetTable()) > 1 {
			t.Errorf("%+v has targets", e)
		}
	}
}

func TestOneEngineGivesNoRatios(t *testing.T) {
	for _, r := range smallRun() {
		if got := (Run{r}).Summary(); strings.Count(got, "\n") != 2 {
			t.Errorf("%v: want a heading and a row, got:\n%s", r.Job, got)
		}
		if err := (Run{r}).Publish(t.TempDir()); err != nil {
			t.Errorf("%v: %v", r.Job, err)
		}
	}
}

func TestTextStaysInItsCell(t *testing.T) {
	if got, want := (table{{"a|b\n<i>"}}).Markdown(), "| a\\|b &lt;i> |\n|---|"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestBadRecords(t *testing.T) {
	const good = `{"workload":"wcc","engine":"gyre","workers":1,"seconds":[1]}`
	for text, want := range map[string]string{
		"":                                     "no records",
		good + " } " + good:                    "record 2",
		`{"seconds":[1]}`:                      "a number of workers",
		strings.Replace(good, "gyre", "go", 1): "unknown engine",
		`{"seconds":[]}`:                       "a positive time",
		`{"seconds":[1,0]}`:                    "a positive time",
	} {
		if _, err := Read(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

// Charts need only be there: their coordinates round differently from one processor to another.
func TestTheManualIsGeneratedFromItsRun(t *testing.T) {
	read := func(name string) []byte {
		content, err := os.ReadFile(filepath.Join("../../../docs", name))
		if err != nil {
			t.Fatal(err)
		}
		return bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n"))
	}
	run, err := Read(bytes.NewReader(read("benchmarks/run.jsonl")))
	if err != nil {
		t.Fatal(err)
	}
	files, err := run.files()
	if err != nil || len(files) != 7 {
		t.Fatalf("got %d files and %v, want the page, the records and five charts", len(files), err)
	}
	for name, want := range files {
		if got := read(name); filepath.Ext(name) != ".svg" && !bytes.Equal(got, want) {
			t.Errorf("docs/%s is stale: go run ./bench -from docs/benchmarks/run.jsonl -out docs", name)
		}
	}
}
