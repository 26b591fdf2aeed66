package temporal

import (
	"github.com/gyre-dataflow/gyre/internal/checkpoint/mirror"
	"github.com/gyre-dataflow/gyre/internal/column"
	"github.com/gyre-dataflow/gyre/internal/rel"
)

// Match adds or removes copies of a pair of events, one of each input. It bears the time of the first.
type Match struct {
	Key column.Code
	// Second has no value if the first event has met nothing.
	First, Second rel.Event
	Diff          int64
}

// matches is the output of an operator with two inputs.
type matches struct{ *rel.Output[Match] }

// send takes nil for a missing event.
func (m matches) send(t *rel.Turn, first, second *rel.Event, diff int64) {
	match := Match{Key: t.Key, First: *first, Diff: diff}
	if second != nil {
		match.Second = *second
	}
	m.Add(match)
}

// sameEvent reports whether two events, which may be nil, are equal.
func sameEvent(a, b *rel.Event) bool { return a == b || a != nil && b != nil && *a == *b }

// sides is a state that has a key's events of each input.
type sides struct{ first, second rel.History }

func (s *sides) empty() bool { return s.first.Empty() && s.second.Empty() }

func (s *sides) Reset() { *s = sides{} }

func (s *sides) Len() int { return s.first.Len() + s.second.Len() }

func (s *sides) Save(w *mirror.Writer) {
	s.first.Save(w, FirstTag)
	s.second.Save(w, SecondTag)
}

func (s *sides) Load(row mirror.Row) error {
	switch row.Tag {
	case FirstTag:
		s.first.Load(row)
	case SecondTag:
		s.second.Load(row)
	default:
		return unknownRow(row)
	}
	return nil
}
