//go:build unix

package main

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"
)

// serving starts a command that names a URL, and returns that and a function that interrupts it.
func serving(t *testing.T, args string) (url string, interrupt func() (status int)) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	messages, errWriter := io.Pipe()
	silent, typing := io.Pipe()
	go func() { _, _ = io.WriteString(typing, "5\n1\n2\n6\n") }() // It fails if the command does not read.
	ended := make(chan int, 1)
	go func() {
		ended <- run(ctx, strings.Fields(args), console{in: silent, out: io.Discard, err: errWriter})
		_ = errWriter.Close()
	}()
	line, _ := bufio.NewReader(messages).ReadString('\n')
	if url = regexp.MustCompile(`http://127.0.0.1:\d+/`).FindString(line); url == "" {
		t.Fatalf("it says %q", line)
	}
	return url, func() int {
		defer typing.Close() //nolint:errcheck // It never fails.
		cancel()
		_, _ = io.Copy(io.Discard, messages)
		return <-ended
	}
}

func awaitPage(t *testing.T, url, want string) {
	t.Helper()
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(20 * time.Millisecond) {
		response, err := client.Get(url)
		must(t, err)
		text, _ := io.ReadAll(response.Body)
		if must(t, response.Body.Close()); strings.Contains(string(text), want) {
			return
		} else if time.Now().After(deadline) {
			t.Fatalf("%s has no %s in %s", url, want, text)
		}
	}
}

func TestTheDashboardIsServedWhileTheJobRuns(t *testing.T) {
	inDirectoryWith(t, map[string]string{"g": "a b\n"})
	url, interrupt := serving(t, "scc --dashboard :0 -w 3 --changes --updates - --too-late late g")
	awaitPage(t, url+"metrics", "gyre_workers 3")
	awaitPage(t, url+"state", `"Refused":2`)
	if status := interrupt(); status != exitFailed {
		t.Errorf("its status is %d", status)
	}
}

func TestARunOfTwoProcessesIsRecordedDrawnAndReplayed(t *testing.T) {
	inDirectoryWith(t, map[string]string{"g": "a b\n"})
	if got := spawn(t, ".", "wcc -n 2 -w 1 --record events --graph g.dot g").wait(); got != (outcome{out: table("a a|b a")}) || !strings.Contains(textOf("g.dot"), "class=feedback") {
		t.Fatalf("got %+v, and %s", got, textOf("g.dot"))
	}
	url, interrupt := serving(t, "replay events")
	awaitPage(t, url+"state?step=1", `"Workers":2,"Processes":2`)
	awaitPage(t, url+"state?step=999999", `"Ended":true`)
	if status := interrupt(); status != exitDone {
		t.Errorf("its status is %d", status)
	}
	requireFailure(t, gyre(t, "", "replay", "g"), "g: it is not a recording")
}

func TestBadUseOfWatching(t *testing.T) {
	inDirectoryWith(t, map[string]string{"g": "a b\n"})
	for args, want := range map[string]string{
		"wcc g --dashboard localhost":  "a port, or host:port",
		"wcc g --graph g":              "--graph would overwrite the input g",
		"wcc g --record x --graph x":   "--graph and --record need different files",
		"wcc g --record x --output x":  "--record and the results need different files",
		"wcc g --record - --output ok": "--record needs a file",
		"replay":                       "want one FILE",
	} {
		if got := gyre(t, "", strings.Fields(args)...); got.status != exitUsage || !strings.Contains(got.err, want) {
			t.Errorf("%s: got %+v", args, got)
		}
	}
}
