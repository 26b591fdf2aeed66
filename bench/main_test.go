package main

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/gyre-dataflow/gyre/bench/internal/report"
	"github.com/gyre-dataflow/gyre/bench/internal/workload"
	"github.com/gyre-dataflow/gyre/internal/loopback"
	"github.com/gyre-dataflow/gyre/internal/testkit/effort"
)

func TestMain(m *testing.M) {
	log.SetOutput(io.Discard)
	cgo, err := commandOutput(context.Background(), "go", "env", "CGO_ENABLED")
	if err := errors.Join(err, os.Setenv("CGO_ENABLED", cgo)); err != nil { // The child is then linked from what was compiled for this test.
		panic(err)
	}
	m.Run()
}

// mustRun returns what the command prints, and its records.
func mustRun(t *testing.T, args ...string) (string, report.Run) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "run.jsonl")
	var stdout strings.Builder
	if err := run(append(args, "-json", path), &stdout); err != nil {
		t.Fatal(err)
	}
	records, err := readRun(path)
	if err != nil {
		t.Fatal(err)
	}
	return stdout.String(), records
}

// The checksums in quick.json are the Rust peer's, where it has the workload, so this holds the engines together without cargo.
func TestQuickModeGivesTheKnownChecksums(t *testing.T) {
	effort.NeedsFull(t, "it runs every workload in a process of its own")
	var known map[string]workload.Checksums
	if err := json.Unmarshal(quickChecksums, &known); err != nil {
		t.Fatal(err)
	}
	for name, sums := range known {
		if sums.Answer == 0 {
			t.Errorf("the checksum of %s is zero, as that of no output would be", name)
		}
	}
	out := t.TempDir()
	_, records := mustRun(t, "-quick", "-suite", "all", "-engines", "gyre,plain", "-out", out)
	for _, r := range records {
		if r.Engine == workload.Gyre && r.Checksums != known[r.Workload] && named(r.Workload).Peer != "" {
			t.Errorf("quick.json lacks %s, which gives %v", r.Workload, r.Checksums)
		}
	}
	if charts, _ := filepath.Glob(filepath.Join(out, "benchmarks", "*.svg")); len(charts) != 4 {
		t.Errorf("got the charts %v, want all but that of the speed-up", charts)
	}
}

func TestRunWithoutCargo(t *testing.T) {
	effort.NeedsFull(t, "it builds and runs the child")
	root, err := commandOutput(t.Context(), "go", "env", "GOROOT")
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", filepath.Join(root, "bin")+string(filepath.ListSeparator)+"/usr/bin") // The second may have a C compiler.
	if _, err := exec.LookPath("cargo"); err == nil {
		t.Skip("cargo is beside the C compiler")
	}
	printed, records := mustRun(t, strings.Fields("-run batch -engines rust,plain -scale 0.001 -repeat 2")...)
	if len(records) != 1 || records[0].Engine != workload.Plain || len(records[0].Seconds) != 2 {
		t.Fatalf("got %v, want two repeats on the plain engine", records)
	}
	if want := records.Summary(); printed != want {
		t.Errorf("printed:\n%s\nbut the file gives:\n%s", printed, want)
	}
	if r := records[0]; runtime.GOOS == "linux" && (len(r.PinnedCPUs) != 1 || r.PeakRSS < 1<<20) {
		t.Errorf("pinned to %v with a peak RSS of %d, want one CPU and over 1 MiB", r.PinnedCPUs, r.PeakRSS)
	}
	if got, want := records[0].Environment.Command, "-run batch -engines rust,plain -scale 0.001 -repeat 2"; got != want {
		t.Errorf("the command is recorded as %q, want %q", got, want)
	}
}

func TestChecksumsDoNotDependOnTheWorkers(t *testing.T) {
	effort.NeedsFull(t, "it builds and runs the child")
	if _, records := mustRun(t, strings.Fields("-quick -run exchange|barrier -engines gyre -workers 3,4")...); len(records) != 5 {
		t.Errorf("got %d records, want two of each workload but that over TCP", len(records))
	}
}

func TestAUsersGraphOnAHostFile(t *testing.T) {
	effort.NeedsFull(t, "it builds and runs the child")
	hosts, err := loopback.FreeHosts(t.Context(), 2)
	hostfile := filepath.Join(t.TempDir(), "hosts")
	if err := errors.Join(err, os.WriteFile(hostfile, []byte("# two\n"+strings.Join(hosts, "\n")), 0o600)); err != nil {
		t.Fatal(err)
	}
	args := append(strings.Fields("-run wcc -engines gyre,plain -workers 2 -repeat 1 -scale 0.001 -graph ../examples/graphs/ferries.txt -hostfile"), hostfile)
	var assistant sync.WaitGroup
	defer assistant.Wait()
	assistant.Go(func() {
		if err := run(append(slices.Clone(args), "-process", "1"), io.Discard); err != nil {
			t.Error(err)
		}
	})
	_, records := mustRun(t, slices.Clone(args)...)
	if r := records[0]; len(records) != 2 || r.Workers != 4 || r.Processes != 2 || r.Size.Vertices > 100 || r.Answer == 0 {
		t.Errorf("got %d records, the first %+v", len(records), r)
	}
}

func TestBadCommandLines(t *testing.T) {
	effort.NeedsFull(t, "it builds the child")
	for args, want := range map[string]string{
		"bfs":                                    "unexpected argument",
		"-run (":                                 "missing closing )",
		"-run nothing":                           "no workload",
		"-suite some":                            "want peer, extra or all",
		"-quick -scale 2":                        "neither -scale nor -graph",
		"-process 1":                             "needs -hostfile",
		"-hostfile nowhere":                      "nowhere",
		"-from main.go -run wcc":                 "not -run",
		"-out main.go/results":                   "main.go",
		"-from main.go":                          "main.go: record 1",
		"-run grid -graph main.go":               "takes a -graph",
		"-run wcc -engines plain -graph nowhere": "nowhere",
		"-engines go":                            "unknown engine",
		"-workers 1,0":                           "not a positive integer",
		"-workers 2,2":                           "listed twice",
		"-repeat 0":                              "want at least 1",
		"-scale 0":                               "want a positive number",
		"-scale NaN":                             "want a positive number",
		"-scale 1e30 -engines plain":             "lower -scale",
		"-cpuprofile cpu.pprof":                  "one workload",
	} {
		if err := run(strings.Fields(args), io.Discard); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got error %v, want %q", args, err, want)
		}
	}
}
