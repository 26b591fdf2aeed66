package main

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/gyre-dataflow/gyre/graph/graphio"
)

func TestWindowsAndLateness(t *testing.T) {
	for _, c := range []struct{ name, args, graph, updates, want, warning string }{
		{name: "a window is half open", args: "--window 3", updates: "1 + a a\n9", want: "1 1 a a|4 -1 a a"},
		{name: "reports end at the greatest time", args: "--window 3", updates: "1 + a a\n3", want: "1 1 a a"},
		{name: "untimed edges stay", args: "--window 1", graph: "a a", updates: "1 + a a\n9", want: "0 1 a a"},
		{name: "a repeat lasts longer", args: "--window 3", updates: "1 + a a\n4 + a a\n9", want: "1 1 a a|7 -1 a a"},
		{name: "the last step rounds up", args: "--window 12 --step 10", updates: "1 + a a\n11 + b b", want: "10 1 a a|20 -1 a a|20 1 b b"},
		{name: "between two steps", args: "--window 2 --step 10", updates: "1 + a a\n9 + b b", want: "10 1 b b"},
		{name: "a step without a window", args: "--step 1m", updates: "1 + a a\n2 - a a\n61 + b b", want: "120 1 b b"},
		{name: "units", args: "--window 1.5h", updates: "0 + a a\n1970-01-02", want: "0 1 a a|5400 -1 a a"},
		{name: "no lateness, in revisions", args: "--lateness 0", graph: "a a", updates: "3 - a a", want: "0 0 1 a a|3 3 -1 a a"},
		{name: "exactly as late as allowed", args: "--lateness 4", updates: "5\n1 + a a", want: "5 1 1 a a"},
		{name: "a late expiry", args: "--lateness 9 --window 2", updates: "5\n1 + a a\n4 + b b\n7", want: "5 1 1 a a|5 3 -1 a a|5 4 1 b b|6 6 -1 b b"},
		{
			name: "a difference of two", args: "--lateness 9", graph: "3 3", updates: "2 + 2 3\n5\n1 + 1 3\n2 - 1 3\n2 - 2 3",
			want: "0 0 1 3 3|2 2 1 2 2|2 2 -1 3 3|2 2 1 3 2|5 1 1 1 1|5 1 -1 3 3|5 1 1 3 1|5 2 -1 1 1|5 2 -1 2 2|5 2 -1 3 1|5 2 -1 3 2|5 2 1 3 3|5 2 1 3 3",
		},
		{
			name: "timed rows have their own revisions", args: "--lateness 9 --columns src,dst,time", graph: "a a 20\nb b 3", updates: "5\n1 + c c",
			want: "3 3 1 b b|5 1 1 c c|20 20 1 a a",
		},
		{
			name: "the greatest lengths", args: "--window 9223372036854775807 --step 9223372036854775806 --lateness 9223372036854775807",
			updates: "9223372036854775807 + a a\n0 + b b",
			want:    "18446744073709551612 0 1 b b|18446744073709551612 18446744073709551612 1 a a|18446744073709551612 18446744073709551612 -1 b b",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			inDirectoryWith(t, map[string]string{"g": c.graph, "u": c.updates})
			if got := gyre(t, "", strings.Fields("wcc --changes --updates u g "+c.args)...); got != (outcome{out: table(c.want)}) {
				t.Errorf("got %+v, want\n%s", got, table(c.want))
			}
		})
	}
}

func TestRevisionsHaveAFieldName(t *testing.T) {
	inDirectoryWith(t, map[string]string{"g": "", "u": "5\n1 + a a"})
	for format, want := range map[string]string{
		"csv":   "revision,time,diff,vertex,value\n5,1,1,a,a\n",
		"jsonl": `{"revision":5,"time":1,"diff":1,"vertex":"a","value":"a"}` + "\n",
	} {
		if got := gyre(t, "", strings.Fields("wcc --changes --updates u g --lateness 4 --output-format "+format)...); got.out != want {
			t.Errorf("got %+v, want %s", got, want)
		}
	}
}

func TestAWindowWithoutTimesIsRefused(t *testing.T) {
	requireFailure(t, gyre(t, "1 2 86400", "wcc", "--window", "1d", "-"), "no edge has a time")
}

