// Package layered lays out a directed graph with nested groups, so that its edges run down the page.
//
// It follows Sugiyama's method, in the form of Gansner, Koutsofios, North and Vo (1993): put the nodes in
// layers, order each layer so that few edges cross, and choose coordinates that keep edges straight.
// A group is laid out first, and then is one large node of the group around it. Edges enter a group through
// its top and leave through its bottom, so none passes through a node, or through a group that has neither of its ends.
//
// The same graph always has the same layout.
package layered

import (
	"image"
	"slices"
)

// A Graph may have cycles, parallel edges and empty groups.
type Graph struct {
	// Groups[0] is the whole graph, and must exist. Each other group comes after its parent.
	Groups []Group
	Nodes  []Node
	Edges  []Edge
}

// A Group is a box around nodes and other groups.
type Group struct {
	Parent int
	// Title is the size of the room to leave in its top left corner.
	Title image.Point
}

// A Node is a box of a given size.
type Node struct {
	Group int
	Size  image.Point
}

// An Edge joins two nodes.
type Edge struct {
	From, To int
	// Back asks for the edge to run up the page, as one that closes a loop should. Others do so only to break a cycle.
	Back bool
}

// A Layout has an entry for each group, node and edge of its graph. Groups[0] starts at the origin and holds the rest.
type Layout struct {
	Groups, Nodes []image.Rectangle
	// Edges has the points of each edge, from the border of From to that of To. There is nothing in the rectangle
	// between two successive points but other edges, so any curve within it will do. Edges from one node may share a stretch.
	Edges [][]image.Point
}

// Distances, in the units of the nodes' sizes.
const (
	margin    = 10 // between a group's side and its contents
	nodeGap   = 20 // between boxes in a layer
	edgeGap   = 12 // beside an edge
	leastDrop = 16 // between layers
	mostDrop  = 44 // between layers, where edges go far sideways
)

// Arrange lays g out.
func Arrange(g Graph) Layout {
	levels := newLevels(g)
	for _, l := range slices.Backward(levels) {
		l.assignLayers()
		l.order()
		l.place()
	}
	for _, l := range levels {
		l.translate()
	}
	layout := Layout{Nodes: make([]image.Rectangle, len(g.Nodes)), Edges: make([][]image.Point, len(g.Edges))}
	for _, l := range levels {
		layout.Groups = append(layout.Groups, l.box.bounds())
		for _, v := range l.members {
			if v.inner == nil {
				layout.Nodes[v.node] = v.bounds()
			}
		}
		for _, p := range l.paths {
			if p.from != nil && p.to != nil {
				layout.Edges[p.edge] = p.route()
			}
		}
	}
	for i, e := range g.Edges {
		if e.From == e.To {
			layout.Edges[i] = selfLoop(layout.Nodes[e.From])
		}
	}
	return layout
}

// selfLoop returns a route in the margin to the right of a node.
func selfLoop(node image.Rectangle) []image.Point {
	near, far := node.Max.X, node.Max.X+margin*3/4
	upper, lower := node.Min.Y+node.Dy()/4, node.Max.Y-node.Dy()/4
	return []image.Point{{near, lower}, {far, lower}, {far, upper}, {near, upper}}
}
