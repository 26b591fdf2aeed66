package format1

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/gyre-dataflow/gyre/internal/checkpoint/state"
	"github.com/gyre-dataflow/gyre/internal/checkpoint/store"
	"github.com/gyre-dataflow/gyre/internal/record"
)

// outline is what format 1 knew of a dataflow: a line for each state, source and shaping operator, which says what it reads.
type outline struct {
	lines []line
	// first has the position of each operator's first line, if it has any.
	first map[*state.Node]int
	// tables has the state of the table that each input of one feeds.
	tables map[*state.Node]*state.State
	// sides has the operators that encode the two inputs of a keyed one. Each stands where there was a Map.
	sides map[*state.Node]bool
}

type line struct {
	node   *state.Node
	layout string
	// heir, unless nil, is the state that takes the line's pieces as they are.
	heir *state.State
	// journal, unless nil, is the state whose journal the line stands for.
	journal *state.State
}

// shaping is the operators without state that have a line.
var shaping = []string{"Map", "FlatMap", "Filter", "Negate", "Explode"}

func outlineOf(r *state.Registry) *outline {
	o := &outline{first: map[*state.Node]int{}, tables: map[*state.Node]*state.State{}, sides: map[*state.Node]bool{}}
	for _, s := range r.States {
		if s.Kind.IsTable() {
			ancestry := s.Node.Ancestry()
			o.tables[ancestry[len(ancestry)-1]] = s
		}
	}
	for _, n := range r.Nodes {
		if e := eventOperatorOf(n); e != nil && len(e.values) == 2 {
			o.sides[n.Inputs[0]], o.sides[n.Inputs[1]] = true, true
		}
	}
	for _, n := range r.Nodes {
		if lines := o.linesOf(n); len(lines) > 0 {
			o.first[n], o.lines = len(o.lines), append(o.lines, lines...)
		}
	}
	return o
}

func (o *outline) linesOf(n *state.Node) (lines []line) {
	switch table := o.tables[n]; {
	case n.History.Added || n.Role == state.Engine:
		return nil
	case table != nil:
		return []line{{node: n, layout: "journal of " + record.Layout(writeOf(table)), journal: table}}
	case n.History.Index != nil:
		return []line{{n, n.History.Index[0], stateOf(n.History.Holder, state.Trace), nil}, {n, n.History.Index[1], stateOf(n.History.Holder, state.Pending), nil}}
	case n.History.Keyed != nil:
		return eventOperatorOf(n).lines()
	case len(n.Own) == 0 && (n.HasValve || o.sides[n] || slices.Contains(shaping, n.Name)):
		return []line{{node: n}}
	}
	for _, s := range slices.DeleteFunc(slices.Clone(n.Own), func(s *state.State) bool { return s.Added }) {
		switch s.Kind {
		case state.Debt:
		case state.View: // An operator called Recall gave the view what its index had.
			return []line{{node: n}}
		case state.Sink: // It kept the changes that waited and its receipt, and opened the sink.
			lines = append(lines, line{node: n, layout: record.Layout(updateOf(s))}, line{node: n, layout: "{[]{u8}}"}, line{node: n})
		case state.Journal:
			lines = append(lines, line{n, s.Layout, s, s})
		default:
			lines = append(lines, line{n, s.Layout, s, nil})
		}
	}
	return lines
}

// stateOf returns an operator's state of a kind, or nil. The operator may be nil.
func stateOf(n *state.Node, kind state.Kind) *state.State {
	if n == nil {
		return nil
	}
	if i := slices.IndexFunc(n.Own, func(s *state.State) bool { return s.Kind == kind }); i >= 0 {
		return n.Own[i]
	}
	return nil
}

func structOf(types ...reflect.Type) reflect.Type {
	fields := make([]reflect.StructField, len(types))
	for i, t := range types {
		fields[i] = reflect.StructField{Name: fmt.Sprint("F", i), Type: t}
	}
	return reflect.StructOf(fields)
}