func TestUpdatesThatAreTooLateAreSetAsideAsTyped(t *testing.T) {
	const late = "1970-01-01T00:00:02,+,\"x,y\",z,0.5\n3\n"
	inDirectoryWith(t, map[string]string{"g": "", "u": "9,+,a,a\n" + late + "4,+,b,b\n"})
	got := gyre(t, "", strings.Fields("wcc -q --updates u --lateness 5 --too-late late g")...)
	if want := (outcome{out: table("a a|b b"), err: "gyre: warning: 2 updates were too late, and written to late\n"}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if written, err := os.ReadFile("late"); string(written) != late {
		t.Errorf("the file has %q, %v; want %q", written, err, late)
	}
}

// A message is an update, in the order of its file.
type message struct {
	time, diff int
	edge       graphio.Edge
}

// A schedule is --window, --step and --lateness.
type schedule struct{ window, step, lateness int }

func (s schedule) up(time int) int { return (time + s.step - 1) / s.step * s.step }

func (s schedule) String() string {
	if flags := fmt.Sprint(" --step ", s.step, " --lateness ", s.lateness); s.window == 0 {
		return flags
	}
	return fmt.Sprint(" --step ", s.step, " --lateness ", s.lateness, " --window ", s.window)
}

// edgesAt returns those present at a time, by the updates up to a revision.
func (s schedule) edgesAt(all []message, revision, time int) (edges []graphio.Edge) {
	counts, greatest := map[graphio.Edge]int{}, 0
	for _, m := range all {
		if greatest = max(greatest, m.time); s.up(greatest) > revision {
			break
		}
		if m.time+s.lateness >= greatest && m.time <= time && (s.window == 0 || time < m.time+s.window) {
			counts[m.edge] += m.diff
		}
	}
	for e, n := range counts {
		if n > 0 {
			edges = append(edges, e)
		}
	}
	return edges
}

func updateRows(all []message) string {
	var rows strings.Builder
	for _, m := range all {
		fmt.Fprintln(&rows, m.time, m.diff, m.edge.Src, m.edge.Dst)
	}
	return rows.String()
}

// A revisionRow is a row of --changes under --lateness.
type revisionRow struct {
	revision, time, diff int
	vertex               vertex
	value                string
}

func parseRevisions(t *testing.T, out string) (rows []revisionRow) {
	t.Helper()
	for line := range strings.Lines(out) {
		var r revisionRow
		var name string
		_, err := fmt.Sscan(line, &r.revision, &r.time, &r.diff, &name, &r.value)
		must(t, err)
		r.vertex, err = graphio.ParseVertex(name)
		if must(t, err); r.time > r.revision || r.diff*r.diff != 1 {
			t.Fatalf("a row is %q", line)
		}
		rows = append(rows, r)
	}
	if !slices.IsSortedFunc(rows, func(a, b revisionRow) int {
		return cmp.Or(a.revision-b.revision, a.time-b.time, a.vertex.Compare(b.vertex), a.diff-b.diff)
	}) {
		t.Fatal("the rows are out of order")
	}
	return rows
}

func requireSum(t *testing.T, rows []revisionRow, revision, time int, want values) {
	t.Helper()
	sum := map[row[string]]int{}
	for _, r := range rows {
		if r.revision <= revision && r.time <= time {
			sum[row[string]{Key: r.vertex, Val: r.value}] += r.diff
		}
	}
	maps.DeleteFunc(sum, func(_ row[string], n int) bool { return n == 0 })
	wanted := map[row[string]]int{}
	for v, value := range want {
		wanted[row[string]{Key: v, Val: value}] = 1
	}
	if !maps.Equal(sum, wanted) {
		t.Fatalf("revision %d, time %d: got %v, want %v", revision, time, sum, wanted)
	}
}

func TestEveryRevisionOfEveryAlgorithmEqualsRecomputation(t *testing.T) {
	algorithms := fewer(2, "wcc", "bfs --source 0", "sssp --source 0", "scc", "pagerank --iterations 3", "cdlp --iterations 3", "lcc", "triangles", "kcore")
	for seed, algorithm := range algorithms {
		for _, s := range []schedule{{9, 3, 7}, {0, 2, 4}, {5, 1, 3}} {
			t.Run(algorithm+s.String(), func(t *testing.T) {
				all := randomMessages(uint64(seed), s)
				inDirectoryWith(t, map[string]string{"g": "", "u": updateRows(all), "v": "0\n"})
				command := algorithm + " --vertices v"
				args := command + " g --updates u --too-late late" + s.String()
				got := gyre(t, "", strings.Fields(args+" --changes -w 1")...)
				requireOnAnyWorkers(t, seed, args+" --changes", got.out)
				rows, last := parseRevisions(t, got.out), s.up(slices.MaxFunc(all, func(a, b message) int { return a.time - b.time }).time)
				answers := map[string]values{}
				answer := func(revision, time int) values {
					next := neighbours(s.edgesAt(all, revision, time), false)
					for _, dsts := range next {
						slices.SortFunc(dsts, vertex.Compare)
					}
					if key := fmt.Sprint(next); answers[key] == nil {
						answers[key] = answerOf(t, command, next)
					}
					return answers[fmt.Sprint(next)]
				}
				for revision := 0; revision <= last; revision += s.step {
					for time := 0; time <= revision; time += s.step {
						requireSum(t, rows, revision, time, answer(revision, time))
					}
				}
				if final := gyre(t, "", strings.Fields(args)...); final.out != answer(last, last).rows() || rows[len(rows)-1].revision > last {
					t.Errorf("the last answer is\n%swant\n%s", final.out, answer(last, last).rows())
				}
			})
		}
	}
}

// randomMessages has some that are too late, and removals if there is no window.
func randomMessages(seed uint64, s schedule) (all []message) {
	rng := rand.New(rand.NewPCG(seed, 1))
	for i := range 45 {
		m := message{max(0, i*s.step/5-rng.IntN(s.lateness+3)), +1, graphio.Edge{Src: vertex{Number: rng.Int64N(7)}, Dst: vertex{Number: rng.Int64N(7)}}}
		if s.window == 0 && i%3 == 2 {
			m.diff, m.edge = -1, all[rng.IntN(i)].edge
		}
		all = append(all, m)
	}
	return all
}

func TestAWeekOfCollegeMessagesEqualsRecomputationOnEveryDay(t *testing.T) {
	const day = 86400
	path, s := dataFile(t, "graphs/CollegeMsg.txt"), schedule{7 * day, day, 3 * day}
	text, err := os.ReadFile(path)
	must(t, err)
	var all []message
	for line := range strings.Lines(string(text)) {
		m := message{diff: +1}
		_, err := fmt.Sscan(line, &m.edge.Src.Number, &m.edge.Dst.Number, &m.time)
		must(t, err)
		all = append(all, m)
	}
	first, last := s.up(all[0].time), s.up(all[len(all)-1].time)
	var want strings.Builder
	var before values
	for time := first; time <= last; time += day {
		now := sequentialWCC(s.edgesAt(all, last, time))
		want.WriteString(changeRows(time, before, now))
		before = now
	}
	if got := gyre(t, "", "wcc", "--columns", "src,dst,time", "--window", "7d", "--step", "1d", "--changes", path); got.out != want.String() {
		t.Errorf("status %d, %s: the changes are not those of recomputation", got.status, got.err)
	}

	rng, arrival := rand.New(rand.NewPCG(1, 0)), map[message]int{}
	for _, m := range all {
		arrival[m] = m.time + rng.IntN(s.lateness+1)
	}
	slices.SortStableFunc(all, func(a, b message) int { return arrival[a] - arrival[b] })
	inDirectoryWith(t, map[string]string{"g": "", "u": updateRows(all)})
	rows := parseRevisions(t, gyre(t, "", strings.Fields("wcc --window 7d --step 1d --lateness 3d --changes --updates u g")...).out)
	for time := first; time <= last; time += day {
		for _, revision := range []int{time, min(last, time+day), last} {
			requireSum(t, rows, revision, time, sequentialWCC(s.edgesAt(all, revision, time)))
		}
	}
}

func TestReadmeExampleOfLateData(t *testing.T) {
	t.Chdir("../..")
	got := gyre(t, "", strings.Fields("wcc --window 7 --lateness 14 --changes --updates examples/graphs/messages.updates examples/graphs/messages.txt")...)
	want := table("1 1 1 build build|1 1 1 design build|2 2 1 sales sales|2 2 1 support sales|" +
		"6 4 -1 sales sales|6 4 1 sales build|6 4 -1 support sales|6 4 1 support build")
	if got != (outcome{out: want}) {
		t.Errorf("got %+v, want\n%s", got, want)
	}
}
