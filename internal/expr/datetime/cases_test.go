package datetime

import (
	"os"
	"strconv"
	"strings"
	"testing"
)

const casesFile = "testdata/cases.txt"

// A testCase is an indented line of casesFile: arguments between bars, an arrow and the result.
// The last lines above it that are not indented give its operation and its session's zone.
type testCase struct {
	line            int
	zone, operation string
	args            []string
	want            string
}

func readCases(t *testing.T) (lines []string, cases []testCase) {
	t.Helper()
	text, err := os.ReadFile(casesFile)
	if err != nil {
		t.Fatal(err)
	}
	lines = strings.Split(string(text), "\n")
	var c testCase
	for i, line := range lines {
		switch zone, isZone := strings.CutPrefix(line, "zone "); {
		case line == "" || line[0] == '#':
		case isZone:
			c.zone = zone
		case line[0] == '\t':
			args, want, _ := strings.Cut(line[1:], " => ")
			if unquoted, err := strconv.Unquote(want); err == nil {
				want = unquoted
			}
			c.line, c.args, c.want = i+1, strings.Split(args, " | "), want
			cases = append(cases, c)
		case operations[line] == nil:
			t.Fatalf("%s:%d: unknown operation", casesFile, i+1)
		default:
			c.operation = line
		}
	}
	return lines, cases
}

func sessionIn(tb testing.TB, zone string) Session {
	tb.Helper()
	z, err := LoadZone(zone)
	if err != nil {
		tb.Fatal(err)
	}
	return Session{Zone: z}
}

func TestCases(t *testing.T) {
	_, cases := readCases(t)
	covered := map[string]bool{}
	for _, c := range cases {
		covered[c.operation] = true
		if got := evaluate(sessionIn(t, c.zone), c.operation, c.args); got != c.want {
			t.Errorf("%s:%d: %s of %q is %q, want %q", casesFile, c.line, c.operation, c.args, got, c.want)
		}
	}
	for operation := range operations {
		if !covered[operation] {
			t.Errorf("%s has no case of %s", casesFile, operation)
		}
	}
}
