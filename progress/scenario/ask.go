package scenario

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/gyre-dataflow/gyre/progress"
)

var questions = map[string]func(*lab, *words) ([]string, error){
	"frontier": askFrontier, "pointstamps": askPointstamps, "why": askWhy, "links": askLinks, "watermarks": askWatermarks,
}

func askFrontier(l *lab, w *words) (lines []string, err error) {
	who := w.observer()
	var places []progress.Location
	for len(w.rest) > 0 {
		places = append(places, w.location())
	}
	if err := w.end(); err != nil {
		return nil, err
	}
	if places == nil {
		for at := range progress.Location(l.graph.Len()) {
			places = append(places, at)
		}
	}
	for _, at := range places {
		lines = append(lines, fmt.Sprintf("%s %v", l.names[at], who.Frontier(at)))
	}
	return lines, nil
}

func askPointstamps(l *lab, w *words) ([]string, error) {
	who := w.observer()
	if err := w.end(); err != nil {
		return nil, err
	}
	return orElse(l.describeChanges(slices.Collect(who.Pointstamps())), "none"), nil
}

func (l *lab) describeChanges(changes []change) (lines []string) {
	for _, c := range changes {
		lines = append(lines, fmt.Sprintf("%s %v %+d", l.names[c.Location], c.Time, c.Diff))
	}
	return lines
}

// orElse gives an empty answer a line, so that a script can expect it.
func orElse(lines []string, otherwise string) []string {
	if len(lines) == 0 {
		return []string{otherwise}
	}
	return lines
}

func askWhy(l *lab, w *words) (lines []string, err error) {
	who, p := w.observer(), w.pointstamp()
	if err := w.end(); err != nil {
		return nil, err
	}
	for _, cause := range who.Explain(p.Location, p.Time) {
		line := fmt.Sprintf("%s x%d", l.describe(cause.Route[0]), cause.Count)
		for _, next := range cause.Route[1:] {
			line += " -> " + l.describe(next)
		}
		lines = append(lines, line)
	}
	return orElse(lines, "it is complete"), nil
}

func askLinks(l *lab, w *words) (lines []string, err error) {
	if err := w.end(); err != nil {
		return nil, err
	}
	for _, from := range l.workers {
		for _, k := range from.links {
			for _, batch := range k.batches {
				lines = append(lines, fmt.Sprintf("%s -> %s: %s", from.name, k.to.name, strings.Join(l.describeChanges(batch), ", ")))
			}
		}
	}
	return orElse(lines, "none"), nil
}

const endOfTime = math.MaxUint64

// askWatermarks plays the rule of stream processors without loops: a watermark is an epoch, which starts at
// zero, and rises to the least of its location's own work and the watermarks of those before it.
func askWatermarks(l *lab, w *words) (lines []string, err error) {
	if err := w.end(); err != nil {
		return nil, err
	}
	marks := make([]uint64, l.graph.Len())
	for raised := l.raise(marks); !slices.Equal(raised, marks); raised = l.raise(marks) {
		marks = raised
	}
	for at, mark := range marks {
		if mark == endOfTime {
			lines = append(lines, l.names[at]+" done")
		} else {
			lines = append(lines, fmt.Sprint(l.names[at], " ", mark))
		}
	}
	return lines, nil
}

func (l *lab) raise(marks []uint64) []uint64 {
	raised := slices.Repeat([]uint64{endOfTime}, len(marks))
	for c := range l.truth.Pointstamps() {
		raised[c.Location] = min(raised[c.Location], c.Time.Epoch())
	}
	for from, mark := range marks {
		for to := range l.graph.Edges(progress.Location(from)) {
			raised[to] = min(raised[to], mark)
		}
	}
	return raised
}
