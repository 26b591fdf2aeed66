package timely

import (
	"fmt"
	"strings"
)

// Explanation says why a time is not complete at a probe or an inlet, as far as one worker has heard.
type Explanation struct {
	// At is the place and the time in question.
	At Stop
	// Causes is empty if the time is complete, or the dataflow has been dropped and will never complete it.
	Causes  []Cause
	Dropped bool
}

// Cause is outstanding work that could still result in a time.
type Cause struct {
	// Route starts at the operator that has the work, and ends where the question was asked.
	// It leaves out fused operators, such as [Map] and feedback edges.
	Route []Stop
	// Unread says that the work is messages for that operator. Otherwise it is capabilities.
	Unread bool
	// Count is how many there are, on all workers together.
	Count int64
}

// Stop is an operator, and the earliest time at which some work could reach it.
type Stop struct {
	// Operator and Site are as in an [Error].
	Operator, Site string
	Time           Time
}

// Explain says why [Probe.Done] is false for t. It searches the dataflow, so it is for diagnosis.
// A dataflow that is being built, or has ended, has nothing to explain.
func (p *Probe) Explain(t Time) Explanation { return p.point.explain(t) }

// Explain says why the inlet's frontier has not passed t, as [Probe.Explain] does.
func (in *Inlet[T]) Explain(t Time) Explanation { return in.core.point.explain(t) }

func (p *point) explain(t Time) Explanation {
	d, e := p.operator.dataflow, Explanation{At: p.stop(t)}
	e.Dropped = d.dropped
	if d.building() || d.dropped || d.points == nil {
		return e
	}
	for _, found := range d.view.Explain(p.location, t) {
		cause := Cause{Unread: d.points[found.Route[0].Location].isInlet, Count: found.Count}
		var previous *Operator
		for _, step := range found.Route {
			if at := d.points[step.Location]; at.operator != previous || step.Time != cause.Route[len(cause.Route)-1].Time {
				cause.Route, previous = append(cause.Route, at.stop(step.Time)), at.operator
			}
		}
		e.Causes = append(e.Causes, cause)
	}
	return e
}

func (p *point) stop(t Time) Stop { return Stop{p.operator.name, p.operator.site, t} }

// String lists the first few causes, each with its route, on several lines.
func (e Explanation) String() string {
	if e.Dropped {
		return fmt.Sprintf("the dataflow of %s has been dropped", e.At.place())
	}
	if len(e.Causes) == 0 {
		return fmt.Sprintf("nothing holds %v back at %s", e.At.Time, e.At.place())
	}
	var lines []string
	for _, cause := range e.Causes {
		first := cause.Route[0]
		line := "  " + describeWork(first.place(), cause.Unread, first.Time, cause.Count)
		for _, stop := range cause.Route[1:] {
			line += fmt.Sprintf("\n    -> %s at %v", stop.place(), stop.Time)
		}
		lines = append(lines, line)
	}
	return fmt.Sprintf("%v is not complete at %s:\n%s", e.At.Time, e.At.place(), strings.Join(firstFew(lines, "  "), "\n"))
}

func (s Stop) place() string { return fmt.Sprintf("%s (%s)", s.Operator, s.Site) }

func describeWork(operator string, unread bool, t Time, count int64) string {
	what := "holds a capability for"
	if unread {
		what = "has not read a message at"
	}
	if count == 1 {
		return fmt.Sprintf("%s %s %v", operator, what, t)
	}
	return fmt.Sprintf("%s %s %v, %d times over", operator, what, t, count)
}

// firstFew cuts a long list short, with an item that counts the rest.
func firstFew(items []string, indent string) []string {
	const most = 8
	if len(items) <= most {
		return items
	}
	return append(items[:most:most], fmt.Sprintf("%sand %d more", indent, len(items)-most))
}
