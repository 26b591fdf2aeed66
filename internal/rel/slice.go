package rel

import (
	"reflect"

	"github.com/gyre-dataflow/gyre/internal/column"
	"github.com/gyre-dataflow/gyre/internal/record"
)

// Slice is records that are Go values. A pointer to one is [Records].
type Slice[T any] []T

// SliceOf returns the records of a chunk whose type is that of [TypeOf].
func SliceOf[T any](data Records) []T { return *data.(*Slice[T]) }

// Resize gives the slice n elements of any value, and returns them.
func (s *Slice[T]) Resize(n int) []T {
	if n > cap(*s) {
		*s = make([]T, n, max(n, 2*cap(*s)))
	}
	*s = (*s)[:n]
	return *s
}

// Gather is that of [Records].
func (s *Slice[T]) Gather(src Records, positions []int) {
	from, to := SliceOf[T](src), s.Resize(len(positions))
	for i, position := range positions {
		to[i] = from[position]
	}
}

// TypeOf returns the type of Go values. To be indexed by key they must be structs whose two fields are the key and the value.
func TypeOf[T any]() Type { return goType{(*Slice[T])(nil)} }

// goType has a nil pointer to a [Slice].
type goType struct{ slice Records }

func (t goType) record() reflect.Type { return reflect.TypeOf(t.slice).Elem().Elem() }

func (t goType) New() Records {
	return reflect.New(reflect.TypeOf(t.slice).Elem()).Interface().(Records)
}

func (t goType) Signature() string { return record.Signature(t.record()) }

func (t goType) Layout() string { return record.Layout(t.record()) }

func (t goType) Schema() record.Schema { return record.Describe(t.record()) }

// GoType returns the type of each record of a type from [TypeOf], and otherwise nil.
func GoType(of Type) reflect.Type {
	if t, ok := of.(goType); ok {
		return t.record()
	}
	return nil
}

func (t goType) Codec(by Keying) (_ Codec, err error) {
	c := &goCodec{formats: formats{val: record.Nothing()}, decoded: t.New()}
	switch by {
	case BySelf:
		c.key, err = record.FormatOf(t.record(), record.Key)
	case InOrder:
		c.key, err = record.FormatOf(t.record(), record.Value)
	default:
		if c.key, err = record.FormatOfField(t.record(), record.Key, 0); err == nil {
			c.val, err = record.FormatOfField(t.record(), record.Value, 1)
		}
	}
	return c, err
}

type goCodec struct {
	formats
	decoded Records
}

func (c *goCodec) Encode(keys, vals *column.Records, in Records) {
	rows := record.RowsIn(reflect.ValueOf(in).Elem())
	c.key.Encode(keys, rows)
	c.val.Encode(vals, rows)
}

func (c *goCodec) Decode(keys, vals *column.Records) Records {
	slice := reflect.ValueOf(c.decoded).Elem()
	slice.SetLen(0)
	slice.Grow(keys.Len())
	slice.SetLen(keys.Len())
	rows := record.RowsIn(slice)
	c.key.Decode(rows, keys)
	c.val.Decode(rows, vals)
	return c.decoded
}

// Detacher returns what copies the slices in records of a type, or nil if there are none.
//
//go:noinline
func Detacher(of Type) *record.Detacher {
	if t := GoType(of); t != nil {
		return record.NewDetacher(t)
	}
	return nil
}
