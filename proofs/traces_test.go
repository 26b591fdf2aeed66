package proofs_test

import (
	"errors"
	"flag"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gyre-dataflow/gyre/timely"
	"github.com/gyre-dataflow/gyre/timely/timelytest"
)

var checker = flag.String("checker", "", "the program extracted from Checker.v, which make builds")

func recordTrace(t *testing.T, config timelytest.Config, program func(*timely.Worker) error) []string {
	t.Helper()
	if *checker == "" {
		t.Skip(`needs Coq: run "make proofs"`)
	}
	var text strings.Builder
	config.Trace = &text
	if err := timelytest.Run(t.Context(), config, program); err != nil {
		t.Fatal(err)
	}
	return strings.Split(text.String(), "\n")
}

// replay returns what the checker says, and the index of the line that it rejects, or -1.
func replay(t *testing.T, trace []string) (says string, rejected int) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), *checker)
	cmd.Stdin = strings.NewReader(strings.Join(trace, "\n"))
	output, err := cmd.CombinedOutput()
	says = strings.TrimSpace(string(output))
	if err == nil {
		return says, -1
	}
	if _, unread := fmt.Sscanf(says, "line %d:", &rejected); unread != nil {
		t.Fatalf("the checker failed: %v\n%s", errors.Join(err, unread), says)
	}
	return says, rejected - 1
}

func TestTheEnginesTracesAreRunsOfTheModel(t *testing.T) {
	for name, program := range map[string]func(*timely.Worker) error{"countdown": countdown, "BFS": bfs, "SCC": scc} {
		for seed, config := range []timelytest.Config{{Peers: 2}, {Peers: 3}, {Peers: 4, Processes: 2}} {
			config.Seed = uint64(seed)
			t.Run(fmt.Sprintf("%s on %d workers", name, config.Peers), func(t *testing.T) {
				trace := recordTrace(t, config, program)
				says, rejected := replay(t, trace)
				if rejected >= 0 {
					t.Fatalf("%s\n%s", says, trace[rejected])
				}
				t.Log(says)
			})
		}
	}
}

// A corruption rewrites the first match of a pattern, or the last.
type corruption struct {
	name, pattern, replacement string
	last                       bool
	// complaint is a pattern for what the checker must say. Unless the corruption only shows
	// later, the checker must also name the line that it leaves last.
	complaint  string
	showsLater bool
}

var corruptions = []corruption{
	{name: "a frontier that is ahead", pattern: `(\d frontier \d+) .+`, replacement: "$1 (99)", complaint: "the model's frontier"},
	{name: "a frontier that lacks an element", pattern: `(\d frontier \d+) \S+`, replacement: "$1", complaint: "the model's frontier"},
	{name: "a frontier that is behind", pattern: `(\d frontier \d+)$`, last: true, replacement: "$1 (0)", complaint: "the model's frontier"},
	{name: "a batch in pieces", pattern: `(\d publish) \d+ \S+ \S+ (.+)`, replacement: "$1 $2", complaint: "net change"},
	{name: "a batch published twice", pattern: `\d publish .+`, replacement: "$0\n$0", complaint: "net change"},
	{name: "a batch applied twice", pattern: `\d apply \d`, replacement: "$0\n$0", complaint: "no batch|frontier", showsLater: true},
	{name: "a lost batch", pattern: `\d apply \d`, complaint: "frontier", showsLater: true},
	{name: "a drop before its gain", pattern: `(\d hold 0 \(2\))\n(\d drop 0 \(1\))`, replacement: "$2\n$1", complaint: "holds nothing"},
	{name: "a capability dropped twice", pattern: `\d drop .+`, last: true, replacement: "$0\n$0", complaint: "does not hold"},
	{name: "a message into the past", pattern: `(\d send \d+) \S+`, last: true, replacement: "$1 (0)", complaint: "holds nothing"},
	{name: "a message read twice", pattern: `\d take .+`, last: true, replacement: "$0\n$0", complaint: "no such message"},
	{name: "a message never sent", pattern: `\d send .+`, complaint: "no such message|net change", showsLater: true},
	{name: "a worker too many", pattern: `\d (drop .+)`, replacement: "7 $1", complaint: "does not hold"},
	{name: "a misspelt line", pattern: `(\d) take`, replacement: "$1 steal", complaint: "is not a step"},
}

func TestCorruptedTracesAreRejected(t *testing.T) {
	text := strings.Join(recordTrace(t, timelytest.Config{Peers: 3, Seed: 1}, bfs), "\n")
	for _, c := range corruptions {
		t.Run(c.name, func(t *testing.T) {
			trace, fault := c.apply(t, text)
			says, rejected := replay(t, trace)
			if rejected < fault || rejected > fault && !c.showsLater || !regexp.MustCompile(c.complaint).MatchString(says) {
				t.Fatalf("line %d is corrupt, and the checker says: %s", fault+1, says)
			}
		})
	}
}

// apply returns the corrupt trace, and the index of the last line that it wrote.
func (c corruption) apply(t *testing.T, text string) (trace []string, fault int) {
	t.Helper()
	pattern := regexp.MustCompile("(?m)^" + c.pattern)
	matches := pattern.FindAllStringSubmatchIndex(text, -1)
	if matches == nil {
		t.Fatalf("nothing in the trace matches %s", pattern)
	}
	if c.last {
		slices.Reverse(matches)
	}
	match := matches[0]
	head := text[:match[0]] + string(pattern.ExpandString(nil, c.replacement, text, match))
	return strings.Split(head+text[match[1]:], "\n"), strings.Count(head, "\n")
}

func TestTracesOnBadGraphsAreRejected(t *testing.T) {
	text := strings.Join(recordTrace(t, timelytest.Config{}, countdown), "\n")
	for name, change := range map[string]*strings.Replacer{
		"feedback that does not advance": strings.NewReplacer("add (0,1)", "add (0)"),
		"a leave that forgets the epoch": strings.NewReplacer("keep 1", "keep 0"),
	} {
		if says, _ := replay(t, strings.Split(change.Replace(text), "\n")); !strings.HasPrefix(says, "line 1: the graph") {
			t.Errorf("%s: the checker says: %s", name, says)
		}
	}
}
