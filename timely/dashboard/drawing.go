package dashboard

import (
	"path"
	"slices"

	"github.com/gyre-dataflow/gyre/internal/layered"
)

// mostDetailed is the most operators that are all drawn unless the page asks.
const mostDetailed = 30

// A drawing is a choice of what to show of a dataflow.
type drawing struct {
	*shape
	// compact leaves the plumbing out.
	compact bool
	// live leaves room for the page's figures. Otherwise an operator is shown with its site.
	live bool
}

// The colours of a drawing.
const (
	edgeColour     = "#8a94a0"
	feedbackColour = "#c2410c"
	scopeColour    = "#9db2cf"
	operatorColour = "#55606e"
	fusedColour    = "#b6bec8"
)

func (d drawing) shows(op int) bool { return !d.compact || !d.isPlumbing(op) }

// edges returns those between the operators that are shown, by the operators' numbers.
func (d drawing) edges() (all []layered.Edge) {
	for from := range d.Operators {
		for _, to := range d.successors(from) {
			all = append(all, layered.Edge{From: from, To: to, Back: d.closesLoop[to] && from >= to})
		}
	}
	return all
}

// successors returns the operators that are drawn, and read one that is, perhaps through some that are not.
func (d drawing) successors(from int) (shown []int) {
	if !d.shows(from) {
		return nil
	}
	for queue, seen := slices.Clone(d.readers[from]), map[int]bool{}; len(queue) > 0; queue = queue[1:] {
		switch next := queue[0]; {
		case seen[next]:
		case d.shows(next):
			shown = append(shown, next)
		default:
			queue = append(queue, d.readers[next]...)
		}
		seen[queue[0]] = true
	}
	return shown
}

func (d drawing) outlineColour(op int) string {
	switch {
	case d.closesLoop[op]:
		return feedbackColour
	case d.Operators[op].Fused && !d.Operators[op].Arranged:
		return fusedColour
	}
	return operatorColour
}

// shade returns the background of a scope, which differs from that of the scope around it.
func (d drawing) shade(scope int) string {
	return [...]string{"#d3dff0", "#f1f5fa", "#e2eaf5"}[len(d.pathOf(scope))%3]
}

// labels returns the two lines of text of an operator.
func (d drawing) labels(op int) (name, site string) {
	if full := d.Operators[op].Site; full != "" && !d.live {
		site = clip(path.Base(full))
	}
	return clip(d.Operators[op].Name), site
}

func clip(text string) string {
	const longest = 48
	if runes := []rune(text); len(runes) > longest {
		return string(runes[:longest]) + "…"
	}
	return text
}
