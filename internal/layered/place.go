package layered

import (
	"cmp"
	"slices"
)

// place gives coordinates to the vertices of an ordered level, and a size to its group.
func (l *level) place() {
	for _, v := range l.members {
		if v.inner == nil {
			v.spreadEnds()
		}
	}
	l.placeAcross()
	l.placeDown()
}

// spreadEnds sets a node's links side by side about its middle, in the order in which they do not cross.
func (v *vertex) spreadEnds() {
	offset := func(i, n int) int {
		pitch := min(2*edgeGap, v.size.X/(n+1))
		return (v.size.X + (2*i-n+1)*pitch) / 2
	}
	slices.SortStableFunc(v.up, func(a, b *link) int { return cmp.Compare(upperRank(a), upperRank(b)) })
	for i, k := range v.up {
		k.lower.offset = offset(i, len(v.up))
	}
	slices.SortStableFunc(v.down, func(a, b *link) int { return cmp.Compare(lowerRank(a), lowerRank(b)) })
	for i, k := range v.down {
		k.upper.offset = offset(i, len(v.down))
	}
}

// placeAcross minimizes the group's width plus the weighted distance that links go sideways.
func (l *level) placeAcross() {
	const left, right, widthWeight = 0, 1, 2
	variables, first := 2, make([]int, len(l.layers)) // first has the variable of each layer's first vertex.
	for i, layer := range l.layers {
		first[i] = variables
		variables += len(layer)
	}
	variableOf := func(v *vertex) int { return first[v.layer] + v.index }

	constraints := []constraint{{left, right, l.title.X + 2*margin, widthWeight}}
	for i, layer := range l.layers {
		previous, room := left, margin
		if i == 0 {
			room += l.title.X
		}
		for j, v := range layer {
			constraints = append(constraints, constraint{previous, variableOf(v), room, 0})
			previous, room = variableOf(v), v.size.X+gapAfter(layer, j)
			// A variable that is left of both ends of a link, and is drawn towards both, costs the distance between them.
			for _, k := range v.down {
				constraints = append(constraints,
					constraint{variables, variableOf(v), -k.upper.offset, k.weight()},
					constraint{variables, variableOf(k.lower.vertex), -k.lower.offset, k.weight()})
				variables++
			}
		}
		constraints = append(constraints, constraint{previous, right, room, 0})
	}
	x := solve(variables, constraints)
	for _, layer := range l.layers {
		for _, v := range layer {
			v.at.X = x[variableOf(v)] - x[left]
		}
	}
	l.box.size.X = x[right] - x[left]
}

func gapAfter(layer []*vertex, i int) int {
	switch {
	case i == len(layer)-1:
		return margin
	case layer[i].isWaypoint || layer[i+1].isWaypoint:
		return edgeGap
	}
	return nodeGap
}

// weight makes a long edge bend at its ends, and not in its middle.
func (k *link) weight() int {
	if k.upper.isWaypoint && k.lower.isWaypoint {
		return 4
	}
	return 1
}

// placeDown aligns the tops of each layer's vertices, and leaves more room between layers where links go far sideways.
func (l *level) placeDown() {
	const slope = 8
	y := 0
	for i, layer := range l.layers {
		height, sideways := 0, 0
		if i == 0 {
			height = max(0, l.title.Y-margin) // The title may reach into the drop, which is at least margin.
		}
		for _, v := range layer {
			height = max(height, v.size.Y)
			for _, k := range v.down {
				sideways = max(sideways, k.upper.x()-k.lower.x(), k.lower.x()-k.upper.x())
			}
		}
		for _, v := range layer {
			v.at.Y, v.floor = y, height
		}
		l.box.size.Y = y
		drop := leastDrop
		if i == 0 || i == len(l.layers)-2 {
			drop = margin
		}
		y += height + min(drop+sideways/slope, mostDrop)
	}
}

// translate makes l's coordinates absolute. Those of the level around it must be so already.
func (l *level) translate() {
	for _, layer := range l.layers {
		for _, v := range layer {
			v.at = v.at.Add(l.box.at)
		}
	}
}
