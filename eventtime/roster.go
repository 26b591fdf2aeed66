package eventtime

import (
	"fmt"

	"github.com/gyre-dataflow/gyre/internal/hook"
	"github.com/gyre-dataflow/gyre/timely"
)

// roster lists the sources of one dataflow on one worker. They are built by unrelated calls, and yet a reader that has nothing to
// read must follow the others.
//
// A reader acts on what it learns here only through its reports, which are logged. So a replay does not depend on when it learnt it.
type roster struct {
	readers []*Reader
	merges  []*watermarkMerge
	// marked is the epoch after the latest in which any collection has had a mark.
	marked uint64
	// timed counts the operators that have timers.
	timed int
	// namesakes counts the sources that have each name.
	namesakes map[string]int
}

func rosterOf(s *timely.Scope) *roster { return hook.Attachment[roster](s.Dataflow().Hooks()) }

// uniqueName numbers the sources that share a name, from the second, so that no two records have one place.
func (r *roster) uniqueName(name string) string {
	if r.namesakes == nil {
		r.namesakes = map[string]int{}
	}
	r.namesakes[name]++
	if n := r.namesakes[name]; n > 1 {
		return fmt.Sprintf("%s (%d)", name, n)
	}
	return name
}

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