// writeOf returns the type in which a table logged its writes: a record and a difference, or a key, whether it is set, and a value.
func writeOf(table *state.State) reflect.Type {
	t := table.Node.History.Record
	if table.Kind == state.KeyedTable {
		return structOf(t.Field(0).Type, reflect.TypeFor[bool](), t.Field(1).Type)
	}
	return structOf(t, reflect.TypeFor[int64]())
}

// updateOf returns the type in which a sink kept its changes: a record, a time and a difference.
func updateOf(sink *state.State) reflect.Type {
	return structOf(sink.Node.History.Record, reflect.TypeFor[[7]uint64](), reflect.TypeFor[int64]())
}

// text returns a line as the job's file has it.
func (o *outline) text(i int) string {
	l := o.lines[i]
	name := l.node.Name
	if stateOf(l.node, state.View) != nil {
		name = "Recall"
	} else if o.sides[l.node] {
		name = "Map"
	}
	text := name + ": " + l.layout
	if inputs := o.inputsOf(l.node, map[*state.Node][]reading{}); o.first[l.node] == i && len(inputs) > 0 {
		text = fmt.Sprint(strings.TrimSpace(text), " after ", inputs)
	}
	return strings.TrimRight(text, ": ")
}

// A reading is a line of the outline, and the number of ways in which its records reach an operator.
type reading struct{ line, ways int }

func (r reading) String() string {
	if r.ways == 1 {
		return strconv.Itoa(r.line)
	}
	return fmt.Sprintf("%dx%d", r.ways, r.line)
}

// inputsOf returns the nearest operators upstream that have a line, in the order of an operator's inputs.
func (o *outline) inputsOf(n *state.Node, known map[*state.Node][]reading) (inputs []reading) {
	known[n] = nil // A cycle ends here.
	for _, from := range o.readBy(n) {
		more, visited := known[from]
		if line, listed := o.first[from]; listed {
			more = []reading{{line, 1}}
		} else if !visited {
			more = o.inputsOf(from, known)
		}
		for _, r := range more {
			if i := slices.IndexFunc(inputs, func(other reading) bool { return other.line == r.line }); i >= 0 {
				inputs[i].ways += r.ways
			} else {
				inputs = append(inputs, r)
			}
		}
	}
	known[n] = inputs
	return inputs
}

// readBy returns the operators that one read. The log read a journal for each table's input, and none for a sink.
func (o *outline) readBy(n *state.Node) (inputs []*state.Node) {
	if n.History.Source != nil {
		return []*state.Node{n.History.Source}
	}
	if n.Role != state.Engine {
		return n.Inputs
	}
	for _, l := range o.journals() {
		inputs = append(inputs, l.node)
	}
	return inputs
}

// journals returns the lines that had one, in the order of the numbers that they had in the log.
func (o *outline) journals() []line {
	journals := slices.DeleteFunc(slices.Clone(o.lines), func(l line) bool { return l.journal == nil })
	slices.SortFunc(journals, func(a, b line) int { return a.journal.Index - b.journal.Index })
	return journals
}

// compare fails unless the outline is the one that a folder has.
func (o *outline) compare(f *Folder) error {
	for i := range max(len(f.Outline), len(o.lines)) {
		had, has := "no further operator", "no further operator"
		if i < len(f.Outline) {
			had = strconv.Quote(f.Outline[i])
		}
		if i < len(o.lines) {
			has = strconv.Quote(o.text(i))
		}
		if had == has {
			continue
		}
		if i < len(o.lines) {
			has += " (" + o.lines[i].node.Site + ")"
		}
		return fmt.Errorf("%s: %w: its dataflow has %s where this one has %s. The folder is in format 1, so first resume it with the same dataflow",
			f.folder.Dir, store.ErrDifferentJob, had, has)
	}
	return nil
}
