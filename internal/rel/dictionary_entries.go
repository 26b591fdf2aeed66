package rel

import (
	"slices"

	"github.com/gyre-dataflow/gyre/internal/column"
	"github.com/gyre-dataflow/gyre/timely"
)

// entrySender collects entries, and sends them.
type entrySender struct {
	outlet  *timely.Outlet[Chunk]
	entries []Entry
}

func (s *entrySender) add(t *nameTable, position int) {
	s.entries = append(s.entries, Entry{t.entries[position].number, string(t.name(position))})
}

// send changes the count of each entry at every time that is at or after some element of a frontier, and empties the sender.
func (s *entrySender) send(f timely.Frontier, diff int64) {
	if len(s.entries) == 0 {
		return
	}
	for _, step := range indicator(f) {
		for some := range slices.Chunk(s.entries, ChunkRows) {
			c := Chunk{Data: (*Slice[Entry])(&some), Diffs: column.Repeated(uint64(diff*step.diff), len(some))}
			for _, coordinate := range step.time[:s.outlet.Stream().Scope().Coordinates()] {
				c.Times = append(c.Times, column.Repeated(coordinate, len(some)))
			}
			s.outlet.SendAt(step.time, c)
		}
	}
	s.entries = nil
}

type step struct {
	time timely.Time
	diff int64
}

// indicator returns updates that add up to one at the times that are at or after some element of a frontier, and to zero elsewhere.
func indicator(f timely.Frontier) (steps []step) {
	for _, t := range f {
		for _, s := range slices.Clone(steps) { // The times that already count must not count twice.
			overlap := step{s.time.Join(t), -s.diff}
			if i := slices.IndexFunc(steps, func(s step) bool { return s.time == overlap.time }); i >= 0 {
				steps[i].diff += overlap.diff
			} else {
				steps = append(steps, overlap)
			}
		}
		steps = append(slices.DeleteFunc(steps, func(s step) bool { return s.diff == 0 }), step{t, 1})
	}
	return steps
}
