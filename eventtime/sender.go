package eventtime

import "github.com/gyre-dataflow/gyre/timely"

// batchSize is how many records are sent at a time.
const batchSize = 1024

// sender gathers what an operator sends on one outlet at one time. It must be flushed before the time changes.
type sender[T any] struct {
	out     *timely.Outlet[T]
	time    *timely.Time
	records []T
}

func newSender[T any](op *timely.Operator, time *timely.Time) sender[T] {
	return sender[T]{out: timely.NewOutlet[T](op), time: time}
}

func (s *sender[T]) add(record T) {
	s.records = append(s.records, record)
	if len(s.records) == batchSize {
		s.flush()
	}
}

func (s *sender[T]) flush() {
	if len(s.records) > 0 {
		s.out.SendAt(*s.time, s.records...)
		clear(s.records)
		s.records = s.records[:0]
	}
}
