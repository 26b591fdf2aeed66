package dashboard

import (
	"fmt"
	"strings"
)

// dot returns the drawing in Graphviz's language.
func (d drawing) dot() []byte {
	out := fmt.Appendf(nil, `digraph dataflow {
graph [fontname="Helvetica", fontsize=13, labeljust=l, nodesep=0.25, ranksep=0.2, newrank=true, pad=0.15]
node [fontname="Helvetica", fontsize=12, shape=box, style="rounded,filled", fillcolor=white, margin="0.08,0.04", height=0.25]
edge [color=%q, arrowsize=0.6]
`, edgeColour)
	out = d.appendDOTScope(out, 0)
	for _, e := range d.edges() {
		if e.Back { // It is written backwards, so that the loop still runs down the page.
			out = fmt.Appendf(out, "n%d -> n%d [id=\"e%[2]d-%[1]d\", class=feedback, dir=back, style=dashed, color=%[3]q, penwidth=1.6]\n", e.To, e.From, feedbackColour)
		} else {
			out = fmt.Appendf(out, "n%d -> n%d [id=\"e%[1]d-%[2]d\"]\n", e.From, e.To)
		}
	}
	return append(out, "}\n"...)
}

func (d drawing) appendDOTScope(out []byte, scope int) []byte {
	for i, op := range d.Operators {
		if op.Scope == scope && d.shows(i) {
			out = d.appendDOTNode(out, i)
		}
	}
	for i, inner := range d.Scopes {
		if i > 0 && inner.Parent == scope {
			out = fmt.Appendf(out, "subgraph cluster%d {\nlabel=\"%s\"; style=\"rounded,filled\"; color=%q; fillcolor=%q\n", i, escapeDOT(clip(inner.Name)), scopeColour, d.shade(i))
			out = append(d.appendDOTScope(out, i), "}\n"...)
		}
	}
	return out
}

func (d drawing) appendDOTNode(out []byte, op int) []byte {
	name, site := d.labels(op)
	label, style := escapeDOT(name), ""
	if site != "" {
		label += `\n` + escapeDOT(site)
	}
	if d.Operators[op].Arranged {
		style = `, style="filled,bold"`
	}
	return fmt.Appendf(out, "n%d [id=\"n%[1]d\", label=\"%s\", color=%q%s]\n", op, label, d.outlineColour(op), style)
}

// escapeDOT keeps a name as text in a quoted label, where Graphviz would read backslashes and entities.
func escapeDOT(name string) string {
	return strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;").Replace(name)
}
