package dashboard

import (
	"fmt"
	"path"
	"slices"
	"strings"
)

// mostDetailed is the most operators that are all drawn unless the page asks.
const mostDetailed = 30

// roomForFrontier is how many full stops are as wide as a number and a time.
const roomForFrontier = 36

// A drawing is a way to draw a dataflow.
type drawing struct {
	*shape
	// compact leaves the plumbing out. Live leaves room for figures, and otherwise a node has its site.
	compact, live bool
	strings.Builder
}

func (s *shape) dot(compact, live bool) string {
	d := &drawing{shape: s, compact: compact, live: live}
	d.WriteString(`digraph dataflow {
graph [fontname="Helvetica", fontsize=13, labeljust=l, nodesep=0.25, ranksep=0.2, newrank=true, pad=0.15]
node [fontname="Helvetica", fontsize=12, shape=box, style="rounded,filled", fillcolor=white, color="#55606e", margin="0.08,0.04", height=0.25]
edge [color="#8a94a0", arrowsize=0.6]
`)
	d.scope(0, 0)
	for from := range s.Operators {
		for _, to := range d.successors(from) {
			if s.closesLoop[to] && from >= to { // It is drawn backwards, so that the loop still runs down the page.
				fmt.Fprintf(&d.Builder, "n%d -> n%d [id=\"e%[2]d-%[1]d\", class=feedback, dir=back, style=dashed, color=\"#c2410c\", penwidth=1.6]\n", to, from)
			} else {
				fmt.Fprintf(&d.Builder, "n%d -> n%d [id=\"e%[1]d-%[2]d\"]\n", from, to)
			}
		}
	}
	return d.String() + "}\n"
}

func (d *drawing) shows(op int) bool { return !d.compact || !d.isPlumbing(op) }

func (d *drawing) scope(scope, depth int) {
	for i, op := range d.Operators {
		if op.Scope == scope && d.shows(i) {
			d.node(i)
		}
	}
	for i, inner := range d.Scopes {
		if i > 0 && inner.Parent == scope {
			shade := [...]string{"#f1f5fa", "#e2eaf5", "#d3dff0"}[depth%3]
			fmt.Fprintf(&d.Builder, "subgraph cluster%d {\nlabel=\"%s\"; style=\"rounded,filled\"; color=\"#9db2cf\"; fillcolor=%q\n", i, escape(inner.Name), shade)
			d.scope(i, depth+1)
			d.WriteString("}\n")
		}
	}
}

func (d *drawing) node(i int) {
	op := d.Operators[i]
	label, look := escape(op.Name), ""
	switch {
	case d.closesLoop[i]:
		look = `, color="#c2410c", fontcolor="#c2410c"`
	case op.Arranged:
		look = `, style="filled,bold"`
	case op.Fused:
		look = `, color="#b6bec8"`
	}
	if d.live {
		label, look = label+strings.Repeat(".", roomForFrontier)+`\n-`, look+", width=2.6"
	} else if op.Site != "" {
		label += `\n` + escape(path.Base(op.Site))
	}
	fmt.Fprintf(&d.Builder, "n%d [id=\"n%[1]d\", label=\"%s\"%s]\n", i, label, look)
}

// successors returns the operators that are drawn, and read one that is, perhaps through some that are not.
func (d *drawing) successors(from int) (shown []int) {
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

// escape keeps a name as text in a quoted label, where Graphviz would read backslashes and entities. It also cuts a long one.
func escape(name string) string {
	const longest = 48
	if runes := []rune(name); len(runes) > longest {
		name = string(runes[:longest]) + "…"
	}
	return strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;").Replace(name)
}
