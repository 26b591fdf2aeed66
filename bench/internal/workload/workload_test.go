//go:build full

package workload

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/gyre-dataflow/gyre/bench/internal/scramble"
)

func named(t *testing.T, name string) Workload {
	t.Helper()
	w, err := find(name)
	if err != nil {
		t.Fatal(err)
	}
	return w
}

func TestBFSLoadHasThePublishedAnswer(t *testing.T) {
	s := bfsLoad(1)
	var reached, totalHops uint32
	for _, hops := range hopsFrom(0, newAdjacency(s.Vertices, uniformEdges(scramble.New(Seed), s))) {
		if hops != unreached {
			reached, totalHops = reached+1, totalHops+hops
		}
	}
	if reached != 999_959 || totalHops != 6_333_991 {
		t.Errorf("reached %d vertices in %d hops, want 999959 in 6333991", reached, totalHops)
	}
}

func mustRun(t *testing.T, p program, e Engine, workers int, in input) Outcome {
	t.Helper()
	got, err := Task{Job: Job{Engine: e, Workers: workers, Processes: 1, Size: in.Size}}.run(p, in.edges)
	if err != nil {
		t.Fatal(err)
	}
	return got
}

// After each of its first rounds, a dataflow's answer must be what recomputation gives.
func checkAgainstPlain(t *testing.T, w Workload, in input) {
	t.Helper()
	for rounds := range min(in.Rounds, 2) + 1 {
		part := in
		part.Rounds = rounds
		got, want := mustRun(t, w.gyre, Gyre, 1+rounds, part), mustRun(t, w.plain, Plain, 1, part)
		if got.Answer != want.Answer || len(got.Rounds) != rounds && w.Against == "" {
			t.Errorf("after %d rounds: got %v in %d rounds, want %v", rounds, got.Answer, len(got.Rounds), want.Answer)
		}
	}
}

func TestDataflowsMatchRecomputation(t *testing.T) {
	own, err := readGraph(strings.NewReader("a b\nb c\nc a\nc d\nd d\ne d\na c\nf e\ne f\nb d\na b\n"), "own.txt")
	if err != nil {
		t.Fatal(err)
	}
	for _, w := range All() {
		if w.plain == nil || w.Sweep == BatchSweep {
			continue
		}
		t.Run(w.Name, func(t *testing.T) {
			for _, graph := range map[bool][]*ownGraph{false: {nil}, true: {nil, own}}[w.AnyGraph] {
				in, err := w.generate(0.001, graph)
				if err != nil {
					t.Fatal(err)
				}
				checkAgainstPlain(t, w, in)
			}
		})
	}
}

func TestHalfOfTheGridsDeletionsChangeTheAnswer(t *testing.T) {
	w := named(t, "grid")
	in, err := w.generate(0.0009, nil)
	if err != nil {
		t.Fatal(err)
	}
	answers := map[Digest]bool{}
	for rounds := in.Rounds; rounds >= 0; rounds-- {
		in.Rounds = rounds
		answers[mustRun(t, w.plain, Plain, 1, in).Answer] = true
	}
	if len(in.edges) != 2*30*29 || len(answers) < 1+30/2 {
		t.Errorf("30 deletions from %d edges give %d answers", len(in.edges), len(answers))
	}
}

func TestAnInputSurvivesItsFile(t *testing.T) {
	w, path := named(t, "bfs-batch"), filepath.Join(t.TempDir(), "input")
	in, _ := w.generate(0.001, nil)
	if size, err := (Order{Workload: w.Name, Scale: 0.001, Path: path}).Fill(); err != nil || size != in.Size {
		t.Fatalf("got %+v and %v", size, err)
	}
	task := Task{Job: Job{Workload: w.Name, Engine: Plain, Workers: 1, Processes: 1, Size: in.Size}, Input: path}
	if got, err := task.Run(); err != nil || got.Answer != mustRun(t, w.plain, Plain, 1, in).Answer {
		t.Errorf("got %v and %v", got.Answer, err)
	}
	task.Size.Edges++
	if _, err := task.Run(); err == nil {
		t.Error("a file that is too short was read")
	}
}

func TestAGraphWithoutEdgesIsAnError(t *testing.T) {
	if _, err := readGraph(strings.NewReader("# nothing\n"), "empty.txt"); err == nil || !strings.Contains(err.Error(), "empty.txt") {
		t.Errorf("got %v", err)
	}
}
