package durable

import (
	"cmp"
	"encoding"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/gyre-dataflow/gyre/differential"
	"github.com/gyre-dataflow/gyre/internal/cell"
)

// csvEncoder has a column for each field that is not a struct, however deep. The results of windows and joins nest, and
// libraries for CSV flatten only the fields that are tagged for it.
type csvEncoder[T any] struct{ columns []column }

type column struct {
	name string
	path []int
}

func newCSVEncoder[T any]() (*csvEncoder[T], error) {
	columns, err := appendColumns(nil, reflect.TypeFor[T](), column{})
	return &csvEncoder[T]{columns}, err
}

func appendColumns(columns []column, t reflect.Type, at column) (_ []column, err error) {
	if t.Kind() != reflect.Struct || t.Implements(reflect.TypeFor[encoding.TextMarshaler]()) {
		return append(columns, column{cmp.Or(at.name, "record"), at.path}), nil
	}
	for field := range t.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("csv"), ",")
		switch {
		case name == "-":
			continue
		case !field.IsExported():
			return nil, fmt.Errorf("the field %s of %v is not exported; tag it `csv:\"-\"` to leave it out", field.Name, t)
		case name == "" && field.Anonymous && field.Type.Kind() == reflect.Struct:
			name = at.name
		default:
			name = strings.TrimPrefix(at.name+"."+cmp.Or(name, field.Name), ".")
		}
		if columns, err = appendColumns(columns, field.Type, column{name, slices.Concat(at.path, field.Index)}); err != nil {
			return nil, err
		}
	}
	return columns, nil
}

func (e *csvEncoder[T]) heading() []byte {
	row := []byte("epoch,diff")
	for _, c := range e.columns {
		row = cell.Append(append(row, ','), c.name)
	}
	return append(row, '\n')
}

func (e *csvEncoder[T]) appendRow(row []byte, u *differential.Update[T]) (_ []byte, err error) {
	row = strconv.AppendInt(append(strconv.AppendUint(row, u.Time.Epoch(), 10), ','), u.Diff, 10)
	for _, c := range e.columns {
		value := reflect.ValueOf(&u.Record).Elem()
		for _, i := range c.path {
			value = value.Field(i)
		}
		if row, err = appendValue(append(row, ','), value); err != nil {
			return nil, err
		}
	}
	return append(row, '\n'), nil
}

// appendValue writes a list as JSON.
func appendValue(row []byte, v reflect.Value) ([]byte, error) {
	var text []byte
	var err error
	switch marshaler, marshals := reflect.TypeAssert[encoding.TextMarshaler](v); {
	case marshals:
		text, err = marshaler.MarshalText()
	case v.Kind() == reflect.String:
		return cell.Append(row, v.String()), nil
	case v.CanInt():
		return strconv.AppendInt(row, v.Int(), 10), nil
	case v.CanUint():
		return strconv.AppendUint(row, v.Uint(), 10), nil
	case v.CanFloat():
		return strconv.AppendFloat(row, v.Float(), 'g', -1, v.Type().Bits()), nil
	default:
		text, err = json.Marshal(v.Interface())
	}
	return cell.Append(row, string(text)), err
}
