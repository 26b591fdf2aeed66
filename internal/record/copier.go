package record

import (
	"encoding"
	"encoding/binary"
	"reflect"
	"slices"

	"github.com/gyre-dataflow/gyre/internal/fault"
	"github.com/gyre-dataflow/gyre/internal/wire"
)

// Copier copies slices of T to bytes and back, for another process with the same byte order and word
// size. Unlike a [Codec] it has no order, and keeps -0, NaN's payload and nil slices as they are.
// It is safe for concurrent use.
type Copier[T any] struct{ method copyMethod }

// copyMethod is a *plan or a selfEncoded.
type copyMethod interface {
	appendAll(dst []byte, all Rows) []byte
	readCount(*wire.Reader) int
	readAll(all Rows, r *wire.Reader)
}

// NewCopier copies a T verbatim if [For] allows the type, or else by its own encoding. It does not trust the methods
// of a struct that embeds a field: they may encode that alone.
func NewCopier[T any]() (Copier[T], error) {
	method, err := copyMethodOf(reflect.TypeFor[T]())
	return Copier[T]{method}, err
}

func copyMethodOf(t reflect.Type) (copyMethod, error) {
	verbatim, err := planOf(t)
	switch {
	case err == nil:
		return verbatim, nil
	case reflect.PointerTo(t).Implements(reflect.TypeFor[selfEncoder]()) && !embeds(t):
		return selfEncoded{t}, nil
	}
	return nil, err
}

func embeds(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && slices.ContainsFunc(reflect.VisibleFields(t), func(f reflect.StructField) bool { return f.Anonymous })
}

// Append appends the encoding of values.
func (c Copier[T]) Append(dst []byte, values []T) []byte {
	return c.method.appendAll(dst, RowsOf(values))
}

// Read returns the values that Append wrote, in the storage of dst if it has room. That must be zeroed, unless T has only numbers.
// The values share no memory with the reader, unless T's own decoding keeps its argument.
func (c Copier[T]) Read(dst []T, r *wire.Reader) []T {
	n := c.method.readCount(r)
	if cap(dst) < n {
		dst = make([]T, n)
	}
	c.method.readAll(RowsOf(dst[:n]), r)
	return dst[:n]
}

// selfEncoder is a pointer to a record that has its own encoding.
type selfEncoder interface {
	encoding.BinaryAppender
	encoding.BinaryUnmarshaler
}

// selfEncoded gives each record a length of four bytes, and then its own encoding.
type selfEncoded struct{ record reflect.Type }

func (s selfEncoded) at(all Rows, i int) selfEncoder {
	return all.Pointer(s.record, i).Interface().(selfEncoder)
}

func (s selfEncoded) appendAll(dst []byte, all Rows) []byte {
	dst = wire.AppendInt(dst, all.n)
	for i := range all.n {
		start := len(dst)
		var err error
		if dst, err = s.at(all, i).AppendBinary(append(dst, 0, 0, 0, 0)); err != nil {
			fault.Raise(err)
		}
		binary.LittleEndian.PutUint32(dst[start:], uint32(len(dst)-start-4))
	}
	return dst
}

func (selfEncoded) readCount(r *wire.Reader) int { return r.Count(4) }

func (s selfEncoded) readAll(all Rows, r *wire.Reader) {
	for i := 0; i < all.n && r.Err() == nil; i++ {
		if data := r.Take(r.Uint32()); r.Err() == nil {
			all.Pointer(s.record, i).Elem().SetZero()
			r.Fail(s.at(all, i).UnmarshalBinary(data))
		}
	}
}
