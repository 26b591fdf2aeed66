//go:build unix && full

package main

import (
	"strings"
	"testing"
	"time"
)

func TestMain(m *testing.M) {
	serveAsChild()
	m.Run()
}

func TestItReportsEachNumberOfWorkers(t *testing.T) {
	var out strings.Builder
	if err := compare(&out, "bfs-batch", 1, 0.001, ""); err != nil || strings.Count(out.String(), "times as long") != 2 {
		t.Errorf("got %q, %v", out.String(), err)
	}
}

func TestOnlyTurnsInTheTimedPartCount(t *testing.T) {
	seconds := func(from, to int64) span { return span{time.Unix(from, 0), time.Unix(to, 0)} }
	turns := []span{seconds(0, 5), seconds(8, 11), seconds(12, 14), seconds(16, 30), seconds(40, 50)}
	if got := seconds(10, 20).overlap(turns); got != 7*time.Second {
		t.Errorf("got %v, want 7s", got)
	}
}
