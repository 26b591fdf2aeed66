package layered

// assignLayers puts each member in a layer so that paths are short, and then turns the paths into links.
// The levels within l must have been placed.
func (l *level) assignLayers() {
	top, bottom := len(l.members), len(l.members)+1
	variableOf := func(member *vertex, border int) int {
		if member == nil {
			return border
		}
		return member.index
	}
	constraints := []constraint{{top, bottom, 1, 1}}
	for i := range l.members {
		constraints = append(constraints, constraint{top, i, 1, 0}, constraint{i, bottom, 1, 0})
	}
	for _, p := range l.paths {
		constraints = append(constraints, constraint{variableOf(p.from, top), variableOf(p.to, bottom), 1, 1})
	}
	layer := solve(len(l.members)+2, constraints)

	l.layers = make([][]*vertex, layer[bottom]-layer[top]+1)
	for i, v := range l.members {
		l.putInLayer(v, layer[i]-layer[top])
	}
	k := linker{l, map[[2]int]*vertex{}, map[linkKey]*link{}}
	for _, p := range l.paths {
		k.link(p)
	}
}

func (l *level) putInLayer(v *vertex, layer int) {
	v.layer, v.index = layer, len(l.layers[layer])
	l.layers[layer] = append(l.layers[layer], v)
}

// A linker makes the waypoints and the links of a level. Paths of one trunk share them as far as they can.
type linker struct {
	*level
	waypoints map[[2]int]*vertex // by trunk and layer
	links     map[linkKey]*link
}

type linkKey struct {
	trunk        int
	upper, lower *vertex
}

func (k linker) link(p *path) {
	first, last := end{vertex: p.from}, end{vertex: p.to}
	if p.from == nil {
		first.vertex = k.waypoint(p.trunk, 0)
	}
	if p.to == nil {
		last.vertex = k.waypoint(p.trunk, len(k.layers)-1)
	}
	if p.before != nil {
		first.offset = p.before.links[len(p.before.links)-1].lower.x()
	}
	if p.after != nil {
		last.offset = p.after.links[0].upper.x()
	}
	for upper := first; upper.vertex != last.vertex; {
		lower := last
		if upper.layer+1 < last.layer {
			lower = end{vertex: k.waypoint(p.trunk, upper.layer+1)}
		}
		p.links = append(p.links, k.between(p.trunk, upper, lower))
		upper = lower
	}
}

func (k linker) waypoint(trunk, layer int) *vertex {
	key := [2]int{trunk, layer}
	if k.waypoints[key] == nil {
		k.waypoints[key] = &vertex{isWaypoint: true}
		k.putInLayer(k.waypoints[key], layer)
	}
	return k.waypoints[key]
}

func (k linker) between(trunk int, upper, lower end) *link {
	key := linkKey{trunk, upper.vertex, lower.vertex}
	if k.links[key] == nil {
		made := &link{upper, lower}
		k.links[key], upper.down, lower.up = made, append(upper.down, made), append(lower.up, made)
	}
	return k.links[key]
}
