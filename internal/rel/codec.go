package rel

import (
	"github.com/gyre-dataflow/gyre/arrange"
	"github.com/gyre-dataflow/gyre/internal/column"
	"github.com/gyre-dataflow/gyre/internal/record"
	"github.com/gyre-dataflow/gyre/timely"
)

// Type is the type of a collection's records.
type Type interface {
	// New returns empty records.
	New() Records
	// Codec fails if the records cannot be stored.
	Codec(Keying) (Codec, error)
	// Signature describes the type for the check that all workers have built the same dataflow.
	Signature() string
	// Layout describes its encoding, without names. A run loads state only if that is unchanged.
	Layout() string
	// Schema describes a record. The names of its fields must be the same in every run too.
	Schema() record.Schema
}

// Keying says what an arrangement takes for the key.
type Keying int

const (
	// ByKey is for records that have a key and a value.
	ByKey Keying = iota
	// BySelf takes the whole record.
	BySelf
	// InOrder does too, and keeps the records in their natural order.
	InOrder
)

// Codec turns records into keys and values, and back. It is for one goroutine.
type Codec interface {
	Formats() (key, val *record.Format)
	Shapes() (key, val column.Shape)
	// Encode replaces the contents of keys and vals.
	Encode(keys, vals *column.Records, in Records)
	// Decode returns records that are borrowed until the next call.
	Decode(keys, vals *column.Records) Records
}

// formats is the part of a [Codec] that does not depend on the form of its records.
type formats struct{ key, val *record.Format }

func (f formats) Formats() (key, val *record.Format) { return f.key, f.val }

func (f formats) Shapes() (key, val column.Shape) { return f.key.Shape(), f.val.Shape() }

// mustCodec returns the codec of the records that an operator stores, and fails the operator if there is none.
func mustCodec(op *timely.Operator, of Type, by Keying) Codec {
	codec, err := of.Codec(by)
	if err != nil {
		op.Fail(err)
	}
	history := &op.Node().History
	history.Key, history.Val = codec.Formats()
	return codec
}

func schemaOf(codec Codec, s *timely.Scope) arrange.Schema {
	key, val := codec.Shapes()
	return arrange.Schema{Key: key, Val: val, Coordinates: s.Coordinates()}
}

// OneWord is the shape of an int64, and of no value at all.
var OneWord = column.Shape{Words: 1}
