package main

import (
	"os"
	"strings"
	"syscall"
	"testing"
)

func TestOutputFile(t *testing.T) {
	for _, c := range []struct {
		name, args string
		status     int
		want       string
	}{
		{"an answer replaces it", "wcc g", exitDone, table("1 1")},
		{"a failed run leaves it", "wcc --updates bad g", exitFailed, "an earlier answer"},
		{"changes are written in place", "wcc --changes --updates bad g", exitFailed, table("0 1 1 1")},
	} {
		t.Run(c.name, func(t *testing.T) {
			files := map[string]string{"g": "1 1\n", "bad": "1 + 2 2\noops\n", "out": "an earlier answer"}
			inDirectoryWith(t, files)
			if got := gyre(t, "", strings.Fields(c.args+" -o out")...); got.status != c.status || got.out != "" {
				t.Errorf("got %+v", got)
			}
			if got, err := os.ReadFile("out"); string(got) != c.want {
				t.Errorf("the file has %q, %v; want %q", got, err, c.want)
			}
			requireFileCount(t, len(files))
		})
	}
}

func requireFileCount(t *testing.T, want int) {
	t.Helper()
	if entries, err := os.ReadDir("."); len(entries) != want {
		t.Errorf("the directory has %v, %v; want %d files", entries, err, want)
	}
}

// brokenPipe is one whose reader has left.
type brokenPipe struct{}

func (brokenPipe) Write([]byte) (int, error) { return 0, syscall.EPIPE }

func TestOnlyTheReaderOfTheResultsMayLeaveEarly(t *testing.T) {
	inDirectoryWith(t, map[string]string{"g": "1 2\n", "u": "5\n1 + a a\n"})
	for args, want := range map[string]outcome{
		"wcc -q g":           {},
		"wcc -q --changes g": {},
		"generate grid":      {},

		"wcc -q --updates u --too-late - -o out g": {status: exitFailed, err: "gyre: standard output: broken pipe\n"},
	} {
		var err strings.Builder
		if status := run(t.Context(), strings.Fields(args), console{out: brokenPipe{}, err: &err}); (outcome{status: status, err: err.String()}) != want {
			t.Errorf("%s: status %d, %s", args, status, &err)
		}
	}
}
