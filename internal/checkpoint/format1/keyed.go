package format1

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/gyre-dataflow/gyre/arrange"
	"github.com/gyre-dataflow/gyre/internal/checkpoint/mirror"
	"github.com/gyre-dataflow/gyre/internal/checkpoint/state"
	"github.com/gyre-dataflow/gyre/internal/column"
	"github.com/gyre-dataflow/gyre/internal/partition"
	"github.com/gyre-dataflow/gyre/internal/record"
	"github.com/gyre-dataflow/gyre/internal/rel"
	"github.com/gyre-dataflow/gyre/internal/temporal"
	"github.com/gyre-dataflow/gyre/internal/wire"
)

// This file converts the state of keyed operators. Format 1 copied the memory of Go structs, field by field and without padding. So
// any type with the same fields in the same order reads it, and the types that are built here stand for those that wrote it.

var (
	intType, boolType = reflect.TypeFor[int64](), reflect.TypeFor[bool]()
	timerType         = reflect.TypeFor[rel.Timer]()
)

// moment is the last epoch that an operator on events took, with its clock and the watermarks before and after it.
type moment struct {
	Epoch           [7]uint64
	Clock, From, To int64
}

// eventOperator is a keyed operator of package eventtime. It had a line for each of: the bounds of forgotten sessions, if it has
// sessions; its moment; the changes of later epochs; their marks; and its entries.
type eventOperator struct {
	node        *state.Node
	key, result reflect.Type
	values      []reflect.Type
	// The states that it has now. Bounds may be nil, and pending has one for each input.
	bounds, latest, marks, rows *state.State
	pending                     []*state.State
}

// eventOperatorOf returns nil if a node is no such operator.
func eventOperatorOf(n *state.Node) *eventOperator {
	types := n.History.Keyed
	if types == nil {
		return nil
	}
	e := &eventOperator{node: n, key: types[0], values: types[1 : len(types)-1], result: types[len(types)-1]}
	own := slices.DeleteFunc(slices.Clone(n.Own), func(s *state.State) bool { return s.Added })
	if len(own) > len(e.values)+3 {
		e.bounds, own = own[0], own[1:]
	}
	e.latest, e.marks, e.pending, e.rows = own[0], own[1], own[2:len(own)-1], own[len(own)-1]
	return e
}

// value returns the type of the values that it read. Two inputs were one, whose values had a flag for the second, and then both.
func (e *eventOperator) value() reflect.Type {
	if len(e.values) == 2 {
		return structOf(boolType, e.values[0], e.values[1])
	}
	return e.values[0]
}

// change returns the type of a time, a key, a value and a difference.
func (e *eventOperator) change() reflect.Type { return structOf(intType, e.key, e.value(), intType) }

// output returns the type of the records that it sent.
func (e *eventOperator) output() reflect.Type {
	switch byteType := reflect.TypeFor[uint8](); e.node.Name {
	case "Aggregate": // A pane had a key, a window, a sum, a count, a timing, an index and a mode.
		return structOf(e.key, intType, intType, e.result, intType, byteType, reflect.TypeFor[int](), byteType)
	case "Last":
		return structOf(e.key, e.result)
	}
	return e.result
}

func (e *eventOperator) lines() (lines []line) {
	if e.bounds != nil {
		lines = append(lines, line{node: e.node, layout: e.bounds.Layout})
	}
	entries := fmt.Sprint(record.Layout(structOf(e.key, e.value())), " to ", record.Layout(e.output()), strings.TrimPrefix(e.rows.Layout, rel.KeyedEncoding))
	return append(lines,
		line{node: e.node, layout: record.Layout(reflect.TypeFor[moment]())},
		line{node: e.node, layout: record.Layout(e.change())},
		line{node: e.node, layout: e.marks.Layout, heir: e.marks},
		line{node: e.node, layout: entries})
}

// migrateEventState converts any state of the operator but its marks, which are carried over as they are.
func (m *migration) migrateEventState(e *eventOperator, s *state.State) error {
	momentLine := m.first[e.node]
	if e.bounds != nil {
		momentLine++
	}
	switch s {
	case e.bounds:
		return m.migrateSessionBounds(s, momentLine-1)
	case e.latest:
		return m.migrateMoment(s, momentLine)
	case e.rows:
		return m.migrateEntries(s, momentLine+3, formatOf(e.key, record.Key), e.readEntry)
	}
	return m.migratePending(e, slices.Index(e.pending, s), momentLine+1)
}

