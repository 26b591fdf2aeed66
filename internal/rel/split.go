package rel

import "github.com/gyre-dataflow/gyre/timely"

// Split builds a stateless operator with two outputs. For each chunk, divide returns the records of each, and the positions of
// the updates whose times and differences they have, in order.
func (c *Collection) Split(name string, first, second Type, divide func(Records) (halves [2]Records, positions [2][]int)) (_, _ *Collection) {
	var gathered [2]Chunk
	pair := make([][2]Chunk, 1)
	pairs := timely.Fuse(c.Updates(), name, func(_ timely.Stamp, chunks []Chunk, emit func([][2]Chunk)) {
		for i := range chunks {
			halves, positions := divide(chunks[i].Data)
			for h, half := range halves {
				gathered[h].GatherColumns(&chunks[i], positions[h])
				pair[0][h] = gathered[h].With(half)
			}
			emit(pair)
		}
	})
	half := func(h int, of Type) *Collection {
		return &Collection{scope: c.scope, of: of, facts: c.facts, stream: timely.Fuse(pairs, name, func(_ timely.Stamp, pairs [][2]Chunk, emit func([]Chunk)) {
			if pairs[0][h].Len() > 0 {
				emit(pairs[0][h : h+1])
			}
		})}
	}
	return half(0, first), half(1, second)
}
