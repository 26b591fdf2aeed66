package main

import (
	"strings"
	"testing"
)

func TestItReportsEachNumberOfWorkers(t *testing.T) {
	var out strings.Builder
	if err := compare(&out, "bfs-batch", 1, 0.001, ""); err != nil || strings.Count(out.String(), "times as long") != 2 {
		t.Errorf("got %q, %v", out.String(), err)
	}
}