// addList writes a state as [state.List] does.
func addList[T any](m *migration, s *state.State, values ...T) error {
	return m.addBlob(s, 0, slices.Values([][]byte{state.Append(state.Append(nil, struct{}{}), values...)}))
}

// migrateSessionBounds gives every bin the greatest bound, since the keys that shared each are now in any. The bounds are more than
// four gaps behind the horizon, where sessions may refuse an event in any case.
func (m *migration) migrateSessionBounds(s *state.State, line int) error {
	list, err := m.readList(line, reflect.TypeFor[temporal.SessionBound]())
	if err != nil || list.Len() == 0 {
		return err
	}
	greatest := slices.MaxFunc(list.Interface().([]temporal.SessionBound), func(a, b temporal.SessionBound) int { return cmp.Compare(a.End, b.End) })
	bounds := make([]temporal.SessionBound, partition.Bins)
	for bin := range bounds {
		bounds[bin] = temporal.SessionBound{Bin: uint64(bin), End: greatest.End}
	}
	return addList(m, s, bounds...)
}

func (m *migration) migrateMoment(s *state.State, line int) error {
	list, err := m.readList(line, reflect.TypeFor[moment]())
	if err != nil || list.Len() == 0 {
		return err
	}
	last := list.Interface().([]moment)[0]
	return addList(m, s, rel.SavedMark{last.To, last.Clock})
}

// migratePending converts one input's changes in later epochs.
func (m *migration) migratePending(e *eventOperator, input, line int) error {
	var pages []*arrange.Page
	maker := rel.NewEventPages(partition.Among(1))
	keys, vals := formatOf(e.key, record.Key), formatOf(e.values[input], record.Value)
	err := m.ReadLine(line)(func(block []byte) error {
		r := wire.NewReader(block)
		for r.Len() > 0 {
			epoch, changes := state.ReadOne[uint64](r), readValues(r, e.change())
			maker.Keys.Reset(keys.Shape())
			maker.Vals.Reset(vals.Shape())
			for _, c := range changes.Seq2() {
				if val, from := e.sideOf(c.Field(2)); from == input {
					maker.Keys.AddCode(codeOf(keys, c.Field(1)))
					maker.Vals.AddCode(codeOf(vals, val))
					maker.Add(c.Field(0).Int(), c.Field(3).Int())
				}
			}
			for _, p := range maker.Split(epoch) {
				pages = append(pages, p.Page)
			}
		}
		return r.Finish()
	})
	if err != nil {
		return err
	}
	return m.addPages(e.pending[input], pages)
}

// sideOf returns the part of a value that is in use, and the input that it is from.
func (e *eventOperator) sideOf(value reflect.Value) (reflect.Value, int) {
	switch {
	case len(e.values) == 1:
		return value, 0
	case value.Field(0).Bool():
		return value.Field(2), 1
	}
	return value.Field(1), 0
}

// migrateEntries converts a map. Each worker had a piece with all its entries, and then pieces with those that had changed. An entry
// is the ordered encoding of a key and then its value, which is empty if the key was removed. Read gives the rows of a value.
func (m *migration) migrateEntries(s *state.State, line int, keys *record.Format, read func(*wire.Reader, *mirror.Writer)) error {
	entries := map[string][]byte{}
	err := m.ReadLine(line)(func(block []byte) error {
		r := wire.NewReader(block)
		for r.Len() > 0 {
			key, value := string(r.Bytes()), r.Bytes()
			entries[key] = slices.Clone(value)
		}
		return r.Finish()
	})
	if err != nil {
		return err
	}
	w := mirror.NewWriter(keys.Shape())
	var encoded column.Records
	for key, value := range entries {
		if len(value) == 0 {
			continue
		}
		encoded.Reset(keys.Shape())
		keys.EncodeOrdered(&encoded, []byte(key))
		w.SetKey(column.Code(encoded.AppendCode(nil, 0)))
		r := wire.NewReader(value)
		read(r, w)
		if err := r.Finish(); err != nil {
			return m.folder.Damaged("checkpoint", "the state of %s: %v", s.Node.Name, err)
		}
	}
	if batch := w.Batch(); batch != nil {
		return m.addPages(s, batch.Pages())
	}
	return nil
}

