package rowformat

import (
	"bytes"
	"encoding"
	"reflect"
	"strconv"

	"github.com/gyre-dataflow/gyre/internal/tabular"
)

type csvEncoder struct {
	columns []column
	// lists has an encoder for each column that is a list, since its cells are JSON.
	lists map[reflect.Type]jsonEncoder
}

// NewCSVEncoder returns an encoder whose rows have the epoch, the difference, and a cell for each field.
func NewCSVEncoder(t reflect.Type, version Version) (Encoder, error) {
	return newCSVEncoder(t, version)
}

func newCSVEncoder(t reflect.Type, version Version) (_ *csvEncoder, err error) {
	isCustom := func(t reflect.Type) bool { return t.Implements(reflect.TypeFor[encoding.TextMarshaler]()) }
	e := &csvEncoder{lists: map[reflect.Type]jsonEncoder{}}
	if e.columns, err = columnsOf(newPlanner("csv", version, isCustom), t); err != nil {
		return nil, err
	}
	for _, c := range e.columns {
		if !c.isJSON() {
			continue
		}
		if e.lists[c.typ], err = newJSONEncoder(c.typ, version); err != nil {
			return nil, err
		}
	}
	return e, nil
}

func (e *csvEncoder) Header() []byte { return e.appendNames([]byte("epoch,diff")) }

// appendNames ends a header. Each name follows a comma.
func (e *csvEncoder) appendNames(row []byte) []byte {
	for _, c := range e.columns {
		row = tabular.CSV.AppendText(append(row, ','), c.name)
	}
	return append(row, '\n')
}

func (*csvEncoder) Epoch(rows []byte) (n int, epoch []byte) {
	quoted := false
	for i, c := range rows {
		quoted = quoted != (c == '"')
		if c == '\n' && !quoted {
			epoch, _, _ = bytes.Cut(rows[:i], []byte(","))
			return i + 1, epoch
		}
	}
	return 0, nil
}

func (e *csvEncoder) AppendRow(row []byte, epoch uint64, diff int64, record any) ([]byte, error) {
	row = strconv.AppendInt(append(strconv.AppendUint(row, epoch, 10), ','), diff, 10)
	return e.appendCells(row, reflect.ValueOf(record).Elem())
}

// appendCells ends a row. Each cell follows a comma.
func (e *csvEncoder) appendCells(row []byte, record reflect.Value) (_ []byte, err error) {
	for i := range e.columns {
		if row, err = e.appendCell(append(row, ','), &e.columns[i], record); err != nil {
			return nil, err
		}
	}
	return append(row, '\n'), nil
}

// appendCell leaves the cell empty if the value is absent. One that is present and empty is in quotes, as PostgreSQL writes it.
func (e *csvEncoder) appendCell(row []byte, c *column, v reflect.Value) ([]byte, error) {
	for _, f := range c.path {
		v = f.in(v)
		if f.kind != maybe {
			continue
		}
		if !v.Field(maybeOK).Bool() {
			return row, nil
		}
		v = v.Field(maybeVal)
	}
	longer, err := e.appendValue(row, c.shape, v)
	if len(longer) == len(row) && c.isOptional() {
		longer = append(longer, `""`...)
	}
	return longer, err
}

func (e *csvEncoder) appendValue(row []byte, s *shape, v reflect.Value) ([]byte, error) {
	switch {
	case s.kind == timestamp:
		return appendTime(row, v), nil
	case s.kind == custom:
		text, err := v.Interface().(encoding.TextMarshaler).MarshalText()
		return tabular.CSV.AppendText(row, string(text)), err
	case s.isJSON():
		list := e.lists[s.typ]
		text, err := list.appendValue(nil, list.record, v)
		return tabular.CSV.AppendText(row, string(text)), err
	case v.Kind() == reflect.String:
		return tabular.CSV.AppendText(row, v.String()), nil
	}
	return appendScalar(row, v), nil
}
