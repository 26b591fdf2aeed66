package dashboard

import (
	"slices"
	"strings"
	"sync"

	"github.com/gyre-dataflow/gyre/progress"
	"github.com/gyre-dataflow/gyre/timely/eventlog"
)

// A shape is a dataflow as it was built. It never changes.
type shape struct {
	eventlog.Built
	// graph has a location for every point, so that fused operators have frontiers too.
	graph progress.Graph[progress.Time, progress.Path]
	// These are by operator. Its ends are the points whose frontier is its own: its outputs, or else its inlets.
	ends, readers [][]int
	// feeds has, for each point, the fused operators that read it.
	feeds [][]int
	// closesLoop says that an operator is a feedback edge.
	closesLoop []bool
	// leaves says that a point has the times of the scope around its operator's.
	leaves []bool
	// These lay the page's drawings out, once.
	drawCompact, drawAll func() []byte
}

func newShape(built *eventlog.Built) (*shape, error) {
	if !isSound(built) {
		return nil, errOutOfRange
	}
	n := len(built.Operators)
	s := &shape{Built: *built, ends: make([][]int, n), readers: make([][]int, n), closesLoop: make([]bool, n), feeds: make([][]int, len(built.Points)), leaves: make([]bool, len(built.Points))}
	s.Scopes, s.Operators = slices.Clone(s.Scopes), slices.Clone(s.Operators)
	for i := range s.Scopes {
		s.Scopes[i].Name = printable(s.Scopes[i].Name)
	}
	for i, op := range s.Operators {
		s.Operators[i].Name, s.Operators[i].Site = printable(op.Name), printable(op.Site)
	}
	for i, p := range s.Points {
		s.graph.AddLocation(0)
		if p.Kind != eventlog.Inlet {
			s.ends[p.Operator] = append(s.ends[p.Operator], i)
		}
	}
	for i, p := range s.Points {
		if ends := s.ends[p.Operator]; p.Kind == eventlog.Inlet && (len(ends) == 0 || s.Points[ends[0]].Kind == eventlog.Inlet) {
			s.ends[p.Operator] = append(ends, i)
		}
	}
	for _, h := range s.Hops {
		s.connect(h)
	}
	s.drawCompact = sync.OnceValue(drawing{shape: s, compact: true, live: true}.svg)
	s.drawAll = sync.OnceValue(drawing{shape: s, live: true}.svg)
	return s, nil
}

func isSound(b *eventlog.Built) bool {
	sound := len(b.Scopes) > 0
	for i, s := range b.Scopes {
		sound = sound && within(s.Parent, max(i, 1))
	}
	for _, op := range b.Operators {
		sound = sound && within(op.Scope, len(b.Scopes))
	}
	for _, p := range b.Points {
		sound = sound && within(p.Operator, len(b.Operators))
	}
	for _, h := range b.Hops {
		sound = sound && within(h.From, len(b.Points)) && within(h.To, len(b.Points)) && within(h.Keep, progress.MaxCoordinates+1)
	}
	return sound
}

// printable replaces what neither XML nor Prometheus would take.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if r < ' ' || r == 0xfffe || r == 0xffff {
			return '\ufffd'
		}
		return r
	}, strings.ToValidUTF8(text, "\ufffd"))
}

func (s *shape) connect(h eventlog.Hop) {
	path := progress.Truncate(h.Keep)
	for coordinate, steps := range h.Add {
		path = path.Then(progress.Advance(coordinate, steps))
	}
	s.graph.Connect(progress.Location(h.From), progress.Location(h.To), path)
	from, to := s.Points[h.From], s.Points[h.To]
	if from.Kind == eventlog.Inlet { // The hop is inside an operator.
		return
	}
	s.readers[from.Operator] = append(s.readers[from.Operator], to.Operator)
	if to.Kind == eventlog.Pass {
		s.feeds[h.From] = append(s.feeds[h.From], to.Operator)
		s.leaves[h.To] = h.Keep < progress.MaxCoordinates
		s.closesLoop[to.Operator] = s.closesLoop[to.Operator] || path.Advances()
	}
}

// isPlumbing reports whether a compact drawing leaves an operator out: it is fused, and neither closes a loop nor is read by nothing.
func (s *shape) isPlumbing(op int) bool {
	return s.Operators[op].Fused && !s.closesLoop[op] && len(s.readers[op]) > 0
}

// pathOf returns the names of a scope and those around it, outermost first.
func (s *shape) pathOf(scope int) []string {
	if scope == 0 {
		return nil
	}
	return append(s.pathOf(s.Scopes[scope].Parent), s.Scopes[scope].Name)
}
