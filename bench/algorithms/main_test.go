//go:build full

package main

import (
	"regexp"
	"strings"
	"testing"
	"time"
)

func TestEveryAlgorithmGetsItsSamples(t *testing.T) {
	p := plan{model: "rmat", vertices: 256, edges: 300, workers: 2, samples: 3, budget: time.Hour}
	var out strings.Builder
	if err := p.print(t.Context(), &out, "", "updates"); err != nil {
		t.Fatal(err)
	}
	row := regexp.MustCompile("(?m)^\\| `\\w+` \\| \\S+s \\| \\S+s, \\S+s \\(3\\) \\| \\S+s, \\S+s \\(3\\) \\| \\w+ \\|$")
	if got := len(row.FindAllString(out.String(), -1)); got != len(algorithms) {
		t.Errorf("%d good rows in\n%s", got, out.String())
	}
}

func TestRounded(t *testing.T) {
	for d, want := range map[time.Duration]string{99: "99ns", 1250: "1.3µs", 123456789: "120ms", 2340 * time.Millisecond: "2.3s"} {
		if got := rounded(d); got != want {
			t.Errorf("%d: got %s, want %s", d, got, want)
		}
	}
}
