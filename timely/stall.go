package timely

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gyre-dataflow/gyre/communication"
)

// explainStall returns the error for a stall. With every worker at rest no progress
// is in flight, so this worker's views are the whole truth.
func (w *Worker) explainStall() error {
	for _, d := range w.dataflows {
		if err := d.disagreement(); err != nil {
			return fmt.Errorf("timely: %w: %w", communication.ErrStalled, err)
		}
	}
	return fmt.Errorf("timely: %w: %s", communication.ErrStalled, w.diagnose())
}

// diagnose lists what is outstanding, and then how it holds each probe back.
func (w *Worker) diagnose() string {
	var work, probes []string
	for _, d := range w.dataflows {
		for c := range d.view.Pointstamps() {
			if p := d.points[c.Location]; c.Diff > 0 {
				work = append(work, describeWork(p.operator.String(), p.isInlet, c.Time, c.Diff))
				if p.operator.isFed {
					work[len(work)-1] += ", and waits for the program to advance or close it"
				}
			}
		}
		for _, p := range d.probes {
			if frontier := p.Frontier(); len(frontier) > 0 {
				probes = append(probes, p.Explain(frontier[0]).String())
			}
		}
	}
	if slices.ContainsFunc(w.early, func(m communication.Message) bool { return m.Channel.Index != absenceChannel }) {
		work = append(work, fmt.Sprintf("worker %d never built a dataflow that others did", w.Index()))
	}
	if len(work) == 0 {
		return "no dataflow has work left"
	}
	summary := strings.Join(firstFew(work, ""), "; ")
	return strings.Join(slices.Concat([]string{summary}, firstFew(probes, ""), firstFew(w.holders(), "")), "\n")
}
