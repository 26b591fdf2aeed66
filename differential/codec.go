package differential

import (
	"github.com/gyre-dataflow/gyre/internal/column"
	"github.com/gyre-dataflow/gyre/internal/record"
	"github.com/gyre-dataflow/gyre/internal/spine"
	"github.com/gyre-dataflow/gyre/timely"
)

// splitCodec encodes the records of a collection as keys and values.
type splitCodec interface {
	schema(s *timely.Scope) spine.Schema
	signature() string
	layout() string
	// encode replaces the keys and values of u.
	encode(u *spine.Updates, in *chunk)
	// decode returns the records of u, which are borrowed until the next call.
	decode(u *spine.Updates) records
}

// codecMaker fails if the record type cannot be stored.
type codecMaker func() (splitCodec, error)

type typedCodec[T any] struct {
	key, val *record.Codec[T]
	decoded  buffer[T]
}

func pairCodec[K, V any]() (splitCodec, error) {
	key, err := record.ForField[Pair[K, V]](record.Key, 0)
	if err != nil {
		return nil, err
	}
	val, err := record.ForField[Pair[K, V]](record.Value, 1)
	return &typedCodec[Pair[K, V]]{key: key, val: val}, err
}

func keyCodec[T any]() (splitCodec, error) {
	key, err := record.For[T](record.Key)
	return &typedCodec[T]{key: key, val: record.Nothing[T]()}, err
}

func (c *typedCodec[T]) schema(s *timely.Scope) spine.Schema {
	return spine.Schema{Key: c.key.Shape(), Val: c.val.Shape(), Coordinates: s.Coordinates()}
}

func (c *typedCodec[T]) signature() string { return record.Signature[T]() }

func (c *typedCodec[T]) layout() string { return record.Layout[T]() }

func (c *typedCodec[T]) encode(u *spine.Updates, in *chunk) {
	c.key.Encode(&u.Keys, recordsOf[T](in))
	c.val.Encode(&u.Vals, recordsOf[T](in))
}

func (c *typedCodec[T]) decode(u *spine.Updates) records {
	c.decoded = c.val.Decode(c.key.Decode(c.decoded, &u.Keys), &u.Vals)
	return &c.decoded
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
