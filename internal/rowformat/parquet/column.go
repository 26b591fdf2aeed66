package parquet

import (
	"reflect"
	"time"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go"

	"github.com/gyre-dataflow/gyre/internal/rowformat"
)

// A column is a part that has no others in it.
type column struct {
	index int
	form
	// observe, unless nil, is shown every value before any is written, and may change the form.
	observe func(reflect.Value)
}

// A form is a type of Parquet, and how Go's values become its own.
type form struct {
	leaf  parquet.Node
	value func(reflect.Value) (parquet.Value, error)
}

func formOf(leaf parquet.Node, value func(reflect.Value) parquet.Value) form {
	return form{leaf, func(v reflect.Value) (parquet.Value, error) { return value(v), nil }}
}

func (c *column) node() parquet.Node                             { return c.leaf }
func (c *column) shred(v reflect.Value, at levels, emit emitter) { emit(c, v, at) }

// scalarColumn returns nil unless a type has a counterpart in Parquet.
func scalarColumn(t reflect.Type) *column {
	var f form
	switch zero := reflect.Zero(t); {
	case t == reflect.TypeFor[time.Time]():
		return timeColumn()
	case t.Kind() == reflect.String:
		return stringColumn()
	case t.Kind() == reflect.Bool:
		f = formOf(parquet.Leaf(parquet.BooleanType), func(v reflect.Value) parquet.Value { return parquet.BooleanValue(v.Bool()) })
	case zero.CanInt():
		f = formOf(parquet.Int(t.Bits()), func(v reflect.Value) parquet.Value { return integer(v.Int(), t.Bits()) })
	case zero.CanUint():
		f = formOf(parquet.Uint(t.Bits()), func(v reflect.Value) parquet.Value { return integer(int64(v.Uint()), t.Bits()) })
	case t.Kind() == reflect.Float32:
		f = formOf(parquet.Leaf(parquet.FloatType), func(v reflect.Value) parquet.Value { return parquet.FloatValue(float32(v.Float())) })
	case t.Kind() == reflect.Float64:
		f = formOf(parquet.Leaf(parquet.DoubleType), func(v reflect.Value) parquet.Value { return parquet.DoubleValue(v.Float()) })
	case t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
		f = formOf(parquet.Leaf(parquet.ByteArrayType), func(v reflect.Value) parquet.Value { return parquet.ByteArrayValue(v.Bytes()) })
	default:
		return nil
	}
	return &column{form: f}
}

func integer(n int64, bits int) parquet.Value {
	if bits <= 32 {
		return parquet.Int32Value(int32(n))
	}
	return parquet.Int64Value(n)
}

// stringColumn has plain bytes if any of its values is not UTF-8.
func stringColumn() *column {
	c := &column{form: formOf(parquet.String(), func(v reflect.Value) parquet.Value { return parquet.ByteArrayValue([]byte(v.String())) })}
	c.observe = func(v reflect.Value) {
		if !utf8.ValidString(v.String()) {
			c.leaf, c.observe = parquet.Leaf(parquet.ByteArrayType), nil
		}
	}
	return c
}

// timeColumn has microseconds if those hold all its values, or else nanoseconds, or else text in RFC 3339.
func timeColumn() *column {
	micros := timeForm(parquet.Timestamp(parquet.Microsecond), func(t time.Time) parquet.Value { return parquet.Int64Value(t.UnixMicro()) })
	nanos := timeForm(parquet.Timestamp(parquet.Nanosecond), func(t time.Time) parquet.Value { return parquet.Int64Value(t.UnixNano()) })
	text := timeForm(parquet.String(), func(t time.Time) parquet.Value { return parquet.ByteArrayValue(t.AppendFormat(nil, time.RFC3339Nano)) })
	c, fitsMicros, fitsNanos := &column{form: micros}, true, true
	c.observe = func(v reflect.Value) {
		t, _ := reflect.TypeAssert[time.Time](v)
		fitsMicros = fitsMicros && time.UnixMicro(t.UnixMicro()).Equal(t)
		fitsNanos = fitsNanos && time.Unix(0, t.UnixNano()).Equal(t)
		switch {
		case fitsMicros:
		case fitsNanos:
			c.form = nanos
		default:
			c.form = text
		}
	}
	return c
}

func timeForm(leaf parquet.Node, value func(time.Time) parquet.Value) form {
	return formOf(leaf, func(v reflect.Value) parquet.Value {
		t, _ := reflect.TypeAssert[time.Time](v)
		return value(t)
	})
}

// jsonColumn holds what Parquet has no type for.
func (s *shredder) jsonColumn(t reflect.Type) (part, error) {
	appendJSON, err := rowformat.JSONOf(t)
	return s.add(&column{form: form{parquet.JSON(), func(v reflect.Value) (parquet.Value, error) {
		text, err := appendJSON(nil, v)
		return parquet.ByteArrayValue(text), err
	}}}), err
}
