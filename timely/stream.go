package timely

import (
	"fmt"
	"reflect"

	"github.com/gyre-dataflow/gyre/internal/fault"
	"github.com/gyre-dataflow/gyre/internal/record"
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
// read it, and each sees every record. Inputs, sources, [Map] and [FlatMap] copy the slices in the records
// that they are given. An [Outlet] does not, and nothing copies what a pointer or a map refers to, so that must not change once it is sent.
type Stream[T any] struct {
	_    [0]func(T) // It forbids a conversion to a stream of another type.
	core *stream
}

// stream is a [Stream] without its type. Go compiles every method of a generic type again for each type argument,
// so all that does not look into records is written on this. Its functions that the handles call are kept from
// being inlined if they hold a closure, which would be copied too.
type stream struct {
	scope     *Scope
	point     point
	record    reflect.Type
	consumers []consumer
	// readers has the operator of each consumer, or nil if it only watches.
	readers []*Operator
}

// A consumer borrows a message, whose rows have the type of its stream's records.
type consumer func(Stamp, record.Rows)

func newStream(scope *Scope, producer *Operator, of reflect.Type) *stream {
	s := &stream{scope: scope, point: point{operator: producer}, record: of}
	if producer.log != nil {
		s.addConsumer(nil, s.tap())
	}
	if d := scope.dataflow; d.checkpointer != nil {
		d.streams = append(d.streams, s)
	}
	producer.OnEnd(func() { s.consumers, s.readers = nil, nil })
	return s
}

// Scope returns the scope in which the stream flows.
func (s *Stream[T]) Scope() *Scope { return s.core.scope }

// push lends a message to each consumer in turn.
func (s *stream) push(stamp Stamp, data record.Rows) {
	if data.Len() == 0 {
		return
	}
	for _, consume := range s.consumers {
		consume(stamp, data)
	}
}

// feed passes the stream's messages to consume, and its progress to a point.
func (s *stream) feed(to *point, consume consumer) {
	s.point.connect(to, progress.Path{})
	s.addConsumer(to.operator, consume)
}

func (s *stream) addConsumer(reader *Operator, consume consumer) {
	s.consumers, s.readers = append(s.consumers, consume), append(s.readers, reader)
	if reader != nil {
		reader.node.Inputs = append(reader.node.Inputs, &s.point.operator.node)
	}
}
