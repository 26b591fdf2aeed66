package layered

// A constraint requires that x[to] - x[from] be at least least, and costs weight times that difference.
type constraint struct{ from, to, least, weight int }

// solve returns values for some variables that meet the constraints at the least cost, by the network simplex method.
// The constraints must form no cycle, and have no negative weight.
//
// Every step meets the constraints. So a very large problem, or one on which the method cycles, is given up
// after a fixed amount of work, with values that are valid but not the best.
func solve(variables int, constraints []constraint) []int {
	const mostWork, mostPivotsEach = 50_000_000, 4
	s := newSimplex(variables, constraints)
	for range min(mostPivotsEach*len(s.constraints), mostWork/len(s.constraints)) {
		if !s.pivot() {
			break
		}
	}
	return s.x[:variables]
}

// A simplex holds a solution as a spanning tree of tight constraints.
type simplex struct {
	constraints []constraint
	x           []int
	// root is an added variable, which is constrained to be no greater than any other.
	root int
	// parent has, for each other variable, the constraint that leads towards the root.
	parent []int
	// gradient has, for each variable, how much the cost grows when it does.
	gradient []int

	// These are scratch space for a pivot.
	subtreeGradient, children []int
	sides                     []side
}

// A side says where a variable is, with respect to the subtree that a pivot moves.
type side int8

const (
	unknown side = iota
	inside
	outside
)

// newSimplex starts from the longest paths from the root.
func newSimplex(variables int, constraints []constraint) *simplex {
	n := variables + 1
	s := &simplex{
		constraints: constraints, root: variables, x: make([]int, n), parent: make([]int, variables), gradient: make([]int, n),
		subtreeGradient: make([]int, n), children: make([]int, n), sides: make([]side, n),
	}
	leaving, unmet := make([][]int, variables), make([]int, variables)
	for i, c := range constraints {
		leaving[c.from] = append(leaving[c.from], i)
		unmet[c.to]++
		s.gradient[c.from] -= c.weight
		s.gradient[c.to] += c.weight
	}
	var ready []int
	for v := range variables {
		s.parent[v] = len(s.constraints)
		s.constraints = append(s.constraints, constraint{from: s.root, to: v})
		if unmet[v] == 0 {
			ready = append(ready, v)
		}
	}
	for ; len(ready) > 0; ready = ready[1:] {
		for _, i := range leaving[ready[0]] {
			c := constraints[i]
			if s.slack(c) <= 0 {
				s.x[c.to], s.parent[c.to] = s.x[c.from]+c.least, i
			}
			unmet[c.to]--
			if unmet[c.to] == 0 {
				ready = append(ready, c.to)
			}
		}
	}
	return s
}

func (s *simplex) slack(c constraint) int { return s.x[c.to] - s.x[c.from] - c.least }

// above returns the variable at the other end of v's parent constraint.
func (s *simplex) above(v int) int {
	c := s.constraints[s.parent[v]]
	return c.from + c.to - v
}

// pivot moves the subtree that lowers the cost fastest away from its parent, until another constraint
// is tight, and hangs it from that one. It reports false if the solution is the best.
func (s *simplex) pivot() bool {
	top, direction := s.steepestSubtree()
	if direction == 0 {
		return false
	}
	clear(s.sides)
	s.sides[top], s.sides[s.root] = inside, outside
	for v := range s.parent {
		s.findSide(v)
	}
	// The cost is bounded below, so some constraint is in the way.
	blocking, within := -1, 0
	for i, c := range s.constraints {
		moving, still := c.from, c.to
		if direction < 0 {
			moving, still = c.to, c.from
		}
		if s.sides[moving] == inside && s.sides[still] == outside && (blocking < 0 || s.slack(c) < s.slack(s.constraints[blocking])) {
			blocking, within = i, moving
		}
	}
	distance := direction * s.slack(s.constraints[blocking])
	for v := range s.parent {
		if s.sides[v] == inside {
			s.x[v] += distance
		}
	}
	for v, parent := within, blocking; ; {
		next := s.above(v)
		s.parent[v], parent = parent, s.parent[v]
		if v == top {
			return true
		}
		v = next
	}
}

// steepestSubtree returns the top of a subtree and the direction, 1 or -1, in which to move it. The direction is 0 if no move helps.
func (s *simplex) steepestSubtree() (top, direction int) {
	copy(s.subtreeGradient, s.gradient)
	clear(s.children)
	for v := range s.parent {
		s.children[s.above(v)]++
	}
	steepest := 0
	for leaf := range s.parent {
		// A variable is visited once all its children have been, and is then marked with a count of -1.
		for v := leaf; v != s.root && s.children[v] == 0; v = s.above(v) {
			away := 1
			if s.constraints[s.parent[v]].from == v {
				away = -1
			}
			if slope := away * s.subtreeGradient[v]; slope < steepest {
				steepest, top, direction = slope, v, away
			}
			s.subtreeGradient[s.above(v)] += s.subtreeGradient[v]
			s.children[s.above(v)]--
			s.children[v] = -1
		}
	}
	return top, direction
}

func (s *simplex) findSide(v int) side {
	if s.sides[v] == unknown {
		s.sides[v] = s.findSide(s.above(v))
	}
	return s.sides[v]
}
