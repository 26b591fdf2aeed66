package temporal

import (
	"fmt"

	"github.com/gyre-dataflow/gyre/internal/checkpoint/mirror"
	"github.com/gyre-dataflow/gyre/internal/column"
	"github.com/gyre-dataflow/gyre/internal/rel"
	"github.com/gyre-dataflow/gyre/timely"
)

// FollowedBy makes an operator match each event of its first input with the earliest of its second that is later by at most within,
// and fits it. Results trail the watermark by within.
func FollowedBy(k *rel.Keyed, within int64, fits func(first, second column.Code) bool) *timely.Stream[Match] {
	p := &pattern{within: within, fits: fits, out: matches{rel.NewOutput[Match](k)}}
	k.Start(p, fmt.Sprint("within ", within))
	return p.out.Stream()
}

type patternState struct {
	sides
	// waiting is the first events that no second one before the watermark matches.
	waiting rel.History
}

func (s *patternState) Reset() { *s = patternState{} }

func (s *patternState) Save(w *mirror.Writer) {
	s.sides.Save(w)
	s.waiting.Save(w, WaitingTag)
}

func (s *patternState) Load(row mirror.Row) error {
	if row.Tag != WaitingTag {
		return s.sides.Load(row)
	}
	s.waiting.Load(row)
	return nil
}

type pattern struct {
	within int64
	fits   func(first, second column.Code) bool
	out    matches

	// These belong to the turn in hand.
	*rel.Turn
	state      *patternState
	candidates []candidate
}

// candidate is copies of a first event, and their match or nil.
type candidate struct {
	first, second *rel.Event
	count         int64
}

func (*pattern) NewState() rel.KeyState { return new(patternState) }

func (p *pattern) Take(t *rel.Turn, state rel.KeyState) (keep bool) {
	s, firsts, seconds := state.(*patternState), t.Admit(0), t.Admit(1)
	p.Turn, p.state = t, s
	for i := range seconds {
		p.takeSecond(&seconds[i])
	}
	for i := range firsts {
		c := &firsts[i]
		was, is := s.first.Update(c)
		if is != was {
			p.place(&c.Event, p.search(&c.Event), is-was)
		}
	}
	for second := range s.second.Between(t.From, rel.End) {
		if second.At >= t.To {
			t.OnWatermark.By(second.At + 1)
			break
		}
		for _, c := range p.fitting(&s.waiting, second) {
			p.move(c, second)
		}
	}
	s.first.Expire(t, p.within)
	s.second.Expire(t, p.within)
	s.waiting.Expire(t, p.within)
	return !s.empty()
}

// takeSecond revises the matches that a late change affects.
func (p *pattern) takeSecond(c *rel.Change) {
	var affected []candidate
	if c.At < p.From {
		affected = p.fitting(&p.state.first, &c.Event)
	}
	for i := range affected {
		affected[i].second = p.search(affected[i].first)
	}
	p.state.second.Update(c)
	for _, c := range affected {
		if second := p.search(c.first); !sameEvent(c.second, second) {
			p.move(c, second)
		}
	}
}

// fitting returns the events of a history that a second event could match. They are borrowed until the next call.
func (p *pattern) fitting(firsts *rel.History, second *rel.Event) []candidate {
	p.candidates = p.candidates[:0]
	for first, count := range firsts.Between(second.At-p.within, second.At) {
		if p.fits(first.Val, second.Val) {
			p.candidates = append(p.candidates, candidate{first: first, count: count})
		}
	}
	return p.candidates
}

// search returns an event's match among those that were before the watermark when the epoch began, or nil.
func (p *pattern) search(first *rel.Event) *rel.Event {
	for second := range p.state.second.Between(first.At+1, min(first.At+p.within+1, p.From)) {
		if p.fits(first.Val, second.Val) {
			return second
		}
	}
	return nil
}

func (p *pattern) move(c candidate, to *rel.Event) {
	p.place(c.first, c.second, -c.count)
	p.place(c.first, to, +c.count)
}

// place adds copies of an event to the matches, or if second is nil to those that wait.
func (p *pattern) place(first, second *rel.Event, diff int64) {
	if second == nil {
		p.state.waiting.Update(&rel.Change{Event: *first, Diff: diff})
	} else {
		p.out.send(p.Turn, first, second, diff)
	}
}
