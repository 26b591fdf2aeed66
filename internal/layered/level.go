package layered

import (
	"image"
	"slices"
)

// A level is the layout of one group, in which each group within it is a single vertex.
type level struct {
	box     *vertex // the group itself, as a member of its parent's level
	title   image.Point
	members []*vertex // its nodes and groups
	paths   []*path

	// layers holds the members and the waypoints. The first and the last layer have only
	// waypoints, at which edges cross the group's border.
	layers [][]*vertex
}

// A vertex is a node, a group, or a waypoint, which keeps room for edges that pass through a layer.
type vertex struct {
	level      *level // where it is a member; nil for a waypoint and for the whole graph
	inner      *level // nil unless it is a group
	node       int    // its index, if it is a node
	isWaypoint bool

	up, down     []*link
	layer, index int // index is within the layer
	// at is its top left corner, relative to its level until that is translated.
	at, size image.Point
	// floor is how far below at its layer ends.
	floor int
}

func (v *vertex) bounds() image.Rectangle { return image.Rectangle{v.at, v.at.Add(v.size)} }

// A link joins vertices of adjacent layers.
type link struct{ upper, lower end }

// An end is a place on the top or the bottom of a vertex.
type end struct {
	*vertex
	offset int // from the vertex's left side
}

func (e end) x() int { return e.at.X + e.offset }

// A path is the part of an edge that lies in one level. It always runs down the page.
type path struct {
	edge     int
	reversed bool // the edge runs against it
	// trunk is the same for edges that may share waypoints.
	trunk int
	// from and to are members, or nil where the path crosses the group's border.
	from, to *vertex
	// before and after continue the path within from and to, where those are groups.
	before, after *path
	links         []*link
}

// newLevels returns a level for each group, with its members and its paths.
func newLevels(g Graph) []*level {
	levels := make([]*level, len(g.Groups))
	for i, group := range g.Groups {
		levels[i] = &level{title: group.Title}
		levels[i].box = &vertex{inner: levels[i]}
		if i > 0 {
			levels[group.Parent].add(levels[i].box)
		}
	}
	nodes := make([]*vertex, len(g.Nodes))
	for i, node := range g.Nodes {
		nodes[i] = &vertex{node: i, size: node.Size}
		levels[node.Group].add(nodes[i])
	}
	for i, e := range g.Edges {
		if e.From != e.To {
			from, to := siblingsAround(nodes[e.From], nodes[e.To])
			p := &path{edge: i, trunk: e.From, from: from, to: to}
			if e.Back {
				p.reverse()
			}
			from.level.paths = append(from.level.paths, p)
		}
	}
	for _, l := range levels {
		l.breakCycles()
		for _, p := range l.paths {
			p.extendInwards(nodes[g.Edges[p.edge].From], nodes[g.Edges[p.edge].To])
		}
	}
	return levels
}

func (l *level) add(v *vertex) {
	v.level, v.index = l, len(l.members)
	l.members = append(l.members, v)
}

// memberAround returns the member of l that is v or holds it, or nil.
func (l *level) memberAround(v *vertex) *vertex {
	for ; v.level != nil; v = v.level.box {
		if v.level == l {
			return v
		}
	}
	return nil
}

// siblingsAround returns the members that hold a and b, in the innermost level that has both.
func siblingsAround(a, b *vertex) (aroundA, aroundB *vertex) {
	for a.level.memberAround(b) == nil {
		a = a.level.box
	}
	return a, a.level.memberAround(b)
}

// reverse also takes the path off its trunk, where nobody could tell its direction.
func (p *path) reverse() {
	p.from, p.to, p.reversed, p.trunk = p.to, p.from, !p.reversed, -1-p.edge
}

// breakCycles reverses the paths that a depth-first search finds to lead back to a member that it is still within.
func (l *level) breakCycles() {
	leaving := make([][]*path, len(l.members))
	for _, p := range l.paths {
		if p.from != nil && p.to != nil {
			leaving[p.from.index] = append(leaving[p.from.index], p)
		}
	}
	entered, left := make([]bool, len(l.members)), make([]bool, len(l.members))
	var visit func(int)
	visit = func(member int) {
		if entered[member] {
			return
		}
		entered[member] = true
		for _, p := range leaving[member] {
			if next := p.to.index; entered[next] && !left[next] {
				p.reverse()
			} else {
				visit(next)
			}
		}
		left[member] = true
	}
	for member := range l.members {
		visit(member)
	}
}

// extendInwards continues p within the groups at its ends, towards the nodes that its edge joins.
func (p *path) extendInwards(source, target *vertex) {
	if p.reversed {
		source, target = target, source
	}
	if p.from != nil && p.from.inner != nil {
		l := p.from.inner
		p.before = &path{edge: p.edge, reversed: p.reversed, trunk: p.trunk, from: l.memberAround(source)}
		l.paths = append(l.paths, p.before)
	}
	if p.to != nil && p.to.inner != nil {
		l := p.to.inner
		p.after = &path{edge: p.edge, reversed: p.reversed, trunk: p.trunk, to: l.memberAround(target)}
		l.paths = append(l.paths, p.after)
	}
}

// route returns the points of the edge whose outermost path is p.
func (p *path) route() []image.Point {
	points := slices.Compact(p.appendPoints(nil))
	if p.reversed {
		slices.Reverse(points)
	}
	return points
}

func (p *path) appendPoints(points []image.Point) []image.Point {
	if p == nil {
		return points
	}
	points = p.before.appendPoints(points)
	for _, k := range p.links {
		points = append(points,
			image.Pt(k.upper.x(), k.upper.bounds().Max.Y),
			image.Pt(k.upper.x(), k.upper.at.Y+k.upper.floor),
			image.Pt(k.lower.x(), k.lower.at.Y))
	}
	return p.after.appendPoints(points)
}
