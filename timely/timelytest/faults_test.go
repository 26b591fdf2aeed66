package timelytest_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/gyre-dataflow/gyre/internal/testkit/effort"
	"github.com/gyre-dataflow/gyre/timely"
	"github.com/gyre-dataflow/gyre/timely/timelytest"
)

// A fault is planted in a copy of one of the engine's files, which the compiler reads in place of
// the real one. Its code goes before the anchor, and runs only if the environment names it.
type fault struct {
	name, file, anchor, code string
	// test must then fail, with this in its message.
	test, want string
}

const (
	loopTest, reduceTest   = "TestALoopIsSafeAndLive", "TestAReductionInTwoDimensionsIsRight"
	unsafe, stalled, wrong = "a frontier is ahead of the truth", "every worker is waiting", "the result is wrong"
)

var faults = []fault{
	{
		"a view that starts with only its own capabilities", "timely/build.go", "\tfor _, port := range d.outlets {\n\t\tfor t, n :=",
		"for _, c := range initial { c.Diff = int64(1 - d.worker.Peers()); d.view.Update(c) }", loopTest, unsafe,
	},
	{
		"a duplicated batch", "timely/dataflow.go", "\td.view.Update(r.changes...)",
		"d.view.Update(r.changes...)", loopTest, stalled,
	},
	{
		"a batch applied in pieces", "timely/dataflow.go", "\td.view.Update(r.changes...)",
		"for _, c := range r.changes { d.view.Update(c); d.propagate() }; r = &report{sender: r.sender}", loopTest, unsafe,
	},
	{
		"a batch that is lost", "timely/dataflow.go", "\td.view.Update(r.changes...)",
		"r = &report{sender: r.sender}", loopTest, stalled,
	},
	{
		"messages that are not counted", "timely/dataflow.go", "\td.view.Record(at, t, delta)",
		"if d.points[at].isInlet { return }", loopTest, "nobody counted the message",
	},
	{
		"a frontier that is not passed on", "progress/tracker.go", "\tvar identity S",
		"if p.depth > 0 { t.refresh(&p.frontier, p.offers); t.moved.add(at); return }", loopTest, unsafe,
	},
	{
		"compaction by one element of the frontier", "internal/rel/arrangement.go", "\t\t\tif open {\n\t\t\t\tt = t.Meet(meet)",
		"if t != f[0] { continue }", reduceTest, wrong,
	},
	{
		"a reduce that skips synthetic times", "internal/kernel/evaluate.go", "\te.joins.insert(&t)",
		"if t != *other { return }", reduceTest, wrong,
	},
}

func TestTheSimulatorCatchesFaultsPlantedInTheEngine(t *testing.T) {
	effort.NeedsFull(t, "it compiles the engine again")
	binary := buildWithFaults(t)
	run := func(name, tests string) (string, error) {
		command := exec.CommandContext(t.Context(), binary, "-test.run", tests)
		command.Env = append(os.Environ(), "FAULT="+name)
		output, err := command.CombinedOutput()
		return string(output), err
	}
	if output, err := run("none", loopTest+"|"+reduceTest); err != nil {
		t.Fatalf("with no fault: %v\n%s", err, output)
	}
	for _, f := range faults {
		t.Run(f.name, func(t *testing.T) {
			output, err := run(f.name, f.test)
			if err == nil {
				t.Fatal("it was not caught")
			}
			requireMentions(t, output, f.want, "Seed ")
			if again, _ := run(f.name, f.test); strings.Split(again, "\n")[1] != strings.Split(output, "\n")[1] {
				t.Errorf("it fails in two ways:\n%s\n%s", output, again)
			}
		})
	}
}

// buildWithFaults compiles this package's tests against an engine that has every fault.
func buildWithFaults(t *testing.T) string {
	t.Helper()
	folder, replace := t.TempDir(), map[string]string{}
	for file, source := range plant(t) {
		path, err := filepath.Abs(filepath.Join("../..", file))
		replace[path] = filepath.Join(folder, strings.ReplaceAll(file, "/", "_"))
		must(t, err)
		must(t, os.WriteFile(replace[path], []byte(source), 0o600))
	}
	overlay, binary := filepath.Join(folder, "overlay.json"), filepath.Join(folder, "faulty.exe")
	text, err := json.Marshal(struct{ Replace map[string]string }{replace})
	must(t, err)
	must(t, os.WriteFile(overlay, text, 0o600))
	if output, err := exec.CommandContext(t.Context(), "go", "test", "-c", "-vet=off", "-overlay", overlay, "-o", binary).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return binary
}

// plant returns the faulty sources, by file.
func plant(t *testing.T) map[string]string {
	t.Helper()
	sources := map[string]string{}
	for _, f := range faults {
		if sources[f.file] == "" {
			source, err := os.ReadFile(filepath.Join("../..", f.file))
			must(t, err)
			clause := "package " + filepath.Base(filepath.Dir(f.file)) + "\n"
			sources[f.file] = strings.Replace(string(source), clause, clause+"import faultos \"os\"\n", 1)
		}
		if n := strings.Count(sources[f.file], f.anchor); n != 1 {
			t.Fatalf("%s: its anchor occurs %d times in %s", f.name, n, f.file)
		}
		guarded := "if faultos.Getenv(`FAULT`) == " + strconv.Quote(f.name) + " { " + f.code + " }\n"
		sources[f.file] = strings.Replace(sources[f.file], f.anchor, guarded+f.anchor, 1)
	}
	return sources
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAFeedbackEdgeThatDoesNotAdvanceIsRefused(t *testing.T) {
	err := timelytest.Run(t.Context(), timelytest.Config{}, func(w *timely.Worker) error {
		w.Dataflow(func(s *timely.Scope) {
			back := timely.NewFeedback[int](s.Nest("loop"), 0)
			back.Connect(timely.Exchange(back.Stream(), byValue))
		})
		return nil
	})
	if err == nil {
		t.Fatal("it ran")
	}
	requireMentions(t, err.Error(), "a cycle does not advance time: Exchange (")
}
