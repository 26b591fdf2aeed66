package rel

import (
	"slices"
	"strings"

	"github.com/gyre-dataflow/gyre/internal/column"
	"github.com/gyre-dataflow/gyre/timely"
)

// entrySender changes the counts of entries by diff, at every time that is at or after some element of a frontier.
type entrySender struct {
	outlet  *timely.Outlet[Chunk]
	at      timely.Frontier
	diff    int64
	entries Slice[Entry]
	text    strings.Builder // of the entries, so that a name needs no allocation of its own
}

func (s *entrySender) add(number uint64, name []byte) {
	start := s.text.Len()
	s.text.Write(name)
	s.entries = append(s.entries, Entry{number, s.text.String()[start:]})
	if len(s.entries) == ChunkRows {
		s.flush()
	}
}

func (s *entrySender) flush() {
	n := len(s.entries)
	if n == 0 {
		return
	}
	for _, step := range indicator(s.at) {
		c := Chunk{Data: &s.entries, Diffs: column.Repeated(uint64(s.diff*step.diff), n)}
		for _, coordinate := range step.time[:s.outlet.Stream().Scope().Coordinates()] {
			c.Times = append(c.Times, column.Repeated(coordinate, n))
		}
		s.outlet.SendAt(step.time, c)
	}
	s.entries = s.entries[:0]
	s.text.Reset()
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
