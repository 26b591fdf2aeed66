package differential

import (
	"reflect"

	"github.com/gyre-dataflow/gyre/arrange"
	"github.com/gyre-dataflow/gyre/internal/column"
	"github.com/gyre-dataflow/gyre/internal/record"
	"github.com/gyre-dataflow/gyre/timely"
)

// splitCodec encodes the records of a collection as keys and values.
type splitCodec struct {
	record   reflect.Type
	key, val *record.Format
	decoded  records
}

// newSplitCodec fails if the records cannot be stored. To index them by key, they must be pairs.
func newSplitCodec(of recordType, by keying) (c *splitCodec, err error) {
	buffer := reflect.TypeOf(of).Elem()
	c = &splitCodec{record: buffer.Elem(), val: record.Nothing(), decoded: reflect.New(buffer).Interface().(records)}
	if by == bySelf {
		c.key, err = record.FormatOf(c.record, record.Key)
	} else if c.key, err = record.FormatOfField(c.record, record.Key, 0); err == nil {
		c.val, err = record.FormatOfField(c.record, record.Value, 1)
	}
	return c, err
}

func (c *splitCodec) schema(s *timely.Scope) arrange.Schema {
	return arrange.Schema{Key: c.key.Shape(), Val: c.val.Shape(), Coordinates: s.Coordinates()}
}

// encode replaces the keys and values of u.
func (c *splitCodec) encode(u *arrange.Updates, in *chunk) {
	if reflect.TypeOf(in.records) != reflect.TypeOf(c.decoded) {
		panic("differential: a collection was converted to one of another type")
	}
	rows := record.RowsIn(reflect.ValueOf(in.records).Elem())
	c.key.Encode(&u.Keys, rows)
	c.val.Encode(&u.Vals, rows)
}

// decode returns records that are borrowed until the next call.
func (c *splitCodec) decode(keys, vals *column.Records) records {
	buffer := reflect.ValueOf(c.decoded).Elem()
	buffer.SetLen(0)
	buffer.Grow(keys.Len())
	buffer.SetLen(keys.Len())
	rows := record.RowsIn(buffer)
	c.key.Decode(rows, keys)
	c.val.Decode(rows, vals)
	return c.decoded
}

// codecOf returns the codec of a type that op stores or decodes.
func codecOf[T any](op *timely.Operator, role record.Role) *record.Codec[T] {
	codec, err := record.For[T](role)
	if err != nil {
		op.Fail(err)
	}
	return codec
}

// oneWord is the shape of an int64, and of no value at all.
var oneWord = column.Shape{Words: 1}
