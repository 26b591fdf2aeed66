package store

import (
	"slices"

	"github.com/gyre-dataflow/gyre/internal/checkpoint/state"
)

// Past is the entries of some segments of the log. They stay compressed until they are asked for, so a replay needs little more memory than
// the run that it repeats. A nil Past has none.
type Past struct {
	frames [][]byte
	// framesOf has, for each state, the positions of the frames that have its entries.
	framesOf map[int][]int
	// States are replayed side by side, so the entries of the last frame that was decoded are kept.
	decoded int
	entries []state.Entry
}

// Past reads some segments, and checks that all their entries can be decoded.
func (l Log) Past(segments []Segment) (*Past, error) {
	p := &Past{framesOf: map[int][]int{}, decoded: -1}
	err := l.eachFrame(segments, func(frame []byte) error {
		entries, err := appendEntries(nil, frame)
		for _, e := range entries {
			if known := p.framesOf[e.State]; len(known) == 0 || known[len(known)-1] != len(p.frames) {
				p.framesOf[e.State] = append(known, len(p.frames))
			}
		}
		p.frames = append(p.frames, frame)
		return err
	})
	return p, err
}

// IsEmpty reports whether no state has entries.
func (p *Past) IsEmpty() bool { return p == nil || len(p.framesOf) == 0 }

// Has reports whether a state has any.
func (p *Past) Has(s int) bool { return p != nil && len(p.framesOf[s]) > 0 }

// Take removes and returns the next of a state's entries, in order of epoch, or nil if it has no more.
func (p *Past) Take(s int) []state.Entry {
	if !p.Has(s) {
		return nil
	}
	entries := p.decode(p.framesOf[s][0], s)
	p.framesOf[s] = p.framesOf[s][1:]
	if len(p.framesOf[s]) == 0 {
		delete(p.framesOf, s)
	}
	if len(p.framesOf) == 0 {
		*p = Past{}
	}
	return entries
}

// All returns all of a state's entries, and leaves them there.
func (p *Past) All(s int) (entries []state.Entry) {
	if p == nil {
		return nil
	}
	for _, frame := range p.framesOf[s] {
		entries = append(entries, p.decode(frame, s)...)
	}
	return entries
}

func (p *Past) decode(frame, s int) []state.Entry {
	if frame != p.decoded {
		p.decoded = frame
		p.entries, _ = appendEntries(nil, p.frames[frame]) // It has been decoded before.
	}
	return slices.DeleteFunc(slices.Clone(p.entries), func(e state.Entry) bool { return e.State != s })
}
