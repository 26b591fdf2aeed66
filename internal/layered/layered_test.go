package layered

import (
	"fmt"
	"image"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
)

func randomGraph(seed uint64) Graph {
	rng := rand.New(rand.NewPCG(seed, 0))
	g := Graph{Groups: []Group{{}}}
	for range rng.IntN(6) {
		g.Groups = append(g.Groups, Group{rng.IntN(len(g.Groups)), image.Pt(rng.IntN(200), 20)})
	}
	for range rng.IntN(25) {
		g.Nodes = append(g.Nodes, Node{rng.IntN(len(g.Groups)), image.Pt(20+rng.IntN(150), 10+rng.IntN(30))})
	}
	for range rng.IntN(2*len(g.Nodes) + 1) {
		g.Edges = append(g.Edges, Edge{rng.IntN(len(g.Nodes)), rng.IntN(len(g.Nodes)), rng.IntN(8) == 0})
	}
	return g
}

func (g Graph) holds(outer, group int) bool {
	return outer == group || group > 0 && g.holds(outer, g.Groups[group].Parent)
}

// checkBoxes requires each box to be within the groups that hold it, and clear of all else.
func checkBoxes(g Graph, l Layout) error {
	for i, box := range l.Groups {
		title := image.Rectangle{box.Min, box.Min.Add(g.Groups[i].Title)}
		for j, other := range l.Groups {
			if g.holds(i, j) && !other.In(box) || !g.holds(i, j) && !g.holds(j, i) && other.Overlaps(box) {
				return fmt.Errorf("group %d is at %v, and group %d at %v", i, box, j, other)
			}
		}
		for j, node := range l.Nodes {
			if held := g.holds(i, g.Nodes[j].Group); held && !node.In(box) || !held && node.Overlaps(box) || node.Overlaps(title) {
				return fmt.Errorf("group %d is at %v, and node %d at %v", i, box, j, node)
			}
		}
	}
	for i, node := range l.Nodes {
		if node.Size() != g.Nodes[i].Size || slices.ContainsFunc(l.Nodes[:i], node.Overlaps) {
			return fmt.Errorf("node %d is at %v", i, node)
		}
	}
	return nil
}

// checkRoute requires an edge to join its nodes, and to pass through no node and no other group.
func checkRoute(g Graph, l Layout, e Edge, route []image.Point) error {
	touches := func(p image.Point, box image.Rectangle) bool {
		return p.In(image.Rectangle{box.Min, box.Max.Add(image.Pt(1, 1))})
	}
	if len(route) < 2 || !touches(route[0], l.Nodes[e.From]) || !touches(route[len(route)-1], l.Nodes[e.To]) {
		return fmt.Errorf("%v does not join %v to %v", route, l.Nodes[e.From], l.Nodes[e.To])
	}
	obstacles := slices.Clone(l.Nodes)
	for i, box := range l.Groups {
		if !g.holds(i, g.Nodes[e.From].Group) && !g.holds(i, g.Nodes[e.To].Group) {
			obstacles = append(obstacles, box)
		}
	}
	for i := range route[1:] {
		stretch := image.Rectangle{route[i], route[i+1]}.Canon()
		for _, box := range obstacles {
			if stretch.Min.X < box.Max.X && box.Min.X < stretch.Max.X && stretch.Min.Y < box.Max.Y && box.Min.Y < stretch.Max.Y {
				return fmt.Errorf("%v passes through %v", route, box)
			}
		}
	}
	return nil
}

func TestNothingOverlapsInRandomGraphs(t *testing.T) {
	for seed := range uint64(200) {
		g := randomGraph(seed)
		l := Arrange(g)
		if err := checkBoxes(g, l); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		for i, e := range g.Edges {
			if err := checkRoute(g, l, e, l.Edges[i]); err != nil {
				t.Fatalf("seed %d, edge %d: %v", seed, i, err)
			}
		}
		if !reflect.DeepEqual(l, Arrange(g)) {
			t.Fatalf("seed %d: the layout varies", seed)
		}
	}
}

func flatGraph(nodes int, edges ...Edge) Graph {
	return Graph{[]Group{{}}, slices.Repeat([]Node{{Size: image.Pt(100, 30)}}, nodes), edges}
}

func TestALoopRunsDownFromTheTargetOfItsBackEdge(t *testing.T) {
	l := Arrange(flatGraph(3, Edge{0, 1, true}, Edge{1, 2, false}, Edge{2, 0, false}))
	if l.Nodes[1].Max.Y >= l.Nodes[2].Min.Y || l.Nodes[2].Max.Y >= l.Nodes[0].Min.Y {
		t.Errorf("the nodes are at %v", l.Nodes)
	}
}

func TestShuffledChainsAreStraight(t *testing.T) {
	const chains, length = 4, 5
	node := rand.New(rand.NewPCG(1, 0)).Perm(chains * length)
	var edges []Edge
	for i := range node {
		if i%length > 0 {
			edges = append(edges, Edge{From: node[i-1], To: node[i]})
		}
	}
	for _, route := range Arrange(flatGraph(len(node), edges...)).Edges {
		if len(route) != 2 || route[0].X != route[1].X {
			t.Errorf("an edge goes by %v", route)
		}
	}
}