// keepValue reads an entry of a timely.Keyed, whose encoding has not changed.
func keepValue(r *wire.Reader, w *mirror.Writer) {
	w.Add(mirror.Row{Data: string(r.Take(r.Len())), Count: 1})
}

// readEntry reads a key's two timers, and then the state of its operator.
func (e *eventOperator) readEntry(r *wire.Reader, w *mirror.Writer) {
	timers := state.ReadOne[[2]rel.Timer](r)
	timers[0].Save(w, rel.WatermarkTimerTag)
	timers[1].Save(w, rel.ClockTimerTag)
	if e.node.Name == "Aggregate" {
		e.readWindows(r, w)
	}
	for i, value := range e.values {
		readHistory(r, w, []mirror.Tag{temporal.FirstTag, temporal.SecondTag}[i], value)
	}
	switch e.node.Name {
	case "FollowedBy":
		readHistory(r, w, temporal.WaitingTag, e.values[0])
	case "Last":
		for _, shown := range readValues(r, structOf(e.result, intType)).Seq2() {
			if shown.Field(1).Int() > 0 {
				w.Add(mirror.Row{Tag: temporal.ShownTag, Data: string(codeOf(formatOf(e.result, record.Value), shown.Field(0))), Count: 1})
			}
		}
	}
}

// readHistory reads a flag, and if that is set some events. Each has a time, a value, a count and a priority.
func readHistory(r *wire.Reader, w *mirror.Writer, tag mirror.Tag, value reflect.Type) {
	if r.Below(2) == 0 {
		return
	}
	format := formatOf(value, record.Value)
	for _, event := range readValues(r, structOf(intType, value, intType, intType)).Seq2() {
		w.Add(mirror.Row{Tag: tag, At: event.Field(0).Int(), Data: string(codeOf(format, event.Field(1))), Count: event.Field(2).Int()})
	}
}

// readWindows reads the open windows, then the earliest of their timers, and the end of the last final session.
func (e *eventOperator) readWindows(r *wire.Reader, w *mirror.Writer) {
	format, bounds := formatOf(e.result, record.Value), reflect.TypeFor[temporal.Window]()
	sum, shown := structOf(e.result, intType), reflect.SliceOf(structOf(bounds, e.result))
	for _, window := range readValues(r, structOf(bounds, sum, sum, intType, intType, timerType, boolType, shown)).Seq2() {
		saved := temporal.SavedWindow{
			Window: window.Field(0).Interface().(temporal.Window), Unshown: window.Field(3).Int(), Panes: window.Field(4).Int(),
			Timer: window.Field(5).Interface().(rel.Timer), HasFired: window.Field(6).Bool(),
		}
		saved.Total, saved.TotalCount = savedSum(format, window.Field(1))
		saved.Fresh, saved.FreshCount = savedSum(format, window.Field(2))
		for _, result := range window.Field(7).Seq2() {
			saved.Shown = append(saved.Shown, temporal.Shown{Window: result.Field(0).Interface().(temporal.Window), Val: codeOf(format, result.Field(1))})
		}
		w.Add(saved.Row())
	}
	timers := state.ReadOne[[2]rel.Timer](r)
	timers[1].Save(w, temporal.ClosedTag)
}

// savedSum returns the code and the count of a sum. That of no events was the zero value, and now has no code.
func savedSum(format *record.Format, sum reflect.Value) (column.Code, int64) {
	if sum.IsZero() {
		return "", 0
	}
	return codeOf(format, sum.Field(0)), sum.Field(1).Int()
}

func formatOf(t reflect.Type, role record.Role) *record.Format {
	format, _ := record.FormatOf(t, role) // The operator has checked the type.
	return format
}

func codeOf(format *record.Format, value reflect.Value) column.Code {
	return column.Code(format.AppendCode(nil, value.Addr().Interface()))
}
