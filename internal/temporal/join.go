package temporal

import (
	"fmt"

	"github.com/gyre-dataflow/gyre/internal/diff"
	"github.com/gyre-dataflow/gyre/internal/rel"
	"github.com/gyre-dataflow/gyre/timely"
)

// Interval is the times from Min to Max after another, both included.
type Interval struct{ Min, Max int64 }

// Reach returns how far the second event of a match can be after the first. Results trail the watermark by that much.
func (in Interval) Reach() int64 { return max(in.Max, 0) }

// Join makes an operator match each event of its first input with those of its second that are within an interval of it. If the
// join is outer, one that has met nothing when the watermark passes its interval meets a missing event.
func Join(k *rel.Keyed, within Interval, outer bool) *timely.Stream[Match] {
	j := &intervalJoin{within, outer, matches{rel.NewOutput[Match](k)}}
	k.Start(j, fmt.Sprint(within))
	return j.out.Stream()
}

type intervalJoin struct {
	Interval
	outer bool
	out   matches
}

func (*intervalJoin) NewState() rel.KeyState { return new(sides) }

func (j *intervalJoin) Take(t *rel.Turn, state rel.KeyState) (keep bool) {
	s, firsts, seconds := state.(*sides), t.Admit(0), t.Admit(1)
	for i := range seconds {
		j.takeSecond(t, s, &seconds[i])
	}
	for i := range firsts {
		j.takeFirst(t, s, &firsts[i])
	}
	secondLife := max(-j.Min, 0)
	if j.outer {
		j.sendUnmatched(t, s)
		secondLife += j.Reach() // A first event must be able to tell whether it has met anything.
	}
	s.first.Expire(t, j.Reach())
	s.second.Expire(t, secondLife)
	return !s.empty()
}

// completeBefore returns the time before which first events can meet only late ones, under a watermark.
func (j *intervalJoin) completeBefore(watermark int64) int64 { return rel.Before(watermark, j.Reach()) }

// partners returns the number of distinct events that a first one meets, counting no further than two.
func (j *intervalJoin) partners(s *sides, first *rel.Event) (n int) {
	for range s.second.Between(first.At+j.Min, first.At+j.Max+1) {
		n++
		if n == 2 {
			break
		}
	}
	return n
}

func (j *intervalJoin) takeFirst(t *rel.Turn, s *sides, c *rel.Change) {
	was, is := s.first.Update(c)
	if is == was {
		return
	}
	met := false
	for second, count := range s.second.Between(c.At+j.Min, c.At+j.Max+1) {
		met = true
		j.out.send(t, &c.Event, second, diff.Mul(is-was, count))
	}
	if j.outer && !met && c.At < j.completeBefore(t.From) {
		j.out.send(t, &c.Event, nil, is-was)
	}
}

func (j *intervalJoin) takeSecond(t *rel.Turn, s *sides, c *rel.Change) {
	was, is := s.second.Update(c)
	if is == was {
		return
	}
	for first, count := range s.first.Between(c.At-j.Max, c.At-j.Min+1) {
		j.out.send(t, first, &c.Event, diff.Mul(is-was, count))
		switch {
		case !j.outer || first.At >= j.completeBefore(t.From):
		case was == 0 && j.partners(s, first) == 1:
			j.out.send(t, first, nil, -count)
		case is == 0 && j.partners(s, first) == 0:
			j.out.send(t, first, nil, +count)
		}
	}
}

// sendUnmatched sends the first events that have met nothing, as the watermark passes their intervals.
func (j *intervalJoin) sendUnmatched(t *rel.Turn, s *sides) {
	for first, count := range s.first.Between(j.completeBefore(t.From), rel.End) {
		if first.At >= j.completeBefore(t.To) {
			t.OnWatermark.By(first.At + j.Reach() + 1)
			return
		}
		if j.partners(s, first) == 0 {
			j.out.send(t, first, nil, count)
		}
	}
}
