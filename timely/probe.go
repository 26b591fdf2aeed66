package timely

import (
	"github.com/gyre-dataflow/gyre/internal/checkpoint/state"
	"github.com/gyre-dataflow/gyre/progress"
)

// Probe shows how far a stream has got on all workers together.
type Probe struct{ point point }

// Probe returns a probe of the stream. It costs nothing for each record.
func (s *Stream[T]) Probe() *Probe { return s.core.probe() }

func (s *stream) probe() *Probe {
	p, d := &Probe{point{operator: newFused(s.scope, "Probe")}}, s.scope.dataflow
	p.point.operator.node.Role = state.Plumbing
	s.scope.track(&p.point)
	s.point.connect(&p.point, progress.Path{})
	d.probes = append(d.probes, p)
	return p
}

// Frontier returns the least times that the stream may still carry. The slice is
// borrowed until the next step.
func (p *Probe) Frontier() Frontier { return p.point.frontier() }

// Done reports whether every record at or before t has passed, on every worker.
func (p *Probe) Done(t Time) bool { return !p.Frontier().LessEqual(t) }
