package eventtime

import (
	"github.com/gyre-dataflow/gyre/timely"
)

// roster lists the sources of one dataflow on one worker. They are built by unrelated calls, and yet a reader that has nothing to
// read must follow the others.
//
// A reader acts on what it learns here only through its reports, which are logged. So a replay does not depend on when it learnt it.
type roster struct {
	readers []*Reader
	merges  []*watermarkMerge
	// Some collection has had a mark in the epoch before marked.
	marked uint64
	// timed counts the operators that have timers.
	timed int
}

func rosterOf(s *timely.Scope) *roster { return timely.Attachment[roster](s.Dataflow()) }

// addCollection lets the readers follow the watermark and the epochs of a collection's events.
func (r *roster) addCollection(m *merger) {
	r.merges = append(r.merges, m.merge)
	m.merged = func(epoch uint64) {
		r.marked = max(r.marked, epoch+1)
		for _, reader := range r.readers {
			reader.operator.Activate()
		}
	}
}
