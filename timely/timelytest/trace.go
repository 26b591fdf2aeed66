package timelytest

import (
	"bytes"
	"fmt"
	"io"
	"strings"

	"github.com/gyre-dataflow/gyre/internal/witness"
	"github.com/gyre-dataflow/gyre/progress"
	"github.com/gyre-dataflow/gyre/timely"
)

// trace writes down the protocol of one dataflow, in the format that proofs/README.md gives. A nil
// trace writes nothing.
type trace struct {
	text  bytes.Buffer
	ports []witness.Port
	// taken is the messages that each worker has read since it last published. In the model each is
	// a capability until then; the engine needs none, as it publishes only between runs of operators.
	taken [][]witness.Change
}

func newTrace(d witness.Dataflow, workers int) *trace {
	t := &trace{ports: d.Ports, taken: make([][]witness.Change, workers)}
	fmt.Fprintf(&t.text, "dataflow %d workers %d\n", d.ID, workers)
	for at, port := range d.Ports {
		fmt.Fprintf(&t.text, "location %d depth %d # %q\n", at, d.Graph.Depth(progress.Location(at)), port.Operator)
	}
	for from := range progress.Location(d.Graph.Len()) {
		for to, path := range d.Graph.Edges(from) {
			fmt.Fprintf(&t.text, "edge %d %d %s\n", from, to, tight(path))
		}
	}
	for _, c := range d.Initial {
		fmt.Fprintf(&t.text, "initial %d %s\n", c.Location, tight(c.Time))
	}
	return t
}

// tight makes each time one word.
func tight(s fmt.Stringer) string { return strings.ReplaceAll(s.String(), ", ", ",") }

func (t *trace) record(worker int, c witness.Change) {
	if t == nil {
		return
	}
	switch isMessage := t.ports[c.Location].IsInlet; {
	case isMessage && c.Diff > 0:
		t.operate(worker, "send", c)
	case isMessage:
		t.operate(worker, "take", c)
		t.taken[worker] = append(t.taken[worker], c)
	case c.Diff > 0:
		t.operate(worker, "hold", c)
	default:
		t.operate(worker, "drop", c)
	}
}

func (t *trace) operate(worker int, verb string, c witness.Change) {
	for range max(c.Diff, -c.Diff) {
		fmt.Fprintf(&t.text, "%d %s %d %s\n", worker, verb, c.Location, tight(c.Time))
	}
}

func (t *trace) publish(worker int, batch []witness.Change) {
	if t == nil {
		return
	}
	for _, c := range t.taken[worker] {
		t.operate(worker, "drop", c)
	}
	if t.taken[worker] = nil; len(batch) == 0 {
		return
	}
	fmt.Fprintf(&t.text, "%d publish", worker)
	for _, c := range batch {
		fmt.Fprintf(&t.text, " %d %s %+d", c.Location, tight(c.Time), c.Diff)
	}
	t.text.WriteByte('\n')
}

func (t *trace) apply(worker, sender int) {
	if t != nil {
		fmt.Fprintf(&t.text, "%d apply %d\n", worker, sender)
	}
}

func (t *trace) frontier(worker int, at progress.Location, times timely.Frontier) {
	if t == nil {
		return
	}
	fmt.Fprintf(&t.text, "%d frontier %d", worker, at)
	for _, time := range times {
		t.text.WriteString(" " + tight(time))
	}
	t.text.WriteByte('\n')
}

func (t *trace) writeTo(w io.Writer) error {
	if t == nil {
		return nil
	}
	_, err := t.text.WriteTo(w)
	return err
}
