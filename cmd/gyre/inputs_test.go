package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Each file of testdata/inputs has the shape of a public one.
func TestFilesAreReadRightlyOrRefusedWithTheFlagsThatSettleThem(t *testing.T) {
	const one, two = "2 vertices, 1 edge;", "3 vertices, 2 edges;"
	aside := filepath.Join(t.TempDir(), "aside")
	t.Chdir("testdata/inputs")
	untried := map[string]bool{}
	files, err := os.ReadDir(".")
	must(t, err)
	for _, file := range files {
		untried[file.Name()] = true
	}
	// A file with flags is refused without them if it has a refusal, and is otherwise read in the same way.
	for _, c := range []struct{ args, flags, refusal, summary string }{
		{"wcc unfamiliar-header.csv", "--header", "--header", two},
		{"bfs --source alder destination-first.csv", "--src srcUser --dst dstUser", "", "3 reached"},
		{"bfs --header --source Aland flights.csv", "--src ORIGIN_TOWN_NAME --dst DEST_TOWN_NAME", "", "3 reached"},
		{"wcc --header id-first.csv", "--src ~from --dst ~to", "", two},
		{"sssp --header --source 1 stops.csv", "--src stop1 --dst stop2 --weight time", "--weight", "greatest distance 5"},
		{"wcc contacts.txt", "--columns time,src,dst", "time,src,dst", two},
		{"wcc routes.dat", "--columns _,_,src,_,dst", "_,_,src,_,dst", "3 vertices, 3 edges;"},
		{"wcc numbered-columns.csv", "--header --columns _,src,dst", "--header --columns _,src,dst", two},
		{"wcc index-column.csv", "", "", two},
		{"wcc hashtags.csv", "", "", two},
		{"wcc --window 7d milliseconds.csv", "--time-unit ms", "--time-unit ms", "4 vertices, 3 edges;"},
		{"wcc --window 7d basic-dates.csv", "--time-format %Y%m%d", "--time-format %Y%m%d", one},
		{"wcc --window 7d spelled-dates.csv", "", "", one},
		{"wcc month-first.csv", "", "", two},
		{"wcc pipes.csv", "--separator |", "", two},
		{"wcc matrix.csv", "--header", "", two},
		{"bfs --source 1 size-in-comment.mtx", "", "", "3 reached"},
		{"wcc one-edge.gml", "--format gml", "", one},
		{"wcc one-edge.graphml", "--format graphml", "", one},
		{"wcc one-edge.json", "--format json", "", one},
		{"wcc one-edge.jsonl", "--format jsonl", "", one},
		{"wcc one-edge.net", "--format pajek", "", one},
		{"wcc one-edge.parquet", "--format parquet", "", one},
		{"wcc bipartite.txt", "", "", one},
		{"wcc no-recipient.tsv", "--skip-bad-rows " + aside, "--skip-bad-rows", two},
		{"sssp --source b empty-weight.csv", "--skip-bad-rows " + aside, "empty-weight.csv:2: the weight is missing", one},
		{"wcc base.txt --updates reordered.updates", "", "", one},
		{"wcc base.txt --lateness 7d --updates wrong-year.updates", "--skip-bad-rows " + aside, `wrong-year.updates:2: the time "2204-03-02" is later`, "6 vertices, 4 edges;"},
		{"wcc base.txt --lateness 99999d --updates wrong-year.updates", "--not-after 2205-01-01", "--not-after", "6 vertices, 5 edges;"},
	} {
		args := strings.Fields(c.args)
		for _, arg := range args {
			delete(untried, arg)
		}
		got, summary := summarised(t, "", args...)
		if c.refusal == "" && (got.err != "" || !strings.Contains(summary, c.summary)) || c.refusal != "" && (got.status != exitFailed || !strings.Contains(got.err, c.refusal)) {
			t.Errorf("gyre %s: got %+v, %q", c.args, got, summary)
		}
		if got, summary = summarised(t, "", append(args, strings.Fields(c.flags)...)...); got.status != exitDone || !strings.Contains(summary, c.summary) {
			t.Errorf("gyre %s %s: got %+v, %q; want %q", c.args, c.flags, got, summary, c.summary)
		}
	}
	if len(untried) > 0 {
		t.Errorf("no case has %v", untried)
	}
}

func TestARefusalShowsTheFirstRows(t *testing.T) {
	const want = "; pass --header if it is a header, or --no-header if it is an edge\n  1 | giver | taker\n  2 | alder | birch\n"
	if got := gyre(t, "giver,taker\nalder,birch\n", "wcc", "-"); got.status != exitFailed || !strings.HasSuffix(got.err, want) {
		t.Errorf("got %+v", got)
	}
}

func TestFlagsOfReadingThatMakeNoSense(t *testing.T) {
	for flags, want := range map[string]string{
		"--separator ::":              "want one ASCII character",
		"--src a --no-header":         "contradict --no-header",
		"--src a --columns src,dst":   "either with --columns or by their titles",
		"--not-after soon":            "want a date",
		"--time-unit fortnight":       "want one of",
		"--time-format= --window 100": "it is empty",
	} {
		if got := gyre(t, "", strings.Fields("wcc - "+flags)...); got.status != exitUsage || !strings.Contains(got.err, want) {
			t.Errorf("%s: got %+v, want %q", flags, got, want)
		}
	}
}
