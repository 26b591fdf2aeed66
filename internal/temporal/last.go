package temporal

import (
	"fmt"

	"github.com/gyre-dataflow/gyre/internal/checkpoint/mirror"
	"github.com/gyre-dataflow/gyre/internal/column"
	"github.com/gyre-dataflow/gyre/internal/rel"
	"github.com/gyre-dataflow/gyre/timely"
)

// Last makes an operator give each key the aggregate of its n latest events. The results have the event time 0.
func Last(k *rel.Keyed, n int64, aggregator *rel.Aggregator) *timely.Stream[rel.KeyedChange] {
	l := &last{n: n, aggregator: aggregator, out: rel.NewOutput[rel.KeyedChange](k)}
	k.Start(l, fmt.Sprint("of ", n))
	return l.out.Stream()
}

type lastState struct {
	events rel.History
	// shown is the key's result, or empty if it has none.
	shown column.Code
}

func (s *lastState) Reset() { *s = lastState{} }

func (s *lastState) Len() int { return s.events.Len() }

func (s *lastState) Save(w *mirror.Writer) {
	s.events.Save(w, FirstTag)
	if s.shown != "" {
		w.Add(mirror.Row{Tag: ShownTag, Data: string(s.shown), Count: 1})
	}
}

func (s *lastState) Load(row mirror.Row) error {
	switch row.Tag {
	case FirstTag:
		s.events.Load(row)
	case ShownTag:
		s.shown = column.Code(row.Data)
	default:
		return unknownRow(row)
	}
	return nil
}

type last struct {
	n          int64
	aggregator *rel.Aggregator
	out        *rel.Output[rel.KeyedChange]
	sum        rel.Sum // scratch
}

func (*last) NewState() rel.KeyState { return new(lastState) }

func (l *last) Take(t *rel.Turn, state rel.KeyState) (keep bool) {
	s, changes := state.(*lastState), t.Admit(0)
	for i := range changes {
		s.events.Update(&changes[i])
	}
	if len(changes) > 0 {
		l.show(t, s)
	}
	l.expire(t, &s.events)
	return !s.events.Empty()
}

func (l *last) show(t *rel.Turn, s *lastState) {
	old := s.shown
	l.aggregator.SumLast(&l.sum, &s.events, l.n)
	s.shown = l.aggregator.Saved(&l.sum)
	if s.shown != old {
		l.send(t, old, -1)
		l.send(t, s.shown, +1)
	}
}

func (l *last) send(t *rel.Turn, result column.Code, diff int64) {
	if result != "" {
		l.out.Add(rel.KeyedChange{Key: t.Key, Change: rel.Change{Event: rel.Event{Val: result}, Diff: diff}})
	}
}

// expire keeps the events after the horizon, which could all yet be removed, and the last n before it.
func (l *last) expire(t *rel.Turn, events *rel.History) {
	removable := events.PresentFrom(t.NextHorizon())
	needed := min(l.n+removable, events.PresentFrom(rel.Beginning))
	if needed == 0 {
		events.Expire(t, 0)
		return
	}
	events.Forget(min(events.StartOfLast(needed), t.NextHorizon()))
	if removable > 0 && needed > l.n {
		t.AtHorizon(events.LastBefore(rel.End).At + 1)
	}
}
