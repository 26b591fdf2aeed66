package layered

import (
	"cmp"
	"slices"
)

// sweeps is how many times the layers are sorted, downwards and upwards in turn.
const sweeps = 12

// order arranges each layer so that few links cross. It keeps the best order that any sweep has left.
func (l *level) order() {
	var best [][]*vertex
	var fewest int
	for sweep := range sweeps {
		l.sweep(sweep%2 == 0)
		for _, layer := range l.layers {
			transpose(layer, sweep%4 >= 2)
		}
		if n := l.crossings(); best == nil || n < fewest {
			best, fewest = nil, n
			for _, layer := range l.layers {
				best = append(best, slices.Clone(layer))
			}
		}
		if fewest == 0 {
			break
		}
	}
	l.layers = best
	for _, layer := range l.layers {
		renumber(layer)
	}
}

func renumber(layer []*vertex) {
	for i, v := range layer {
		v.index = i
	}
}

// rank orders the ends in a layer from left to right. Only those on groups have their offsets yet.
func (e end) rank() float64 { return float64(e.index) + float64(e.offset)/float64(e.size.X+1) }

func upperRank(k *link) float64 { return k.upper.rank() }
func lowerRank(k *link) float64 { return k.lower.rank() }

// sweep sorts each layer by the barycentres of its neighbours in the layer before.
func (l *level) sweep(downwards bool) {
	layers := slices.All(l.layers)
	if !downwards {
		layers = slices.Backward(l.layers)
	}
	for _, layer := range layers {
		centres := make([]float64, len(layer))
		for i, v := range layer {
			links, rank := v.up, upperRank
			if !downwards {
				links, rank = v.down, lowerRank
			}
			if len(links) == 0 && i > 0 {
				centres[i] = centres[i-1] // It stays with its neighbour.
			}
			for _, k := range links {
				centres[i] += rank(k) / float64(len(links))
			}
		}
		slices.SortStableFunc(layer, func(a, b *vertex) int { return cmp.Compare(centres[a.index], centres[b.index]) })
		renumber(layer)
	}
}

// transpose swaps neighbours where that removes crossings. With ties it also swaps where that
// merely moves some, which can open the way to a better order.
func transpose(layer []*vertex, ties bool) {
	for i := 1; i < len(layer); i++ {
		left, right := layer[i-1], layer[i]
		now, swapped := crossingsBetween(left, right), crossingsBetween(right, left)
		if swapped < now || ties && swapped == now && now > 0 {
			layer[i-1], layer[i] = right, left
			left.index, right.index = i, i-1
		}
	}
}

// crossingsBetween counts the crossings of two vertices' links, if they stood in the given order.
func crossingsBetween(left, right *vertex) int {
	return inversions(left.up, right.up, upperRank) + inversions(left.down, right.down, lowerRank)
}

func inversions(left, right []*link, rank func(*link) float64) (n int) {
	for _, a := range left {
		for _, b := range right {
			if rank(a) > rank(b) {
				n++
			}
		}
	}
	return n
}

func (l *level) crossings() (n int) {
	for _, layer := range l.layers {
		var earlier []*link
		for _, v := range layer {
			n += inversions(earlier, v.down, lowerRank)
			earlier = append(earlier, v.down...)
		}
	}
	return n
}
