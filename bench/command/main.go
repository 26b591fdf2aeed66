// Command times the gyre command from a text file to a written answer, on one worker, beside a script that does the same with pandas and SciPy.
// It checks that the answers are the same bytes, and prints the ratios of times and of peak memory. With -streams it instead measures how
// the cost grows with the length of a stream of updates, and with late ones.
package main

import (
	"bytes"
	"context"
	_ "embed"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/gyre-dataflow/gyre/bench/internal/stats"
)

//go:embed peer.py
var script []byte

// A plan is what to measure.
type plan struct {
	vertices, edges uint64
	runs            int
	// python and older are empty if the script, or an older commit, is not to be run.
	python, older string
	dir           string
	onStreams     bool
}

func main() {
	var p plan
	flag.Uint64Var(&p.vertices, "vertices", 1<<20, "vertices to draw from")
	flag.Uint64Var(&p.edges, "edges", 5_000_000, "edges to draw")
	flag.IntVar(&p.runs, "runs", 5, "runs of each program, which take turns")
	flag.StringVar(&p.python, "python", "python3", "a Python `PROGRAM` that has pandas, pyarrow and SciPy; if empty, the script is not run")
	flag.StringVar(&p.older, "older", "", "also run the command of this git `COMMIT`")
	flag.BoolVar(&p.onStreams, "streams", false, "measure streams of updates instead")
	flag.Parse()
	if err := p.print(context.Background(), os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "command:", err)
		os.Exit(1)
	}
}

// A task is an algorithm on one file.
type task struct {
	algorithm string
	// names is the file's name too. Its vertices are numbers after the prefix.
	names, prefix string
}

// Each task on text follows the same on integers.
var tasks = []task{{"bfs", "integers", ""}, {"bfs", "text", "member_"}, {"wcc", "integers", ""}, {"wcc", "text", "member_"}}

// A contender is a program that can do a task, and write its answer to the file "answer".
type contender struct {
	name    string
	command func(task) []string
}

func (p plan) print(ctx context.Context, out io.Writer) (err error) {
	if p.runs < 1 {
		return fmt.Errorf("cannot take the median of %d runs", p.runs)
	}
	if p.dir, err = os.MkdirTemp("", "gyre"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(p.dir)) }()
	if p.onStreams {
		text, err := p.streams(ctx)
		_, writeErr := io.WriteString(out, text)
		return errors.Join(err, writeErr)
	}
	contenders, err := p.prepare(ctx)
	if err != nil {
		return err
	}
	results := make([][]result, len(tasks))
	for i := range results {
		results[i] = make([]result, len(contenders))
	}
	for range p.runs {
		for i, t := range tasks {
			if err := p.race(ctx, t, contenders, results[i]); err != nil {
				return err
			}
		}
	}
	_, err = io.WriteString(out, table(contenders, results))
	return err
}

func (p plan) gyre() string { return filepath.Join(p.dir, "gyre") }

func (p plan) build() []string {
	return []string{"go", "build", "-o", p.gyre(), "github.com/gyre-dataflow/gyre/cmd/gyre"}
}

// prepare builds the programs, of which this tree's is the first, and writes the graphs.
func (p plan) prepare(ctx context.Context) ([]contender, error) {
	gyre := p.gyre()
	contenders := []contender{commandAt("gyre", gyre)}
	steps := [][]string{p.build()}
	for _, t := range tasks[:2] {
		steps = append(steps, []string{
			gyre, "generate", "rmat", fmt.Sprint("--vertices=", p.vertices), fmt.Sprint("--edges=", p.edges), "--prefix=" + t.prefix, "-o", filepath.Join(p.dir, t.names),
		})
	}
	if p.python != "" {
		python, err := exec.LookPath(p.python)
		if err == nil {
			python, err = filepath.Abs(python)
		}
		if err = errors.Join(err, os.WriteFile(filepath.Join(p.dir, "peer.py"), script, 0o600)); err != nil {
			return nil, err
		}
		contenders = append(contenders, contender{"SciPy", func(t task) []string {
			return []string{python, "peer.py", t.algorithm, t.names, t.names, "answer", t.prefix + "0"}
		}})
	}
	if p.older != "" {
		root, err := exec.CommandContext(ctx, "git", "rev-parse", "--show-toplevel").Output()
		if err != nil {
			return nil, fmt.Errorf("finding the repository: %w", err)
		}
		tree, older := filepath.Join(p.dir, "tree"), filepath.Join(p.dir, "older")
		steps = append(steps,
			[]string{"git", "clone", "--quiet", "--shared", "--no-checkout", strings.TrimSpace(string(root)), tree},
			[]string{"git", "-C", tree, "switch", "--quiet", "--detach", "--end-of-options", p.older},
			[]string{"go", "-C", tree, "build", "-o", older, "./cmd/gyre"})
		contenders = append(contenders, commandAt(p.older, older))
	}
	for _, step := range steps {
		if _, err := run(ctx, "", step); err != nil {
			return nil, err
		}
	}
	return contenders, nil
}

func commandAt(name, path string) contender {
	return contender{name, func(t task) []string {
		args := []string{path, t.algorithm, "-w", "1", "-o", "answer", t.names}
		if t.algorithm == "bfs" {
			args = append(args, "--source", t.prefix+"0")
		}
		return args
	}}
}

func run(ctx context.Context, dir string, args []string) (*os.ProcessState, error) {
	command := exec.CommandContext(ctx, args[0], args[1:]...)
	command.Dir = dir
	if said, err := command.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("%v: %w: %s", command, err, said)
	}
	return command.ProcessState, nil
}

// A result has a sample for each run of one contender at one task.
type result struct {
	// The command reads on a goroutine beside its worker, so processor time can exceed elapsed time. Both are in seconds.
	elapsed, processor []float64
	peak               []float64 // in bytes
}

// measure adds the samples of one run.
func (r *result) measure(ctx context.Context, dir string, args []string) error {
	start := time.Now()
	state, err := run(ctx, dir, args)
	if err != nil {
		return err
	}
	r.elapsed, r.processor = append(r.elapsed, time.Since(start).Seconds()), append(r.processor, (state.UserTime()+state.SystemTime()).Seconds())
	r.peak = append(r.peak, float64(stats.PeakRSS(state)))
	return nil
}

// race runs each contender once, and fails unless all give the first's answer.
func (p plan) race(ctx context.Context, t task, contenders []contender, results []result) error {
	var want []byte
	for i, c := range contenders {
		if err := results[i].measure(ctx, p.dir, c.command(t)); err != nil {
			return err
		}
		path := filepath.Join(p.dir, "answer")
		got, err := os.ReadFile(path)
		if err = errors.Join(err, os.Remove(path)); err != nil {
			return err
		}
		if i == 0 {
			want = got
		} else if !bytes.Equal(got, want) {
			return fmt.Errorf("%s on %s: the answers of %s and %s differ", t.algorithm, t.names, contenders[0].name, c.name)
		}
	}
	return nil
}
