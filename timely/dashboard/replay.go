package dashboard

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/gyre-dataflow/gyre/timely/eventlog"
)

// Replay returns a page that steps through a recording, which it takes over. A step is one change to the pointstamps: an operator's run, or something that the program did.
func Replay(run eventlog.Run, records []eventlog.Record) (*Page, error) {
	m, err := newModel(run)
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(records, func(a, b eventlog.Record) int { return cmp.Compare(a.At, b.At) })
	r := &replay{records: records, model: m, applied: len(records)}
	for i, record := range records {
		if err := m.apply(record); err != nil {
			return nil, err
		}
		_, progressed := record.Event.(*eventlog.Progressed)
		if _, built := record.Event.(*eventlog.Built); progressed || built && len(r.ends) == 0 {
			r.ends = append(r.ends, i+1)
		}
	}
	r.ends = append(r.ends, len(records))
	p := New()
	p.model, p.replay = m, r
	return p, nil
}

// A replay is records, and a model of some of them.
type replay struct {
	records []eventlog.Record
	ends    []int // of each step's records
	model   *model
	applied int
}

type stepView struct {
	Index, Last int
	// Lines say what happened in it, and Operators had a part in that.
	Lines     []string
	Dataflow  int
	Operators []int
}

func (r *replay) seek(step int) *stepView {
	step = min(max(step, 0), len(r.ends)-1)
	if r.applied > r.ends[step] {
		r.model, _ = newModel(r.model.run) // It has been made before.
		r.applied = 0
	}
	for ; r.applied < r.ends[step]; r.applied++ {
		_ = r.model.apply(r.records[r.applied]) // Each has been applied before.
	}
	v := &stepView{Index: step, Last: len(r.ends) - 1, Lines: []string{"The recording ends."}}
	if step < v.Last {
		r.narrate(v)
	}
	return v
}

// narrate tells what the last record's worker has done since its step before.
func (r *replay) narrate(v *stepView) {
	last := r.records[r.applied-1]
	d := r.model.dataflows[last.Dataflow]
	progressed, ok := last.Event.(*eventlog.Progressed)
	if v.Dataflow = last.Dataflow; !ok || d == nil {
		v.Lines = []string{"The dataflow is built. Each worker holds a capability for the least time at every outlet."}
		return
	}
	v.Lines = []string{fmt.Sprintf("Worker %d returns from building, or its program feeds an input.", last.Worker)}
	var ran bool
	var messages []string
	for _, record := range slices.Backward(r.records[:r.applied-1]) {
		if record.Worker != last.Worker {
			continue
		}
		_, built := record.Event.(*eventlog.Built)
		if _, earlier := record.Event.(*eventlog.Progressed); earlier || built || record.Dataflow != last.Dataflow {
			break
		}
		if e, ok := record.Event.(*eventlog.Ran); ok && !d.Operators[e.Operator].Fused {
			if ran {
				break
			}
			ran, v.Lines[0] = true, fmt.Sprintf("Worker %d runs %s.", last.Worker, d.Operators[e.Operator].Name)
			v.Operators = append(v.Operators, e.Operator)
		} else if line := d.narrateMessage(record.Event, v); line != "" {
			messages = append(messages, line)
		}
	}
	slices.Reverse(messages)
	v.Lines = append(v.Lines, messages...)
	for _, c := range progressed.Changes {
		p, what := d.Points[c.Location], "capability of"
		if p.Kind == eventlog.Inlet {
			what = "message for"
		}
		v.Lines = append(v.Lines, fmt.Sprintf("%+d %s %s at %s", c.Diff, what, d.Operators[p.Operator].Name, d.timeAt(int(c.Location), c.Time)))
	}
}

// narrateMessage adds the sender of one to the step, and words those that are read or sent by a scheduled operator or round a loop.
func (d *dataflow) narrateMessage(event eventlog.Event, v *stepView) string {
	switch e := event.(type) {
	case *eventlog.Received:
		return fmt.Sprintf("It reads %s at %s.", counted(e.Records, "record"), d.timeAt(e.Point, e.Time))
	case *eventlog.Sent:
		op := d.Points[e.Point].Operator
		if v.Operators = append(v.Operators, op); d.closesLoop[op] {
			return fmt.Sprintf("Round the loop: %s, now at %s.", counted(e.Records, "record"), d.timeAt(e.Point, e.Time))
		} else if !d.Operators[op].Fused {
			return fmt.Sprintf("It sends %s at %s.", counted(e.Records, "record"), d.timeAt(e.Point, e.Time))
		}
	}
	return ""
}
