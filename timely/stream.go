package timely

import (
	"fmt"

	"github.com/gyre-dataflow/gyre/internal/fault"
	"github.com/gyre-dataflow/gyre/progress"
)

// Stamp is the times that a message bears: usually one. A message whose records
// carry times of their own may bear several, so that it need not be cut up; each
// of its records is then at or after one of them.
type Stamp []Time

// Time returns the stamp's only time. It fails the run if there are several.
func (s Stamp) Time() Time {
	if len(s) != 1 {
		fault.Raise(fmt.Errorf("a message bears the times %v, not just one", []Time(s)))
	}
	return s[0]
}

// Stream is a flow of records between operators. Any number of operators may
// read it, and each sees every record. Records are copied shallowly, so what
// they point to must not change once they are sent.
type Stream[T any] struct {
	scope     *Scope
	point     point
	consumers []func(Stamp, []T)
}

// newStream, like others that only build, is not inlined: that would multiply what is compiled for each type of record.
//
//go:noinline
func newStream[T any](scope *Scope, producer *Operator) *Stream[T] {
	s := &Stream[T]{scope: scope, point: point{operator: producer}}
	if producer.log != nil {
		report, count := s.point.tap(), counterOf[T]()
		s.consumers = []func(Stamp, []T){func(stamp Stamp, data []T) { report(stamp[0], count(data)) }}
	}
	producer.OnEnd(func() { s.consumers = nil })
	return s
}

// Scope returns the scope in which the stream flows.
func (s *Stream[T]) Scope() *Scope { return s.scope }

// push lends a message to each consumer in turn.
func (s *Stream[T]) push(stamp Stamp, data []T) {
	if len(data) == 0 {
		return
	}
	for _, consume := range s.consumers {
		consume(stamp, data)
	}
}

// feed passes the stream's messages to consume, and its progress to a point.
//
//go:noinline
func feed[T any](s *Stream[T], to *point, consume func(Stamp, []T)) {
	s.point.feed(to, progress.Path{})
	s.consumers = append(s.consumers, consume)
}

//go:noinline
func (p *point) feed(to *point, path progress.Path) {
	p.connect(to, path)
	to.operator.upstream = append(to.operator.upstream, p.operator)
}
