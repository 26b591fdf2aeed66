package dashboard

import (
	"fmt"
	"html"
	"image"
	"slices"
	"strings"
	"unicode"

	"github.com/gyre-dataflow/gyre/internal/layered"
)

// Sizes in an SVG drawing, in pixels.
const (
	fontSize       = 12
	operatorHeight = 32
	titleHeight    = 20
	textPadding    = 8
	arrowLength    = 6
	// The page writes an operator's number and frontier after its name, and its figures below.
	frontierWidth, figuresWidth = 120, 190
)

// svg returns the drawing as a document that stands alone. The page finds its parts by their classes and ids.
func (d drawing) svg() []byte {
	var g layered.Graph
	for _, scope := range d.Scopes {
		g.Groups = append(g.Groups, layered.Group{Parent: scope.Parent, Title: image.Pt(textWidth(clip(scope.Name))+textPadding, titleHeight)})
	}
	g.Groups[0].Title = image.Point{}
	var shown []int
	nodeOf := make([]int, len(d.Operators))
	for i, op := range d.Operators {
		if d.shows(i) {
			nodeOf[i], shown = len(shown), append(shown, i)
			g.Nodes = append(g.Nodes, layered.Node{Group: op.Scope, Size: image.Pt(d.width(i), operatorHeight)})
		}
	}
	edges := d.edges()
	for _, e := range edges {
		g.Edges = append(g.Edges, layered.Edge{From: nodeOf[e.From], To: nodeOf[e.To], Back: e.Back})
	}
	layout := layered.Arrange(g)

	size := layout.Groups[0].Size()
	out := fmt.Appendf(nil, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" font-family="Helvetica, Arial, sans-serif" font-size="%d">
<rect width="100%%" height="100%%" fill="white"/>
`, size.X, size.Y, fontSize)
	for scope := 1; scope < len(d.Scopes); scope++ {
		out = d.appendSVGScope(out, scope, layout.Groups[scope])
	}
	for i, e := range edges {
		out = appendSVGEdge(out, e, layout.Edges[i])
	}
	for i, op := range shown {
		out = d.appendSVGNode(out, op, layout.Nodes[i])
	}
	return append(out, "</svg>\n"...)
}

func (d drawing) width(op int) int {
	name, site := d.labels(op)
	if d.live {
		return max(textWidth(name)+frontierWidth, figuresWidth)
	}
	return max(textWidth(name), textWidth(site)) + 2*textPadding
}

// textWidth is an estimate that errs on the wide side, since the font is the viewer's choice.
func textWidth(text string) (width int) {
	for _, r := range text {
		switch {
		case r > unicode.MaxLatin1 || strings.ContainsRune("mwMW@%", r):
			width += fontSize
		case unicode.IsUpper(r):
			width += fontSize * 3 / 4
		default:
			width += fontSize * 3 / 5
		}
	}
	return width
}

func rectAttributes(r image.Rectangle) string {
	return fmt.Sprintf(`x="%d" y="%d" width="%d" height="%d"`, r.Min.X, r.Min.Y, r.Dx(), r.Dy())
}

func (d drawing) appendSVGScope(out []byte, scope int, box image.Rectangle) []byte {
	return fmt.Appendf(out, `<g class="cluster"><rect %s rx="8" fill="%s" stroke="%s"/><text x="%d" y="%d">%s</text></g>`+"\n",
		rectAttributes(box), d.shade(scope), scopeColour, box.Min.X+textPadding, box.Min.Y+fontSize+2, html.EscapeString(clip(d.Scopes[scope].Name)))
}

func (d drawing) appendSVGNode(out []byte, op int, box image.Rectangle) []byte {
	corners, ink := `rx="8"`, "black"
	if d.Operators[op].Arranged {
		corners = `stroke-width="2"`
	}
	if d.closesLoop[op] {
		ink = feedbackColour
	}
	name, site := d.labels(op)
	middle := (box.Min.X + box.Max.X) / 2
	out = fmt.Appendf(out, `<g id="n%d" class="node" text-anchor="middle"><rect %s %s fill="white" stroke="%s"/>`, op, rectAttributes(box), corners, d.outlineColour(op))
	out = fmt.Appendf(out, `<text x="%d" y="%d" fill="%s">%s</text>`, middle, box.Min.Y+fontSize+2, ink, html.EscapeString(name))
	return fmt.Appendf(out, `<text x="%d" y="%d" fill="%s">%s</text></g>`+"\n", middle, box.Max.Y-5, operatorColour, html.EscapeString(site))
}

// appendSVGEdge joins the points of a route with curves that leave and arrive vertically, and ends it with an arrowhead.
func appendSVGEdge(out []byte, e layered.Edge, route []image.Point) []byte {
	class, colour, dashes := "edge", edgeColour, ""
	if e.Back {
		class, colour, dashes = "edge feedback", feedbackColour, ` stroke-dasharray="5 3" stroke-width="1.6"`
	}
	tip, before := route[len(route)-1], route[len(route)-2]
	back := image.Pt(0, arrowLength)
	switch {
	case before.Y < tip.Y:
		back = image.Pt(0, -arrowLength)
	case before.Y == tip.Y: // Only an edge from an operator to itself arrives from the side.
		back = image.Pt(arrowLength, 0)
	}
	base, wing := tip.Add(back), image.Pt(back.Y, back.X).Div(2)

	out = fmt.Appendf(out, `<g id="e%d-%d" class="%s" stroke="%s"><path fill="none"%s d="M%d,%d`, e.From, e.To, class, colour, dashes, route[0].X, route[0].Y)
	route = append(slices.Clone(route[:len(route)-1]), base)
	for i, to := range route[1:] {
		from := route[i]
		if from.X == to.X {
			out = fmt.Appendf(out, "V%d", to.Y)
		} else {
			bend := (to.Y - from.Y) * 2 / 3
			out = fmt.Appendf(out, "C%d,%d %d,%d %[3]d,%[5]d", from.X, from.Y+bend, to.X, to.Y-bend, to.Y)
		}
	}
	left, right := base.Add(wing), base.Sub(wing)
	return fmt.Appendf(out, `"/><polygon fill="%s" points="%d,%d %d,%d %d,%d"/></g>`+"\n", colour, tip.X, tip.Y, left.X, left.Y, right.X, right.Y)
}
