package main

import (
	"context"
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// liveRun is a command whose standard input and output are unbuffered pipes.
type liveRun struct {
	in        *io.PipeWriter
	out       *io.PipeReader
	interrupt context.CancelFunc
	done      chan outcome
}

func startLive(t *testing.T, args string) *liveRun {
	t.Helper()
	ctx, interrupt := context.WithCancel(t.Context())
	inReader, inWriter := io.Pipe()
	outReader, outWriter := io.Pipe()
	r := &liveRun{in: inWriter, out: outReader, interrupt: interrupt, done: make(chan outcome, 1)}
	go func() {
		var err strings.Builder
		status := run(ctx, strings.Fields(args+" --quiet"), console{in: inReader, out: outWriter, err: &err})
		_ = outWriter.Close()
		r.done <- outcome{status: status, err: err.String()}
	}()
	return r
}

func (r *liveRun) requireEnd(t *testing.T, want outcome) {
	t.Helper()
	if got := <-r.done; got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func send(t *testing.T, in io.Writer, text string) {
	t.Helper()
	if _, err := io.WriteString(in, text); err != nil {
		t.Fatal(err)
	}
}

// expect waits for rows. If they are being held back, the test times out.
func expect(t *testing.T, out io.Reader, rows string) {
	t.Helper()
	got := make([]byte, len(table(rows)))
	if _, err := io.ReadFull(out, got); err != nil || string(got) != table(rows) {
		t.Fatalf("got %q, %v; want %q", got, err, table(rows))
	}
}

func TestCompleteTimesArePrintedWhileThePipeIsSilent(t *testing.T) {
	inDirectoryWith(t, map[string]string{"g": "a b\n"})
	for _, workers := range workerCounts {
		r := startLive(t, "bfs --source a --changes --updates - g -w "+workers)
		send(t, r.in, "0 + b c\n")
		send(t, r.in, "1 - b c\n")
		expect(t, r.out, "0 1 a 0|0 1 b 1|0 1 c 2")
		send(t, r.in, "1 + a c\n2\r")
		expect(t, r.out, "1 -1 c 2|1 1 c 1")
		send(t, r.in, "\n2 - a b\n7\n# a comment, and half a line\n7 - a")
		expect(t, r.out, "2 -1 b 1")
		send(t, r.in, " c")
		_ = r.in.Close()
		expect(t, r.out, "7 -1 c 1")
		r.requireEnd(t, outcome{})
	}
}

var interrupted = outcome{status: exitFailed, err: "gyre: interrupted\n"}

func TestInterruptWhileReading(t *testing.T) {
	inDirectoryWith(t, map[string]string{"g": "1 2\n"})
	for args, text := range map[string]string{"wcc -": "# no row yet\n", "wcc -o out -": "1 2\n", "wcc -o out --updates - g": "1 + 2 3\n"} {
		r := startLive(t, args)
		send(t, r.in, text)
		send(t, r.in, "\n") // Once this is taken, the text has been dealt with.
		r.interrupt()
		r.requireEnd(t, interrupted)
		requireFileCount(t, 1)
	}
}

func TestInterruptWhileWriting(t *testing.T) {
	inDirectoryWith(t, map[string]string{"g": "1 2\n"})
	r := startLive(t, "wcc g")
	expect(t, r.out, "1 1") // The second row is never taken.
	r.interrupt()
	r.requireEnd(t, interrupted)
}

func TestRowsThatAreSetAsideAreReportedWhileAStreamRunsAndWhenItIsStopped(t *testing.T) {
	inDirectoryWith(t, map[string]string{"g": ""})
	synctest.Test(t, func(t *testing.T) {
		r := startLive(t, "wcc --updates - --too-late late g")
		send(t, r.in, "5\n1 + a a\n")
		time.Sleep(2 * time.Second)
		send(t, r.in, "2 + a a\n")
		time.Sleep(2 * time.Second)
		r.interrupt()
		r.requireEnd(t, outcome{status: exitFailed, err: "gyre: warning: 1 update was too late, and written to late\n" +
			"gyre: warning: 2 updates were too late, and written to late\n" + interrupted.err})
	})
}
